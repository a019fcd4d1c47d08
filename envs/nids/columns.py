"""Which columns of a table are read, and as what."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
import polars as pl

from ...common.errors import InputError, suggest
from .names import KNOWN_NUMBERS, LABEL_NAMES, canonical_name, feature_positions, match_key
from .units import TIMES, WITNESSES, microseconds_per_unit
from .values import MISSING, Where, as_categories, as_numbers, as_text, decimal_marks, readings, trim

MAX_COLUMNS = 4096

Kind = Literal["number", "category"]
Sample = Callable[[int, int], pl.Series]
"""Given a column's position and a number of rows, that column's first cells."""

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


@dataclass(frozen=True)
class Selection:
    """The wanted columns of one table.

    Attributes:
        kinds: Each feature's kind by its canonical name, in the order of the output.
        positions: Each feature's place in the table.
        label: The label's place, if labels are wanted.
        marks: The decimal marks that numbers held as text may use.
        time_factor: What turns the table's CICFlowMeter times into microseconds.
    """

    kinds: dict[str, Kind]
    positions: dict[str, int]
    label: int | None
    marks: str
    time_factor: float

    @property
    def number_positions(self) -> list[int]:
        return [position for name, position in self.positions.items() if self.kinds[name] == "number"]

    @property
    def all_positions(self) -> list[int]:
        return sorted({*self.positions.values(), *([] if self.label is None else [self.label])})


@dataclass(frozen=True)
class Cells:
    """Consecutive rows of a table's wanted columns, by position, not yet typed."""

    selection: Selection
    columns: Mapping[int, pl.Series]
    where: Where

    def features(self) -> pl.DataFrame:
        selection, typed = self.selection, []
        for name, position in selection.positions.items():
            if selection.kinds[name] == "category":
                values = as_categories(self.columns[position], self.where)
            else:
                values = as_numbers(self.columns[position], selection.marks, self.where)
                if selection.time_factor != 1 and canonical_name(name) in TIMES:
                    values *= selection.time_factor
            typed.append(values.alias(name))
        return pl.DataFrame(typed)


class Selector:
    """Finds the same features in one table after another.

    Args:
        columns: The features to find. With None, the first table's features, which every other table must match.
        label_column: The label's name, if it is not a usual one.
        labelled: Whether a label column must be found.
    """

    def __init__(self, columns: Mapping[str, str] | None, label_column: str | None, *, labelled: bool) -> None:
        self._kinds: dict[str, Kind] = {}
        for name, kind in (columns or {}).items():
            if kind not in ("number", "category"):
                raise InputError(f"The kind of column {name!r} must be 'number' or 'category', not {kind!r}.")
            self._kinds[name] = kind
        if columns is not None and not columns:
            raise InputError("`columns` is empty. Pass None to read every feature.")
        self._infers = columns is None
        self._label_column = label_column
        self._labelled = labelled
        self._first_place = ""

    def select(self, header: Sequence[str], place: str, sample: Sample, usual_marks: str = ".") -> Selection:
        """
        Args:
            header: The table's column names as written.
            place: Where the header is, for messages.
            sample: The table's first cells.
            usual_marks: The decimal marks to allow if the first cells do not show which is used.
        """
        check_width(len(header), place)
        by_key: dict[str, list[int]] = {}
        for position, name in enumerate(header):
            if key := match_key(name):
                by_key.setdefault(key, []).append(position)

        def position_of(name: str) -> int:
            first, *others = by_key[match_key(name)]
            if others and canonical_name(name) != "fwd_header_len":  # which CIC-IDS2017 holds twice
                raise InputError(
                    f"{place}: columns {first + 1} and {others[0] + 1} ({header[first]!r:.60} and "
                    f"{header[others[0]]!r:.60}) have the same name. Rename or remove one."
                )
            return first

        candidates = LABEL_NAMES if self._label_column is None else [self._label_column]
        label = next((position_of(name) for name in candidates if match_key(name) in by_key), None)
        if label is None and self._labelled:
            raise InputError(f"{place}: {self._no_label(header)}")
        if self._infers:
            self._infer(header, label, place, sample)
        if missing := [name for name in self._kinds if match_key(name) not in by_key]:
            needed_by = f"the first table ({self._first_place}) has" if self._infers else "the model needs"
            raise InputError(f"{place}: missing {_listed(missing)}, which {needed_by}.")
        positions = {name: position_of(name) for name in self._kinds}
        if self._labelled and label is not None and label in positions.values():
            raise InputError(f"{place}: {header[label]!r:.60} is a feature, so it cannot be the label.")

        numbers = (sample(positions[name], 100) for name, kind in self._kinds.items() if kind == "number")
        texts = (cell for cells in numbers if cells.dtype == pl.String for cell in cells.to_list() if cell)
        marks = decimal_marks(texts, usual=usual_marks)

        def witness(name: str, n_rows: int) -> np.ndarray:
            cells = sample(by_key[match_key(name)][0], n_rows).to_list()
            return np.array([min(readings(str(cell), marks), default=np.nan) for cell in cells])

        time_factor = microseconds_per_unit(witness) if all(match_key(name) in by_key for name in WITNESSES) else 1
        return Selection(self._kinds, positions, label if self._labelled else None, marks, time_factor)

    def _no_label(self, header: Sequence[str]) -> str:
        if self._label_column is None:
            return "no label column, such as 'Label' or 'class'. If it has another name, give it with --label-column."
        return f"no column {self._label_column!r}. {suggest(self._label_column, (repr(n)[1:-1][:60] for n in header))}"

    def _infer(self, header: Sequence[str], label: int | None, place: str, sample: Sample) -> None:
        names = ["label" if position == label else canonical_name(name) for position, name in enumerate(header)]
        known = set(map(match_key, self._kinds))
        new: dict[str, Kind] = {}
        for position in feature_positions(names):
            name = names[position]
            if match_key(name) not in known and (
                kind := "number" if name in KNOWN_NUMBERS else _kind(sample, position, place)
            ):
                new[name] = kind
        if not self._kinds:
            if not new:
                raise InputError(f"{place}: no features: every column is a label or an identifier.")
            self._kinds, self._first_place = new, place
        elif new:
            raise InputError(f"{self._first_place}: missing {_listed(list(new))}, which another table ({place}) has.")


def check_width(n_columns: int, place: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"{place}: {n_columns:,} columns is past the limit of {MAX_COLUMNS:,}.")


def _kind(sample: Sample, position: int, place: str) -> Kind | None:
    """What most of the cells are, so that one slip is reported and does not turn numbers into categories.

    None stands for addresses, times and ids, which are identifiers whatever their column is called.
    """
    if (dtype := sample(position, 1).dtype) in (pl.Date, pl.Datetime, pl.Time):
        return None
    if dtype.is_numeric():
        return "number"

    def given_in(n_rows: int) -> list[str]:
        cells = dict.fromkeys(as_text(sample(position, n_rows), lambda row: place).to_list())
        return list(islice((text for cell in cells if (text := trim(cell or "").casefold()) not in MISSING), 100))

    given = given_in(100) or given_in(100_000)
    if 2 * sum(bool(_IDENTIFIER_VALUE.fullmatch(text)) for text in given) > len(given):
        return None
    return "number" if 2 * sum(bool(readings(_ADORNMENT.sub("", text))) for text in given) >= len(given) else "category"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return f"column{'s' if len(names) > 1 else ''} {', '.join(f'{name!r:.60}' for name in names[:5])}{more}"
