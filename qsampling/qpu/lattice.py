"""Pegasus and Zephyr as a square of cells crossed by straight lines of qubits.

A qubit is a short vertical or horizontal segment. It is coupled to the qubits that it crosses, and to the next ones
along its line.
"""

from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, model_validator

Ints = NDArray[np.int64]

MAX_SIZE = 32

# Where each of a Pegasus tile's 12 lines starts its qubits, in cells, for the two directions.
_PEGASUS_SHIFTS = np.repeat([[1, 3, 2], [2, 1, 3]], 4, axis=1)


class Sites(NamedTuple):
    """For each qubit: its direction (0 or 1), its line, and the first cell that it covers along that line."""

    direction: Ints
    line: Ints
    first_cell: Ints


class Lattice(BaseModel):
    """A solver's `topology` property."""

    type: Literal["pegasus", "zephyr"]
    shape: list[int] = Field(min_length=1, max_length=2)

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if not 2 <= self.shape[0] <= MAX_SIZE or self.shape[1:] not in ([], [4]):
            raise ValueError(f"the size must be 2 to {MAX_SIZE}, and a Zephyr tile 4, not {self.shape}")
        return self

    @property
    def span(self) -> int:
        """Cells that one qubit covers."""
        return 3 if self.type == "pegasus" else 2

    @property
    def n_cells(self) -> int:
        return self.span * self.shape[0] + 1

    @property
    def n_lines(self) -> int:
        """Lines in each direction."""
        return 12 * self.shape[0] if self.type == "pegasus" else 8 * self.n_cells

    @property
    def n_sites(self) -> int:
        """One more than the highest label that a qubit can have."""
        return 2 * self.n_lines * self._qubits_per_line

    @property
    def _qubits_per_line(self) -> int:
        return self.shape[0] - (self.type == "pegasus")

    def position(self, lines: Ints) -> Ints:
        """The row or column of cells that each line runs through."""
        return (lines + 2) // 4 if self.type == "pegasus" else lines // 8

    def sites(self, qubits: Ints) -> Sites:
        track, along = np.divmod(qubits, self._qubits_per_line)
        direction, line = np.divmod(track, self.n_lines)
        shift = _PEGASUS_SHIFTS[direction, line % 12] if self.type == "pegasus" else line % 2
        return Sites(direction, line, self.span * along + shift)

    def in_far_half(self, qubits: Ints, others: Ints) -> NDArray[np.bool_]:
        """On Zephyr, which of a qubit's two groups of couplers holds the one to each of `others`."""
        own, other = self.sites(qubits), self.sites(others)
        return np.where(own.direction == other.direction, other.first_cell, self.position(other.line)) > own.first_cell
