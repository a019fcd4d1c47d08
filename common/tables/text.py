"""The rows of a text file.

A block goes through polars' typed parser if every line of it is a plain record. Any other block goes through Python's
`csv` module, which is slower but knows the line of every row.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import polars as pl

from ..errors import InputError
from .blocks import Block
from .header import Header
from .values import fold

OnTorn = Callable[[], object] | None
"""Told of each torn line, which is then passed over. With None, a torn line is an error."""

_FILLER = " \t-=\N{EN DASH}\N{EM DASH}"  # a row of these alone is a ruler


class TornLine(InputError):
    """A line is not one whole record."""


@dataclass(frozen=True)
class Rows:
    """Consecutive rows of some of a table's columns, by position.

    Attributes:
        numbers: Shape (rows,): each row's number in its file, from 1.
        counted_in: The file and what those numbers count, such as `flows.csv, line`.
    """

    columns: Mapping[int, pl.Series]
    numbers: np.ndarray
    counted_in: str

    def where(self, row: int) -> str:
        return f"{self.counted_in} {self.numbers[row]}"


class TextTable:
    """
    Attributes:
        names: The columns' names as written.
        place: Where they stand, for messages.
        usual_marks: The decimal marks to allow if the first cells do not show which is used.
        is_empty: It has no record.
    """

    def __init__(self, blocks: Iterable[Block], header: Header, name: str, on_torn: OnTorn = None) -> None:
        self.names, self.place = header.names, f"{name}, line {header.line}"
        # Semicolons are what spreadsheets write where 1.234 means more than a thousand.
        self.usual_marks = ".," if header.separator == ";" else "."
        self._header, self._name, self._on_torn = header, name, on_torn
        self._blocks = map(self._body, blocks)
        self._head: list[list[str]] = []
        for block in self._blocks:
            self._unsampled = (row for _, row in self._records(block, on_torn and (lambda: None)))
            if self.sample(0, 1).len():
                self._blocks = chain([block], self._blocks)
                break
            any(self._records(block, on_torn))  # counts its torn lines
        self.is_empty = not self._head

    def sample(self, position: int, n_rows: int) -> pl.Series:
        """A column's first cells, as far as one block holds them."""
        self._head += islice(self._unsampled, max(0, n_rows - len(self._head)))
        return pl.Series([row[position] for row in self._head[:n_rows]], dtype=pl.String)

    def read(self, positions: list[int], numbers: Sequence[int], marks: str) -> Iterator[Rows]:
        """Streams the columns at `positions`, which are sorted. Those in `numbers` may come as Float64 or as text."""
        for block in self._blocks:
            if rows := self.parse_quickly(block, positions, numbers, marks) or self.parse_carefully(block, positions):
                yield rows

    def parse_quickly(self, block: Block, positions: list[int], numbers: Sequence[int], marks: str) -> Rows | None:
        """None, unless the result is certain to be that of `parse_carefully`."""
        header, content, width = self._header, block.content, len(self._head[0])
        if not (numbers and content and block.is_regular(width, header.separator, header.quote)):
            return None
        if marks != "." and b"." in content:
            return None
        repeat_would_parse = header.written and fold(header.written[numbers[0]]).isdigit()
        if repeat_would_parse and header.separator.join(header.written).encode() in content:
            return None
        surplus = list(range(len(header.names), width))
        schema = {str(position): pl.String for position in range(width)} | dict.fromkeys(map(str, numbers), pl.Float64)
        try:
            frame = pl.read_csv(
                content,
                has_header=False,
                columns=positions + surplus,
                schema=schema,
                separator=header.separator,
                quote_char=header.quote,
                null_values=dict.fromkeys(map(str, numbers), "-") if header.comment == "#" else None,  # Zeek's
                decimal_comma=marks == ",",
            )
        except (pl.exceptions.PolarsError, OSError):  # OSError: the first bytes happen to look compressed
            return None
        columns = dict(zip(positions + surplus, frame.get_columns(), strict=True))
        if frame.height != len(block.ends) or any(columns[position].count() for position in surplus):
            return None
        may_hold_empty_rows = all(columns[position].has_nulls() for position in numbers)
        if may_hold_empty_rows and frame.select(pl.all_horizontal(pl.col(pl.Float64).is_null()).any()).item():
            return None
        return self._rows(columns, positions, block.numbers)

    def parse_carefully(self, block: Block, positions: list[int]) -> Rows | None:
        """None if the block holds no record."""
        if not (records := list(self._records(block, self._on_torn))):
            return None
        by_position = list(zip(*(row for _, row in records), strict=False))
        columns = {position: pl.Series(by_position[position], dtype=pl.String) for position in positions}
        return self._rows(columns, positions, np.array([line for line, _ in records]))

    def _rows(self, columns: dict[int, pl.Series], positions: list[int], lines: np.ndarray) -> Rows:
        for position in positions:  # only text can lead to a message that names its column
            if columns[position].dtype == pl.String:
                columns[position] = columns[position].alias(self.names[position].strip())
        return Rows(columns, lines, f"{self._name}, line")

    def _body(self, block: Block) -> Block:
        """Without the header, what is above it, and comments."""
        wanted = block.numbers >= self._header.first_data_line
        if comment := self._header.comment:
            wanted &= block.first_bytes() != ord(comment)
        return block.keep(wanted)

    def _records(self, block: Block, on_torn: OnTorn) -> Iterator[tuple[int, list[str]]]:
        """Each record's line and cells, without empty rows and repeats of the header."""
        header, width = self._header, len(self.names)
        n_named = max((i + 1 for i, column in enumerate(self.names) if column.strip()), default=1)
        keys = [_letters(cell) for cell in header.written[:n_named]]
        last_name = header.written[len(keys) - 1].strip().casefold() if keys else None
        for line, row in _split(block, header, line_by_line=bool(on_torn)):
            if isinstance(row, csv.Error):
                fault = f"a quotation mark is unclosed or misplaced ({row})."
            elif not row or not (row[0].strip(_FILLER) or "".join(row).strip().strip(_FILLER)):
                continue
            elif len(row) < n_named or (len(row) > width and "".join(row[width:]).strip()):
                fault = (
                    f"{len(row)} value{'s' * (len(row) > 1)} where the table has {width} columns. "
                    "The line is torn, or is not a row of this table."
                )
            else:
                if row[len(keys) - 1].strip().casefold() != last_name or list(map(_letters, row[: len(keys)])) != keys:
                    yield line, row
                continue
            if not on_torn:
                raise TornLine(f"{self._name}, line {line}: {fault}")
            on_torn()


def _split(block: Block, header: Header, *, line_by_line: bool) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Where torn lines are passed over, a cell cannot span lines: one torn inside quotes would swallow whole ones."""
    lines, numbers, done = block.lines(), block.numbers.tolist(), 0
    if comment := header.comment:
        lines = ("" if line.lstrip().startswith(comment) else line for line in lines)
    for some in ([line] for line in lines) if line_by_line else [lines]:
        before = done
        reader = csv.reader(
            some, delimiter=header.separator, quotechar=header.quote, skipinitialspace=True, strict=True
        )
        try:
            for row in reader:
                yield numbers[done], row
                done = before + reader.line_num
        except csv.Error as error:
            yield numbers[done], error
            done += 1


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
