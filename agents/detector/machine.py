"""A trained RBM over codes, and the schedule and optimiser that train one."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from .kernels import EPSILON, MAX_FIELD, MEMORY, MOMENTUM, Codes, Floats, energy_gaps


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

    def gaps(self, codes: Codes) -> np.ndarray:
        """Shape (rows,), from codes (rows, features)."""
        # joblib hands workers read-only arrays, for which the kernel would compile again.
        weights = (np.require(each, None, ["W", "E"]) for each in (self.table, self.visible, self.hidden, self.gains))
        return energy_gaps(codes, *weights)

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


def checked(arrays: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...]) -> Floats:
    """A stored array, once it is known to be safe for compiled code."""
    array = arrays[name]
    if array.shape != shape or array.dtype != np.float32 or not (np.abs(array) < 1e20).all():
        raise ValueError(f"{name} is not a finite float32 array of shape {shape}")
    return array


def learning_rates(peak: float, n_steps: int) -> Floats:
    """Level for half of the steps and then falling to zero, with Adam's correction for its start folded in."""
    step = np.arange(n_steps)
    correction = np.sqrt(1 - MEMORY ** (step + 1)) / (1 - MOMENTUM ** (step + 1))
    return (peak * np.minimum(1, 2 * (1 - step / n_steps)) * correction).astype(np.float32)


def adam(state: Any, slopes: Any, rate: float) -> None:
    """One step, in place, on an array or tensor that stacks the parameters and their two moments."""
    weights, first, second = state
    first += (1 - MOMENTUM) * (slopes - first)
    second += (1 - MEMORY) * (slopes * slopes - second)
    weights -= rate * first / (second**0.5 + EPSILON)
