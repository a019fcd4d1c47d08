"""Flow files as a stream of typed batches."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from ...common.errors import InputError
from .columns import Cells, Selector
from .frames import parquet_cells
from .labels import LabelReader
from .sources import Paths, Source, list_files, open_sources, reading
from .text import text_cells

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
    """

    features: pl.DataFrame
    attack: np.ndarray | None
    labels: pl.Series | None
    source: str


def read_flows(
    paths: Paths,
    *,
    label_column: str | None = None,
    benign_label: object = None,
    columns: Mapping[str, str] | None = None,
    labelled: bool = True,
    progress: Callable[[int, int], object] | None = None,
) -> Iterator[FlowBatch]:
    """Reads flow files of any size in bounded memory: every record once, in order, in batches that are never empty.

    Args:
        paths: Files and folders.
        label_column: The label's name, if it is not `Label`, `class` or another usual one.
        benign_label: The benign label, if it is not `benign`, `normal`, 0 or false.
        columns: The features to read, each `"number"` or `"category"`, in the order wanted. With None, every feature of
            the first file, which the other files must match.
        labelled: With False, labels are neither needed nor checked.
        progress: Called with the bytes read so far and the size of all the files.

    Raises:
        InputError: Naming the file, the line and the cause. That no benign label was recognised can only be known after
            the last batch, so read to the end before trusting `attack`.
    """
    files = list_files(paths)
    total = sum(file.stat().st_size for file in files)
    label_reader = LabelReader(benign_label)
    report = progress or (lambda done, total: None)
    done = None
    for cells, source, position in _ahead(_all_cells(files, Selector(columns, label_column, labelled=labelled))):
        features = cells.features()
        attack = labels = None
        if cells.selection.label is not None:
            attack, labels = label_reader.read(cells.columns[cells.selection.label], cells.where, source)
        done = min(max(done or 0, position), total)
        report(done, total)
        yield FlowBatch(features, attack, labels, source)
    if done is None:
        raise InputError(f"{files[0]}{' and the other files' if len(files) > 1 else ''}: no flows below the header.")
    label_reader.finish()
    report(total, total)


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


def _all_cells(files: list[Path], selector: Selector) -> Generator[tuple[Cells, str, int], None, None]:
    """Each batch's cells and source, and how many bytes of the files have been read."""
    before = 0
    for file in files:
        with reading(str(file)):
            size = file.stat().st_size
            for source in open_sources(file):
                if source.is_parquet and source.path:
                    for cells, share in parquet_cells(file, source.name, selector):
                        yield cells, source.name, before + int(share * size)
                else:
                    for cells in (_packed_parquet_cells if source.is_parquet else text_cells)(source, selector):
                        yield cells, source.name, before + source.stored_bytes()
        before += size


def _packed_parquet_cells(source: Source, selector: Selector) -> Iterator[Cells]:
    """Parquet is read from its end, so one that is inside an archive has to be unpacked first."""
    with tempfile.TemporaryDirectory(prefix="qblue-") as folder:
        unpacked = Path(folder, "flows.parquet")
        with unpacked.open("wb") as file:
            file.writelines(iter(lambda: source.read(2**20), b""))
        yield from (cells for cells, _ in parquet_cells(unpacked, source.name, selector))
