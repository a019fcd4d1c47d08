"""CSV for people to open, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

_FORMULA = re.compile(r"\s*[-+=@]")


def printable(text: object) -> str:
    """A user's text with control characters as escapes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Numbers in full, and None as an empty cell. Text that a spreadsheet would run gets an apostrophe in front."""

    def cell(value: Any) -> Any:
        return "'" * bool(_FORMULA.match(value)) + printable(value) if isinstance(value, str) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([rows[0], *(map(cell, row.values()) for row in rows)])
    return text.getvalue()
