"""Tables for a paper, in which users' text stays text."""

import re
from collections.abc import Sequence

from ...common.spreadsheet import printable
from .marks import mark

_NEGATIVE = re.compile(r"(?<![^\s\[(])-(?=\d)")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in '[]*`"'}  # after a line break, [ and * are its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "\N{MINUS SIGN}": "$-$"}
)


def as_latex(columns: Sequence[str], rows: Sequence[Sequence[str]], creator: str) -> str:
    """A `tabular` that needs no package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(_NEGATIVE.sub("\N{MINUS SIGN}", printable(cell)).translate(_LATEX) for cell in cells) + r" \\"

    body = [r"\hline", line(columns), r"\hline", *map(line, rows), r"\hline"]
    return "\n".join([f"% {mark(creator)}", rf"\begin{{tabular}}{{{'l' * len(columns)}}}", *body, "\\end{tabular}\n"])
