"""Cells as numbers and categories, however they are spelt."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable

import polars as pl

from ..errors import InputError

Where = Callable[[int], str]
"""Names the place of a row of a batch, such as `flows.csv, line 7`."""

MISSING = frozenset(("", "?", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "(empty)"))
_WORDS = dict.fromkeys(MISSING, math.nan) | {"true": 1.0, "false": 0.0}
_WORDS |= {sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}
_GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}"
_SCIENTIFIC = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)e[-+]?[0-9]+")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(([0-9]+|[1-9][0-9]?[0-9]?([{other}{_GROUPING}][0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
    )
    for mark, other in (".,", ",.")
}
_QUOTED = re.compile(r"""b?(['"])(.*)\1""")  # ARFF's quotes, and the b'tcp' that SciPy's ARFF reader leaves behind


def trim(cell: str) -> str:
    """The cell in Unicode's plain form, with single spaces inside it and no spaces or quotes around it."""
    cell = " ".join(unicodedata.normalize("NFKC", cell).split())
    return quoted[2].strip() if (quoted := _QUOTED.fullmatch(cell)) else cell


def readings(cell: str, marks: str = ".,") -> set[float]:
    """The numbers that the cell could mean, given the possible decimal marks. `1,234` has two; text has none."""
    cell = trim(cell).casefold().replace("\N{MINUS SIGN}", "-")
    if cell in _WORDS:
        return {_WORDS[cell]}
    if re.fullmatch(r"0x[0-9a-f]{1,16}", cell):  # as Argus writes ICMP's ports
        return {float(int(cell, 16))}
    if _SCIENTIFIC.fullmatch(cell):
        return {float(cell.replace(",", "."))}
    return {
        float(re.sub(rf"[^-+0-9{mark}]", "", cell).replace(",", ".")) for mark in marks if _NUMBER[mark].fullmatch(cell)
    }


def decimal_marks(cells: Iterable[str], *, usual: str) -> str:
    """The decimal mark that the cells prove. Failing proof, `usual`, or both marks if they hold an unclear comma."""
    unclear_comma = False
    for cell in cells:
        if "," in cell or "." in cell:
            if len(possible := [mark for mark in ".," if readings(cell, mark)]) == 1:
                return possible[0]
            unclear_comma |= "," in cell and len(readings(cell)) > 1
    return ".," if unclear_comma else usual


def as_numbers(cells: pl.Series, marks: str, where: Where) -> pl.Series:
    """Float64, with NaN for missing cells.

    Raises:
        InputError: A cell is not a number, or could be either of two.
    """
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        numbers = cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)
        return numbers.fill_null(math.nan) if numbers.has_nulls() else numbers
    cells = as_text(cells, where).fill_null("nan")
    plain = cells.str.strip_chars()
    if marks != ".":
        plain = plain.str.replace(".", "?", literal=True)  # a point may group thousands: leave those to `readings`
    if marks == ",":
        plain = plain.str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    if not numbers.has_nulls():
        return numbers
    unusual = {}
    for cell in cells.filter(numbers.is_null()).unique(maintain_order=True):
        if len(meanings := readings(cell, marks)) != 1:
            row = (cells == cell).arg_true()[0]
            raise InputError(f"{where(row)}: {cell!r:.60} in {cells.name!r:.60} {_fault(cell, marks)}")
        unusual[cell] = meanings.pop()
    return numbers.fill_null(cells.replace_strict(unusual, default=None, return_dtype=pl.Float64))


def _fault(cell: str, marks: str) -> str:
    if len(marks) > 1 and (meanings := readings(cell)):
        return f"could be {min(meanings):g} or {max(meanings):g}. Save numbers with no thousands separator, as 1234.5."
    if readings(cell):
        return f"does not have the decimal mark {marks!r} that the rest of the table has."
    return "is not a number."


def as_categories(cells: pl.Series, where: Where) -> pl.Series:
    """Trimmed, case-folded strings, with the empty string for missing cells."""
    cells = as_text(cells, where).fill_null("")
    categories = {cell: "" if (folded := fold(cell)) in MISSING else folded for cell in cells.unique().to_list()}
    changed = {cell: category for cell, category in categories.items() if category != cell}
    return cells.replace(changed) if changed else cells


def fold(cell: str) -> str:
    """The one spelling of a category or label: `TCP` is `tcp`, and `1.0` is `1`."""
    cell = trim(cell).casefold().removesuffix(".")  # KDD Cup 1999 ends each label with a full stop
    return whole_number[1] if (whole_number := re.fullmatch(r"(-?[0-9]+)[.,]0+", cell)) else cell


def as_text(cells: pl.Series, where: Where) -> pl.Series:
    """The cells as strings."""
    if cells.dtype == pl.String:
        return cells
    try:
        return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InputError(f"{where(0)}: {cells.name!r:.60} holds {cells.dtype}, not numbers or text.") from None
