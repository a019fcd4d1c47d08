"""The top of a text file: its separator, its column names, and where the rows start."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from ..errors import InputError
from .blocks import Block
from .values import MISSING, readings

MAX_COLUMNS = 4096

Namer = Callable[[Sequence[str], Sequence[str]], list[str] | None]
"""Given a record and the header above it, which may be empty, the names to use in that header's place, if any."""

_Rows = list[tuple[int, list[str]]]  # each with its line number

_SEARCHED_LINES = 50
_SEPARATORS = ",;\t|"
_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""")


@dataclass(frozen=True)
class Header:
    """
    Attributes:
        names: The columns' names.
        line: The line that messages about columns point to.
        first_data_line: The line after the header, or the first record's if there is no header.
        written: The header's cells as they stand in the file, by which its repeats are known.
    """

    names: list[str]
    line: int
    first_data_line: int
    written: list[str]
    separator: str = ","
    quote: str | None = '"'
    comment: str | None = None


class NoHeader(InputError):
    """Callers know best what to advise."""


def find_header(block: Block, name: str, namer: Namer = lambda record, header: None) -> Header:
    """Reads an ARFF header, a row of names under any title lines, or else a first record that `namer` knows."""
    numbered = zip(block.numbers.tolist(), block.lines(), strict=True)
    filled = ((number, line) for number, line in numbered if line.strip(f"{_SEPARATORS} \r\n"))
    lines = list(islice(filled, _SEARCHED_LINES))
    if not lines:
        raise InputError(f"{name}: the file is empty.")
    opening = next((line for _, line in chain(lines, filled) if not line.lstrip().startswith("%")), "")
    if opening.lstrip().casefold().startswith(("@relation", "@attribute")):
        return _arff_header(block, lines[0][0], name)
    used = [separator for separator in _SEPARATORS if any(separator in line for _, line in lines)]
    splits = {separator: _split(lines, separator, name) for separator in used}
    if headers := list(filter(None, (_delimited_header(rows, each, namer) for each, rows in splits.items()))):
        return max(headers, key=lambda header: (_n_alike(splits[header.separator]), _n_filled(header.names)))
    for number, line in chain(lines, filled):  # sorting or shuffling a file's lines moves its header down
        if not re.search(r"(?<!\w)\d", line) and any(line.count(each) == lines[0][1].count(each) > 0 for each in used):
            raise InputError(f"{name}, line {number}: these look like column names. Move them above the first row.")
    raise NoHeader(f"{name}, line {lines[0][0]}: expected column names, separated by commas, semicolons, tabs or bars.")


def check_width(n_columns: int, place: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"{place}: {n_columns:,} columns is past the limit of {MAX_COLUMNS:,}.")


def _arff_header(block: Block, first_line: int, name: str) -> Header:
    names = []
    for number, line in zip(block.numbers.tolist(), block.lines(), strict=True):
        if attribute := _ATTRIBUTE.match(line):
            names.append("".join(attribute.groups("")))
            check_width(len(names), f"{name}, line {number}")
        elif line.partition("%")[0].strip().casefold() == "@data" and names:
            return Header(names, first_line, number + 1, [], quote="'", comment="%")
    raise InputError(f"{name}, line {first_line}: the ARFF header needs @attribute lines and then @data.")


def _split(lines: list[tuple[int, str]], separator: str, name: str) -> _Rows:
    """Line by line, so that a stray quote in a title does not swallow the header."""
    rows = [(number, next(csv.reader([line], delimiter=separator, skipinitialspace=True))) for number, line in lines]
    for number, row in rows:
        check_width(len(row), f"{name}, line {number}")
    return rows


def _n_alike(rows: _Rows) -> int:
    """The right separator cuts most lines into the same number of cells."""
    return max(Counter(len(row) for _, row in rows if len(row) > 1).values())


def _delimited_header(rows: _Rows, separator: str, namer: Namer) -> Header | None:
    # A title fills few cells, even where a spreadsheet has padded it to the table's width.
    counts = [_n_filled(row) for _, row in rows]
    usual = sorted(counts)[len(rows) // 2]
    full_rows = [item for item, count in zip(rows, counts, strict=True) if len(item[1]) > 1 and 2 * count > usual]
    n_above = next((i for i, (_, row) in enumerate(full_rows) if _is_record(row)), len(full_rows))
    first_record = full_rows[n_above][1] if n_above < len(full_rows) else []
    if n_above:
        line, written = max(
            full_rows[:n_above],
            key=lambda item: (len(item[1]) == len(first_record), not item[1][0].startswith("#"), _n_filled(item[1])),
        )
        return Header(namer(first_record, written) or written, line, line + 1, written, separator)
    if names := next(filter(None, (namer(row, ()) for _, row in full_rows)), None):
        line = next(number for number, row in rows if _is_record(row))  # a torn first record is not a title
        return Header(names, line, line, names, separator)
    return None


def _n_filled(row: list[str]) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def _is_number(cell: str) -> bool:
    return (cell.isascii() and cell.isdigit()) or (cell.strip().casefold() not in MISSING and bool(readings(cell)))


def _is_record(row: list[str]) -> bool:
    """Whether the row holds numbers, other than the 0, 1, 2 with which pandas names columns that have no names."""
    if any(cell.strip().casefold() in ("label", "labels", "class") for cell in row):
        return False
    numbers = [(i, cell) for i, cell in enumerate(row) if _is_number(cell)]
    counts_columns = len(numbers) > 2 and any(
        all(cell == str(i + shift) for i, cell in numbers) for shift in (-1, 0, 1)
    )
    return bool(numbers) and not counts_columns
