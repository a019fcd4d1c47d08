"""Whether a column holds numbers, categories or identifiers, judged by its first cells."""

import re
from itertools import islice
from typing import Literal, Protocol

import polars as pl

from ...common.tables.values import MISSING, as_text, readings, trim

Kind = Literal["number", "category"]

_OCTET = r"(25[0-5]|2[0-4]\d|[01]?\d?\d)"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_IDENTIFIER_VALUE = re.compile(
    rf"""({_OCTET}\.){{3}}{_OCTET}([-:/_ ].*)?                  # IPv4 address, or a flow id that starts with one
      | ([0-9a-f]{{0,4}}:){{2,7}}[0-9a-f.]{{0,15}}( [ ][ap]m)?  # IPv6 or MAC address, or a time of day
      | ([0-9a-f]{{2}}-){{5}}[0-9a-f]{{2}} | [0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}
      | (\d{{4}}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\d\d?[-/.]\d{{4}} | \d\d?/\d\d?/\d\d)([t ].*)?
      | (\w{{3,9}},?[ ])?(\d\d?[- ]{_MONTH}[- ]|{_MONTH}[ ]\d\d?,?[ ])\d\d.*""",
    re.VERBOSE,
)
# Numbers that carry these are refused. Taking them for categories would hide the mistake.
_ADORNMENT = re.compile(r"^[($€£]|[-)]$| ?[%$€£]$| [^\W\d]{1,5}(/s)?$")


class Table(Protocol):
    """What `TextTable` has in common with JSON logs, Parquet files and data frames."""

    names: list[str]
    place: str
    usual_marks: str

    def sample(self, position: int, n_rows: int) -> pl.Series: ...


def is_blank(table: Table, position: int) -> bool:
    cells = as_text(table.sample(position, 1000), lambda row: table.place).unique()
    return all(trim(cell or "").casefold() in MISSING for cell in cells)


def kind_of(table: Table, position: int) -> Kind | None:
    """What most of the cells are, so that one slip is reported and does not turn numbers into categories.

    None stands for addresses, times and ids, which are identifiers whatever their column is called.
    """
    if (dtype := table.sample(position, 1).dtype) in (pl.Date, pl.Datetime, pl.Time):
        return None
    if dtype.is_numeric():
        return "number"

    def given_in(n_rows: int) -> list[str]:
        cells = dict.fromkeys(as_text(table.sample(position, n_rows), lambda row: table.place).to_list())
        return list(islice((text for cell in cells if (text := trim(cell or "").casefold()) not in MISSING), 100))

    given = given_in(100) or given_in(100_000)
    if 2 * sum(bool(_IDENTIFIER_VALUE.fullmatch(text)) for text in given) > len(given):
        return None
    return "number" if 2 * sum(bool(readings(_ADORNMENT.sub("", text))) for text in given) >= len(given) else "category"
