"""Tables that already have types: data frames in memory, and Parquet files."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ...common.errors import InputError
from ...common.tables.header import check_width
from ...common.tables.text import Rows
from .columns import Selection, Selector
from .names import missing_header
from .settings import Reading
from .sources import check_expansion

CELLS_PER_BATCH = 2**20
_BATCHES_PER_READ = 24
_SAMPLE_ROWS = 10_000


class _Head:
    """The first rows of a typed table, as a `Table`."""

    usual_marks = "."

    def __init__(self, header: list[str], series: list[pl.Series], place: str, given_names: Sequence[str]) -> None:
        self.names = missing_header([cells[0] for cells in series if len(cells)], header, given_names) or header
        self.place, self._series = place, series

    def sample(self, position: int, n_rows: int) -> pl.Series:
        return self._series[position].head(n_rows)


def canonical_frame(frame: Any, columns: Mapping[str, str] | None = None, **options: Any) -> pl.DataFrame:
    """The features of a pandas or polars data frame, named and typed as `read_flows` gives them.

    Args:
        frame: Shape (rows, columns). Identifiers and labels in it are left out.
        columns: The features to take, each `"number"` or `"category"`. With None, all, and their kinds are inferred.
        options: `ignore_column`, `keep_column` and `column_names`, as in `Reading`.

    Raises:
        InputError: A column is missing, or a number is not one.
    """
    check_width(len(frame.columns), "data frame")
    header = [str(name) for name in frame.columns]
    if isinstance(frame, pl.DataFrame):
        series = frame.get_columns()
    else:
        series = [to_series(str(name), cells) for name, cells in frame.items()]
    reading = Reading.read(**options)
    selection = Selector(columns, reading).select(_Head(header, series, "data frame", reading.column_names))
    return selection.features(Rows(dict(enumerate(series)), 1 + np.arange(len(frame)), "data frame, row"))


def to_series(name: str, cells: Any) -> pl.Series:
    """A list, array or pandas column as a polars series. Polars' own conversion would need pyarrow."""
    if isinstance(cells, pl.Series):
        return cells
    array = np.asarray(cells)
    if array.ndim != 1:
        raise InputError(f"{name}: expected one value for each row, not an array of shape {array.shape}.")
    if array.dtype.kind in "biufU":
        return pl.Series(name, array)
    if array.dtype.kind == "M":
        return pl.Series(name, array.astype("datetime64[us]"))
    texts = [cell if type(cell) is str else _text(cell) for cell in array.tolist()]
    return pl.Series(name, texts, dtype=pl.String)


def _text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(cell)  # None, NaN and pandas' NA all print as spellings of "missing"


def parquet_rows(
    path: Path, name: str, selector: Selector, given_names: Sequence[str]
) -> Iterator[tuple[Selection, Rows, float]]:
    """Streams a Parquet file. With each batch comes the share of the file that has been read."""
    try:
        table = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        header = table.collect_schema().names()
        check_width(len(header), name)
        n_rows = table.select(pl.len()).collect().item()
        check_expansion(n_rows * len(header), path.stat().st_size, name)
        if not n_rows:
            return
        head = table.head(min(_SAMPLE_ROWS, CELLS_PER_BATCH // len(header))).collect()
        selection = selector.select(_Head(header, head.get_columns(), name, given_names))
        positions = selection.all_positions
        for start, batch in _batches(table.select(pl.nth(positions)), n_rows, CELLS_PER_BATCH // len(positions)):
            columns = dict(zip(positions, batch.get_columns(), strict=True))
            rows = Rows(columns, start + 1 + np.arange(batch.height), f"{name}, row")
            yield selection, rows, (start + batch.height) / n_rows
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{name}: damaged Parquet file ({str(error).partition(chr(10))[0]!r:.200}).") from error


def _batches(table: pl.LazyFrame, n_rows: int, batch_rows: int) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each batch with its first row. Polars' own streaming holds several whole row groups, which can be gigabytes."""
    for start in range(0, n_rows, _BATCHES_PER_READ * batch_rows):
        window = table.slice(start, _BATCHES_PER_READ * batch_rows).collect()
        yield from zip(count(start, batch_rows), window.iter_slices(batch_rows))
