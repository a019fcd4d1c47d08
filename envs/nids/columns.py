"""Which columns of a table are read, and as what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...common.errors import InputError, suggest
from ...common.tables.header import check_width
from ...common.tables.text import Rows
from ...common.tables.values import as_categories, as_numbers, decimal_marks, readings
from . import names as known
from .kinds import Kind, Table, is_blank, kind_of
from .names import canonical_name, match_key
from .settings import Reading
from .units import REVEAL_TIME_UNIT, TIMES, microseconds_per_unit


@dataclass(frozen=True)
class Selection:
    """The wanted columns of one table.

    Attributes:
        kinds: Each feature's kind by its canonical name, in the order of the output.
        positions: Each feature's place in the table.
        labels: The label's place, if labels are wanted, and then that of the attack's type, if it has its own.
        identifiers: The place of each of `names.IDENTIFIERS` that the table has, if they are wanted.
        marks: The decimal marks that numbers held as text may use.
        time_factor: What turns the table's CICFlowMeter times into microseconds.
    """

    kinds: dict[str, Kind]
    positions: dict[str, int]
    labels: list[int]
    identifiers: dict[str, int]
    marks: str
    time_factor: float

    @property
    def number_positions(self) -> list[int]:
        """Those that are worth parsing as plain numbers. Argus's ports, which UNSW-NB15 has too, may be hexadecimal."""
        numbers = (name for name, kind in self.kinds.items() if kind == "number" and name not in ("dport", "dsport"))
        return [self.positions[name] for name in numbers]

    @property
    def all_positions(self) -> list[int]:
        return sorted({*self.positions.values(), *self.labels, *self.identifiers.values()})

    def features(self, rows: Rows) -> pl.DataFrame:
        typed = {}
        for name, position in self.positions.items():
            if self.kinds[name] == "category":
                typed[name] = as_categories(rows.columns[position], rows.where)
            else:
                typed[name] = as_numbers(rows.columns[position], self.marks, rows.where)
                if self.time_factor != 1 and canonical_name(name) in TIMES:
                    typed[name] *= self.time_factor
        return pl.DataFrame(typed)


class Selector:
    """Finds the same features in one table after another.

    Args:
        columns: The features to find. With None, the first table's features, which every other table must match.
        reading: The user's choice of columns.
        label_names: The names that the label may have, in the order in which to try them.
        labelled: Whether a label column must be found. With None, it is read if there is one that is not empty.
        identified: Whether identifiers are wanted.
    """

    def __init__(
        self,
        columns: Mapping[str, str] | None,
        reading: Reading,
        label_names: Sequence[str] = known.LABEL_NAMES,
        *,
        labelled: bool | None = False,
        identified: bool = False,
    ) -> None:
        self._kinds: dict[str, Kind] = {}
        for name, kind in (columns or {}).items():
            if kind not in ("number", "category"):
                raise InputError(f"The kind of column {name!r} must be 'number' or 'category', not {kind!r}.")
            self._kinds[name] = kind
        if columns is not None and not columns:
            raise InputError("`columns` is empty. Pass None to read every feature.")
        self._infers, self._first_place = columns is None, ""
        self._reading, self._label_names, self._labelled, self._identified = reading, label_names, labelled, identified

    def select(self, table: Table, fixed: Mapping[str, Kind] | None = None) -> Selection:
        """`fixed` gives the features of a sensor's log, where those of any other table are inferred."""
        header, place = table.names, table.place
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

        label = next((position_of(name) for name in self._label_names if match_key(name) in by_key), None)
        if label is None and self._labelled:
            raise InputError(f"{place}: {_no_column(self._reading.label_column, header)}")
        if self._infers:
            self._infer(table, label, fixed)
        if missing := [name for name in self._kinds if match_key(name) not in by_key]:
            needed_by = f"the first table ({self._first_place}) has" if self._infers else "the model needs"
            raise InputError(f"{place}: missing {_listed(missing)}, which {needed_by}.")
        positions, labels = {name: position_of(name) for name in self._kinds}, []
        if label is not None and (self._labelled or (self._labelled is None and not is_blank(table, label))):
            if label in positions.values():
                raise InputError(f"{place}: {header[label]!r:.60} is a feature, so it cannot be the label.")
            types = [by_key[key][0] for key in map(match_key, known.TYPE_NAMES) if key in by_key]
            labels = [label, *(each for each in types if each not in (label, *positions.values()))][:2]

        numbers = (table.sample(positions[name], 100) for name, kind in self._kinds.items() if kind == "number")
        texts = (cell for cells in numbers if cells.dtype == pl.String for cell in cells.to_list() if cell)
        marks = decimal_marks(texts, usual=table.usual_marks)

        def first_values(name: str, n_rows: int) -> np.ndarray:
            cells = table.sample(by_key[match_key(name)][0], n_rows).to_list()
            return np.array([min(readings(str(cell), marks), default=np.nan) for cell in cells])

        shows_unit = all(match_key(name) in by_key for name in REVEAL_TIME_UNIT)
        identifiers = known.identifier_positions(list(map(canonical_name, header))) if self._identified else {}
        time_factor = microseconds_per_unit(first_values) if shows_unit else 1
        return Selection(self._kinds, positions, labels, identifiers, marks, time_factor)

    def _infer(self, table: Table, label: int | None, fixed: Mapping[str, Kind] | None) -> None:
        header, place, reading = table.names, table.place, self._reading
        names = ["label" if position == label else canonical_name(name) for position, name in enumerate(header)]
        keys = list(map(match_key, header))
        ignored, kept = (set(map(match_key, each)) for each in (reading.ignore_column, reading.keep_column))
        for name in (*reading.ignore_column, *reading.keep_column):
            if not self._kinds and match_key(name) not in keys:
                raise InputError(f"{place}: {_no_column(name, header)}")
            if match_key(name) in ignored & kept:
                raise InputError(f"The column {name!r:.60} cannot be both ignored and kept.")
        usual = set(
            known.feature_positions(names) if fixed is None else (i for i, n in enumerate(header) if n in fixed)
        )
        taken = ignored | set(map(match_key, self._kinds))
        new: dict[str, Kind] = {}
        for position, (name, key) in enumerate(zip(names, keys, strict=True)):
            if key not in taken and (position in usual or key in kept):
                kind = (fixed or {}).get(header[position]) or ("number" if name in known.KNOWN_NUMBERS else None)
                if kind := kind or kind_of(table, position) or ("category" if key in kept else None):
                    new[canonical_name(header[position])] = kind
        if not self._kinds:
            if not new:
                raise InputError(f"{place}: no features: every column is a label or an identifier, or is ignored.")
            self._kinds, self._first_place = new, place
        elif new:
            raise InputError(f"{self._first_place}: missing {_listed(list(new))}, which another table ({place}) has.")


def _no_column(name: str | None, header: Sequence[str]) -> str:
    if name is None:
        return (
            "no label column, such as 'Label' or 'class'. If it has another name, give it with --label-column. "
            "If every flow is benign, say --assume-benign."
        )
    return f"no column {name!r}. {suggest(name, (repr(each)[1:-1][:60] for each in header))}"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return f"column{'s' if len(names) > 1 else ''} {', '.join(f'{name!r:.60}' for name in names[:5])}{more}"
