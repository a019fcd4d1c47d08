"""Rows of CSV, text and ARFF files.

A block goes through polars' typed parser if every line of it is a plain record. Any other block goes through Python's
`csv` module, which is slower but knows the line of every row.
"""

import csv
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice

import polars as pl

from ...common.errors import InputError
from .blocks import Block, read_blocks
from .columns import Cells, Selector
from .header import Header, find_header
from .names import match_key
from .sources import Source
from .values import fold


def text_cells(source: Source, selector: Selector) -> Iterator[Cells]:
    """Streams a text file."""
    blocks = (block for block in read_blocks(source) if not block.content.isspace())
    if (first := next(blocks, None)) is None:
        raise InputError(f"{source.name}: the file is empty.")
    header = find_header(first, source.name)
    table = None
    for block in chain([first.starting_at(header.first_data_line)], blocks):
        if table is None and any(_records(block, header, source.name)):
            table = _Table(block, header, source.name, selector)
        if table and (cells := table.parse_quickly(block) or table.parse_carefully(block)):
            yield cells


class _Table:
    """What the first rows of a file settle: the wanted columns, the number of cells in a line, and the decimal mark."""

    def __init__(self, block: Block, header: Header, name: str, selector: Selector) -> None:
        self._header, self._name = header, name

        @cache
        def head(n_rows: int) -> list[list[str]]:
            return [row for _, row in islice(_records(block, header, name), n_rows)]

        def sample(position: int, n_rows: int) -> pl.Series:
            return pl.Series([row[position] for row in head(n_rows)], dtype=pl.String)

        # Semicolons are what spreadsheets write where 1.234 means more than a thousand.
        usual_marks = ".," if header.separator == ";" else "."
        self._selection = selector.select(header.names, f"{name}, line {header.line}", sample, usual_marks)
        self._numbers = self._selection.number_positions
        self._width = len(head(1)[0])

    def parse_quickly(self, block: Block) -> Cells | None:
        """None, unless the result is certain to be that of `parse_carefully`."""
        header, content = self._header, block.content
        if not self._numbers or not block.is_regular(self._width, header.separator, header.quote):
            return None
        if self._selection.marks != "." and b"." in content:
            return None
        repeat_would_parse = header.written and fold(header.written[self._numbers[0]]).isdigit()
        if repeat_would_parse and header.separator.join(header.written).encode() in content:
            return None
        surplus = list(range(len(header.names), self._width))
        positions = self._selection.all_positions + surplus
        schema = {str(position): pl.String for position in range(self._width)}
        schema |= {str(position): pl.Float64 for position in self._numbers}
        try:
            frame = pl.read_csv(
                content,
                has_header=False,
                columns=positions,
                schema=schema,
                separator=header.separator,
                quote_char=header.quote,
                comment_prefix=header.comment,
                decimal_comma=self._selection.marks == ",",
            )
        except (pl.exceptions.PolarsError, OSError):  # OSError: the first bytes happen to look compressed
            return None
        columns = dict(zip(positions, frame.get_columns(), strict=True))
        if frame.height != len(block.ends) or any(columns[position].count() for position in surplus):
            return None
        may_hold_empty_rows = all(columns[position].has_nulls() for position in self._numbers)
        if may_hold_empty_rows and frame.select(pl.all_horizontal(pl.col(pl.Float64).is_null()).any()).item():
            return None
        return self._cells(columns, range(block.first_line, block.first_line + frame.height))

    def parse_carefully(self, block: Block) -> Cells | None:
        """None if the block holds no record."""
        records = list(_records(block, self._header, self._name))
        if not records:
            return None
        by_position = list(zip(*(row for _, row in records), strict=False))
        columns = {
            position: pl.Series(self._header.names[position].strip(), by_position[position], dtype=pl.String)
            for position in self._selection.all_positions
        }
        return self._cells(columns, [line for line, _ in records])

    def _cells(self, columns: dict[int, pl.Series], lines: Sequence[int]) -> Cells:
        return Cells(self._selection, columns, lambda row: f"{self._name}, line {lines[row]}")


def _records(block: Block, header: Header, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's line and cells, without empty rows, comments and repeats of the header."""
    lines = block.lines()
    if comment := header.comment:
        lines = ("" if line.lstrip().startswith(comment) else line for line in lines)
    reader = csv.reader(lines, delimiter=header.separator, quotechar=header.quote, skipinitialspace=True, strict=True)
    width = len(header.names)
    n_named = max((i + 1 for i, column in enumerate(header.names) if column.strip()), default=1)
    keys = [match_key(cell) for cell in header.written[:n_named]]
    last_name = header.written[len(keys) - 1].strip().casefold() if keys else None
    next_line = block.first_line
    try:
        for row in reader:
            line, next_line = next_line, block.first_line + reader.line_num
            if not row or not (row[0].strip() or "".join(row).strip()):
                continue
            if len(row) < n_named or (len(row) > width and "".join(row[width:]).strip()):
                raise InputError(
                    f"{name}, line {line}: {len(row)} value{'s' * (len(row) > 1)} where the table has {width} columns. "
                    "The line is torn, or is not a row of this table."
                )
            if row[len(keys) - 1].strip().casefold() == last_name and list(map(match_key, row[: len(keys)])) == keys:
                continue
            yield line, row
    except csv.Error as error:
        raise InputError(f"{name}, line {next_line}: a quotation mark is unclosed or misplaced ({error}).") from error
