"""Flow files as a stream of typed batches."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ..errors import InputError
from .columns import Cells, Selection, Selector
from .frames import parquet_cells
from .labels import LabelReader
from .sources import Paths, Source, list_files, open_sources, reading
from .text import text_cells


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
    sizes = [file.stat().st_size for file in files]
    selector = Selector(columns, label_column, labelled=labelled)
    label_reader = LabelReader(benign_label)
    report = progress or (lambda done, total: None)
    done, total, is_empty = 0, sum(sizes), True
    for file, size in zip(files, sizes, strict=True):
        for name, selection, cells, stored_bytes in _file_cells(file, selector):
            features = cells.features(selection)
            attack = labels = None
            if selection.label is not None:
                attack, labels = label_reader.read(cells.columns[selection.label], cells.where, name)
            report(done + min(stored_bytes, size), total)
            is_empty = False
            yield FlowBatch(features, attack, labels, name)
        done += size
    if is_empty:
        raise InputError(f"{files[0]}{' and the other files' if len(files) > 1 else ''}: no flows below the header.")
    label_reader.finish()
    report(total, total)


def _file_cells(file: Path, selector: Selector) -> Iterator[tuple[str, Selection, Cells, int]]:
    """Each batch's source, columns and cells, and how many of the file's bytes have been read."""
    with reading(str(file)):
        for source in open_sources(file):
            if not source.is_parquet:
                for selection, cells in text_cells(source, selector):
                    yield source.name, selection, cells, source.stored_bytes()
            elif source.path:
                for selection, cells, share in parquet_cells(file, source.name, selector):
                    yield source.name, selection, cells, int(share * file.stat().st_size)
            else:
                for selection, cells in _packed_parquet_cells(source, selector):
                    yield source.name, selection, cells, source.stored_bytes()


def _packed_parquet_cells(source: Source, selector: Selector) -> Iterator[tuple[Selection, Cells]]:
    """Parquet is read from its end, so one that is inside an archive has to be unpacked first."""
    with tempfile.TemporaryDirectory(prefix="qblue-") as folder:
        unpacked = Path(folder, "flows.parquet")
        with unpacked.open("wb") as file:
            shutil.copyfileobj(source, file)
        for selection, cells, _ in parquet_cells(unpacked, source.name, selector):
            yield selection, cells
