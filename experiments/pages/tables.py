"""Tables for a spreadsheet and for a paper, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from .figures import printable
from .marks import mark

_FORMULA = re.compile(r"\s*[-+=@]")
_NEGATIVE = re.compile(r"(?<![^\s\[(])-(?=\d)")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in '[]*`"'}  # after a line break, [ and * are its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "\N{MINUS SIGN}": "$-$"}
)


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Numbers in full, and None as an empty cell. Text that a spreadsheet would run gets an apostrophe in front."""

    def cell(value: Any) -> Any:
        return "'" * bool(_FORMULA.match(value)) + printable(value) if isinstance(value, str) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([rows[0], *(map(cell, row.values()) for row in rows)])
    return text.getvalue()


def as_latex(columns: Sequence[str], rows: Sequence[Sequence[str]], creator: str) -> str:
    """A `tabular` that needs no package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(_NEGATIVE.sub("\N{MINUS SIGN}", printable(cell)).translate(_LATEX) for cell in cells) + r" \\"

    body = [r"\hline", line(columns), r"\hline", *map(line, rows), r"\hline"]
    return "\n".join([f"% {mark(creator)}", rf"\begin{{tabular}}{{{'l' * len(columns)}}}", *body, "\\end{tabular}\n"])
