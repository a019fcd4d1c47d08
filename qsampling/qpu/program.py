"""From a Boltzmann machine over 0/1 units to the values programmed on qubits, and from qubits back to units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..problem import Problem
from .errors import OutOfRange
from .lattice import Ints
from .wiring import Wiring

Doubles = NDArray[np.floating]
Bits = NDArray[np.bool_]

# A unit whose field is always past this disobeys it once in nine million reads. A larger bias only uses up range.
SATURATED = 16.0


@dataclass(frozen=True)
class Ising:
    """Machines over spins s, with energy fields.s + s_left.couplings.s_right.

    Attributes:
        couplings: Shape (n_matrices, n_left, n_right).
        fields: Shape (batch, n_units).
        matrices: Which of the couplings each row has, shape (batch,).
    """

    couplings: Doubles
    fields: Doubles
    matrices: Ints

    @classmethod
    def of(cls, problem: Problem, beta: float, saturated: float = SATURATED) -> "Ising":
        """The machines that have `problem`'s distributions at inverse temperature `beta`."""
        weights = problem.couplings.astype(float)
        reach = np.concatenate([abs(weights).sum(1), abs(weights).sum(0)]) / 2 + saturated
        centred = problem.biases + np.concatenate([weights.sum(1), weights.sum(0)]) / 2
        fields = centred.clip(-reach, reach) / (-2 * beta)
        return cls(weights[None] / (-4 * beta), fields, np.zeros(len(fields), int))

    @classmethod
    def join(cls, parts: Sequence["Ising"]) -> "Ising":
        """The rows of all `parts`, each of which has one matrix."""
        return cls(
            np.concatenate([part.couplings for part in parts]),
            np.concatenate([part.fields for part in parts]),
            np.repeat(np.arange(len(parts)), [len(part.fields) for part in parts]),
        )

    def take(self, rows: Ints) -> "Ising":
        return Ising(self.couplings, self.fields[rows], self.matrices[rows])

    def default_chain_strengths(self) -> Doubles:
        """Ocean's `uniform_torque_compensation` for each row."""
        mean_degree_by_square = 2 * (self.couplings**2).sum((1, 2)) / self.fields.shape[1]
        return 1.414 * np.sqrt(mean_degree_by_square)[self.matrices]

    def range_used(self, wiring: Wiring, chain_strength: float) -> float:
        """The largest share of any of the solver's ranges that these machines take, on any copy and in any gauge."""
        solver = wiring.solver
        h = abs(self.fields).max(0) / wiring.lengths.min(0)
        j = abs(self.couplings).max(0).ravel()[wiring.link_weights] * wiring.link_shares
        links = _group_sums(wiring, np.pad(j, (0, len(wiring.edges) - wiring.n_links)))
        chains = _group_sums(wiring, chain_strength * (np.arange(len(wiring.edges)) >= wiring.n_links))
        room = np.minimum(-solver.sum_range[0] - chains, solver.sum_range[1] + chains).clip(min=1e-9)
        return max(
            h.max() / min(map(abs, solver.h_range)),
            j.max(initial=0) / min(map(abs, solver.j_range)),
            (links / room).max(),
        )


@dataclass(frozen=True)
class Program:
    """One submission.

    Attributes:
        h: One bias per qubit of `wiring`.
        j: One coupling per edge of `wiring`.
        flipped: The units whose spins are reversed, shape (n_copies, n_units).
    """

    wiring: Wiring
    h: Doubles
    j: Doubles
    flipped: Bits
    n_reads: int

    @classmethod
    def of(
        cls, ising: Ising, wiring: Wiring, chain_strength: float | None, n_reads: int, *, rng: np.random.Generator
    ) -> "Program":
        """Puts each row of `ising` on its own copy, under a random gauge that turns hardware bias into noise.

        Without a `chain_strength`, each copy gets what Ocean's defaults give a problem that is sent alone: no gauge,
        Ocean's chain strength, and auto-scaling.
        """
        automatic = chain_strength is None
        # Whole chains are reversed. Reversing one qubit of a chain would turn a coupling of -2 into an illegal +2.
        flipped = rng.random(wiring.lengths.shape) < (0 if automatic else 0.5)
        signs = np.where(flipped.ravel(), -1.0, 1.0)[wiring.owners]
        h = (ising.fields / wiring.lengths).ravel()[wiring.owners] * signs
        if chain_strength is None:
            j = -ising.default_chain_strengths()[wiring.edge_copies]
        else:
            j = np.full(len(wiring.edges), -chain_strength, float)
        first, second = wiring.edges[: wiring.n_links].T
        matrices = ising.matrices[wiring.edge_copies[: wiring.n_links]] if len(ising.couplings) > 1 else 0
        weights = ising.couplings.ravel()[matrices * ising.couplings[0].size + wiring.link_weights]
        j[: wiring.n_links] = weights * wiring.link_shares * signs[first] * signs[second]
        if automatic:
            scales = _auto_scales(wiring, h, j)
            h, j = h / scales[wiring.owners // wiring.n_units], j / scales[wiring.edge_copies]
        return cls(wiring, h, j, flipped, n_reads)

    def check(self) -> None:
        """Raises `OutOfRange` for what the solver would refuse. Ocean's client checks nothing, and even sends NaN."""
        solver = self.wiring.solver
        for name, values, (low, high) in (
            ("a bias", self.h, solver.h_range),
            ("a coupling", self.j, solver.chain_range),
            ("a qubit's summed couplings", _group_sums(self.wiring, self.j), solver.sum_range),
            ("the reads", np.array([self.n_reads]), (1, solver.most_reads(self.wiring.n_qubits))),
        ):
            if (outside := values[~((low <= values) & (values <= high))]).size:
                raise OutOfRange(f"{solver.name} allows {name} from {low:g} to {high:g}, not {outside[0]:.4g}.")

    def read(self, ups: Bits, *, rng: np.random.Generator) -> tuple[Bits, int]:
        """Votes within each chain.

        Args:
            ups: Which qubits read +1, shape (n_qubits, reads).
            rng: Breaks ties. Ocean's majority vote gives them all to +1.

        Returns:
            Units, shape (n_copies, reads, n_units), and how many chains were broken.
        """
        lengths = self.wiring.lengths.reshape(-1, 1).astype(np.int16)
        votes = self.wiring.members @ ups
        units, tied = 2 * votes > lengths, 2 * votes == lengths
        units[tied] = rng.random(np.count_nonzero(tied)) < 0.5
        units = units.reshape(*self.flipped.shape, -1) ^ self.flipped[..., None]
        return units.swapaxes(1, 2), int(np.count_nonzero((votes > 0) & (votes < lengths)))


def _auto_scales(wiring: Wiring, h: Doubles, j: Doubles) -> Doubles:
    """What D-Wave's `auto_scale` would divide each copy by. Left on, it would give all copies one factor."""
    solver, qubit_copies = wiring.solver, wiring.owners // wiring.n_units
    sums, scales = _group_sums(wiring, j), np.full(wiring.n_copies, 1e-300)
    for values, copies, (low, high) in (
        (h, qubit_copies, solver.h_range),
        (j, wiring.edge_copies, solver.chain_range),
        (sums, qubit_copies[np.arange(len(sums)) // 2], solver.sum_range),
    ):
        np.maximum.at(scales, copies, np.maximum(values / low, values / high))
    return scales * (1 + 1e-9)  # or rounding could pass a limit


def _group_sums(wiring: Wiring, j: Doubles) -> Doubles:
    return np.bincount(wiring.groups.ravel(), np.repeat(j, 2), minlength=1)  # pyright: ignore[reportReturnType]
