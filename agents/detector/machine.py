"""A trained RBM over codes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from .kernels import MAX_FIELD, Codes, Floats, label_log_odds, sum_entries


@dataclass(frozen=True)
class Machine:
    """An RBM's exact F(flow, label 0) - F(flow, label 1): the log odds of label 1, up to a constant.

    With x = hidden + the sum of a flow's rows of `table`, that is the sum of its `visible` entries and of
    log((1 + gains * exp(x)) / (1 + exp(x))). With gains of 0 it is the free energy of an RBM that has no label.

    Attributes:
        table: Shape (n_codes, n_hidden): what each code adds to each hidden unit's field.
        visible: Shape (n_codes,).
        hidden: Shape (n_hidden,).
        gains: Shape (n_hidden,): exp of each unit's coupling to the label.
    """

    table: Floats
    visible: Floats
    hidden: Floats
    gains: Floats

    @classmethod
    def of(cls, table: np.ndarray, visible: np.ndarray, hidden: np.ndarray, label_couplings: np.ndarray | None) -> Self:
        gains = 0 * hidden if label_couplings is None else np.exp(label_couplings.clip(-MAX_FIELD, MAX_FIELD))
        return cls(*(np.ascontiguousarray(array, np.float32) for array in (table, visible, hidden, gains)))

    def log_odds(self, codes: Codes) -> np.ndarray:
        """Shape (rows,), from codes (rows, features)."""
        return log_odds_of({"": self}, codes)[""]

    def recoded(self, own_codes: np.ndarray) -> Self:
        """The same machine for another encoding, whose codes are `own_codes` to this one."""
        return replace(self, table=self.table[own_codes], visible=self.visible[own_codes])

    def stored(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{part.name}": getattr(self, part.name) for part in fields(self)}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], name: str, n_codes: int) -> Self:
        n_hidden = len(arrays[f"{name}.hidden"])
        shapes = {"table": (n_codes, n_hidden), "visible": (n_codes,), "hidden": (n_hidden,), "gains": (n_hidden,)}
        machine = cls(*(checked(arrays, f"{name}.{part}", shape) for part, shape in shapes.items()))
        if not ((machine.gains >= 0) & (machine.gains < np.exp(MAX_FIELD + 1))).all():
            raise ValueError(f"{name}.gains is out of range")
        return machine


def log_odds_of(machines: Mapping[str, Machine], codes: Codes) -> dict[str, np.ndarray]:
    """Each machine's `log_odds`, in one pass over the flows."""
    table, hidden, gains = (
        np.hstack([getattr(each, part) for each in machines.values()]) for part in ("table", "hidden", "gains")
    )
    ends = np.cumsum([0, *(len(each.hidden) for each in machines.values())], dtype=np.int32)
    return {  # joblib hands workers read-only arrays, for which the kernel would compile again: hence the copy
        name: part + sum_entries(codes, machine.visible.copy()) if machine.visible.any() else part
        for (name, machine), part in zip(
            machines.items(), label_log_odds(codes, table, hidden, gains, ends), strict=True
        )
    }


def checked(arrays: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...]) -> Floats:
    """A stored array, once it is known to be safe for compiled code."""
    array = arrays[name]
    if array.shape != shape or array.dtype != np.float32 or not (np.abs(array) < 1e20).all():
        raise ValueError(f"{name} is not a finite float32 array of shape {shape}")
    return array
