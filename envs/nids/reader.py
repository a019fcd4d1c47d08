"""Flow files as a stream of typed batches."""

import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from ...common.errors import InputError
from ...common.tables.blocks import read_blocks
from ...common.tables.header import NoHeader, find_header
from ...common.tables.text import OnTorn, Rows, TextTable, TornLine
from .columns import Selection, Selector
from .frames import parquet_rows
from .labels import LabelReader
from .names import LABEL_NAMES, missing_header
from .sensors import sensor_table
from .settings import Reading
from .sources import Paths, Source, list_files, naming_failures, open_sources

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class FlowBatch:
    """Consecutive rows of one file.

    Attributes:
        features: Shape (rows, features), under canonical names. Numbers are Float64, with NaN for missing cells and
            infinities kept. Categories are trimmed, case-folded strings, empty for missing cells.
        attack: Booleans of shape (rows,), or None if labels were not asked for.
        labels: Strings of shape (rows,), each label in the letter case it first had, or None likewise.
        source: The file's path, followed by the member's name for a zip archive.
        identifiers: If asked for, each row's `line` (in Parquet, its row from 1) and those of `names.IDENTIFIERS`
            that the file has.
    """

    features: pl.DataFrame
    attack: np.ndarray | None
    labels: pl.Series | None
    source: str
    identifiers: pl.DataFrame | None = None

    def filter(self, wanted: np.ndarray) -> "FlowBatch":
        """The rows of a labelled batch that are marked in `wanted`, shape (rows,)."""
        assert self.attack is not None and self.labels is not None
        identifiers = None if self.identifiers is None else self.identifiers.filter(wanted)
        features, labels = self.features.filter(wanted), self.labels.filter(pl.Series(wanted))
        return FlowBatch(features, self.attack[wanted], labels, self.source, identifiers)


@dataclass
class Skipped:
    """Counts what `read_flows` leaves out: torn lines, and rows by the label for which they were ignored."""

    torn_lines: int = 0
    ignored_labels: Counter[str] = field(default_factory=Counter)

    def count_torn_line(self) -> None:
        self.torn_lines += 1

    def as_json(self) -> dict[str, Any]:
        return {"torn_lines": self.torn_lines, "ignored_labels": dict(self.ignored_labels)}


def read_flows(
    paths: Paths,
    *,
    columns: Mapping[str, str] | None = None,
    labelled: bool | None = True,
    identified: bool = False,
    remembered: Reading | None = None,
    skipped: Skipped | None = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Iterator[FlowBatch]:
    """Reads flow files of any size in bounded memory: every record once, in order, in batches that are never empty.

    Args:
        paths: Files and folders.
        columns: The features to read, each `"number"` or `"category"`, in the order wanted. With None, every feature of
            the first file, which the other files must match.
        labelled: With False, labels are neither needed nor checked. With None, a file without any is all benign.
        identified: Fill in each batch's `identifiers`.
        remembered: How a model's training files were read. Its labels and column names are understood here too.
        skipped: Counts the rows that are left out.
        progress: Called with the bytes read so far and the size of all the files.
        options: The settings of `Reading`.

    Raises:
        InputError: Naming the file, the line and the cause. That no benign label was recognised can only be known after
            the last batch, so read to the end before trusting `attack`.
    """
    files, reading = list_files(paths), Reading.read(**options)
    remembered, skipped, report = remembered or Reading(), skipped or Skipped(), progress or (lambda done, total: None)
    total = sum(file.stat().st_size for file in files)
    label_reader = LabelReader(reading, remembered, skipped.ignored_labels)
    label_names = [reading.label_column] if reading.label_column else [remembered.label_column or "", *LABEL_NAMES]
    has_labels = False if reading.assume_benign else labelled
    selector = Selector(columns, reading, label_names, labelled=has_labels, identified=identified)
    on_torn = skipped.count_torn_line if reading.skip_torn else None
    done, n_rows = 0, 0
    for selection, rows, source, position in _ahead(
        _all_rows(files, selector, reading.column_names or remembered.column_names, on_torn)
    ):
        features, attack, labels, wanted = selection.features(rows), None, None, None
        if selection.labels:
            cells = [rows.columns[each] for each in selection.labels]
            attack, labels, wanted = label_reader.read(*cells, where=rows.where, source=source)
        elif labelled is not False:
            attack, labels = np.zeros(features.height, bool), pl.repeat("benign", features.height, eager=True)
        batch = FlowBatch(features, attack, labels, source, _identifiers(selection, rows) if identified else None)
        batch = batch if wanted is None else batch.filter(wanted)
        report(done := min(max(done, position), total), total)
        if batch.features.height:
            n_rows += batch.features.height
            yield batch
    if not n_rows:
        cause = "every flow's label is ignored" if skipped.ignored_labels else "no flows below the header"
        raise InputError(f"{files[0]}{' and the other files' if len(files) > 1 else ''}: {cause}.")
    label_reader.finish()
    report(total, total)


def _identifiers(selection: Selection, rows: Rows) -> pl.DataFrame:
    found = {kind: rows.columns[position] for kind, position in selection.identifiers.items()}
    return pl.DataFrame(
        {"line": rows.numbers} | {kind: each for kind, each in found.items() if not each.dtype.is_nested()}
    )


def _ahead(items: Generator[_Item, None, None]) -> Iterator[_Item]:
    """Makes each item in a thread while the caller works on the one before. Unpacking and parsing release the GIL."""
    worker = ThreadPoolExecutor(1, "qblue-flows")
    coming = worker.submit(next, items, None)
    try:
        while (item := coming.result()) is not None:
            coming = worker.submit(next, items, None)
            yield item
    finally:
        coming.add_done_callback(lambda _: items.close())
        worker.shutdown(wait=False)


def _all_rows(
    files: list[Path], selector: Selector, given_names: tuple[str, ...], on_torn: OnTorn
) -> Generator[tuple[Selection, Rows, str, int], None, None]:
    """Each batch with its source, and how many bytes of the files have been read."""
    before = 0
    for file in files:
        with naming_failures(str(file)):
            size = file.stat().st_size
            for source in open_sources(file):
                if source.is_parquet:
                    for selection, rows, share in _parquet_rows(source, selector, given_names):
                        yield selection, rows, source.name, before + int(share * size)
                else:
                    for selection, rows in _text_rows(source, selector, given_names, on_torn):
                        yield selection, rows, source.name, before + source.stored_bytes()
        before += size


def _text_rows(
    source: Source, selector: Selector, given_names: tuple[str, ...], on_torn: OnTorn
) -> Iterator[tuple[Selection, Rows]]:
    blocks = read_blocks(source.read, source.name)
    first = next(blocks)
    try:
        table, features = sensor_table(first, blocks, source.name, on_torn) or (None, None)
        if table is None:
            header = find_header(first, source.name, partial(missing_header, given=given_names))
            table = TextTable(chain([first], blocks), header, source.name, on_torn)
        if not table.is_empty:
            selection = selector.select(table, features)
            for rows in table.read(selection.all_positions, selection.number_positions, selection.marks):
                yield selection, rows
    except NoHeader as error:
        advice = (
            f"The {len(given_names)} --column-names do not fit its rows" if given_names else "Or give --column-names"
        )
        raise InputError(f"{error} {advice}.") from None
    except TornLine as error:
        raise InputError(f"{error} --skip-torn skips and counts such lines.") from None


def _parquet_rows(
    source: Source, selector: Selector, given_names: tuple[str, ...]
) -> Iterator[tuple[Selection, Rows, float]]:
    """Parquet is read from its end, so one that is inside an archive has to be unpacked first."""
    with tempfile.TemporaryDirectory(prefix="qblue-") as folder:
        if (path := source.path) is None:
            with (path := Path(folder, "flows.parquet")).open("wb") as file:
                file.writelines(iter(lambda: source.read(2**20), b""))
        yield from parquet_rows(path, source.name, selector, given_names)
