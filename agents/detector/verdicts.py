"""From codes to scores. A score above zero is an alert."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ... import qsampling
from .kernels import Codes, Floats, sum_rows
from .machine import Machine, checked

LABEL_BITS = 3
_UPPER_QUANTILE = 0.98
_ROWS_PER_CALL = 4096

_DENSITY_BESIDE_DECOY = 0.25
_SENSITIVE_WEIGHTS = 0.25, 1.0  # of novelty below zero, and above
_CAUTIOUS_WEIGHTS = 0.125, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5
_RECALL_TO_SPARE = 0.004


@dataclass(frozen=True)
class FreeEnergyVerdict:
    """Adds up exact free energies, each on a scale where held-out benign flows have median -1 and 98th percentile 0.

    Attributes:
        density: A model of benign flows.
        decoy: Tells benign flows from copies with a few features changed. With `density` it makes the novelty score.
        known: Tells attacks from benign flows. None if training saw no attack.
        scales: Shape (4, 2): the zero and the unit of `density`, `decoy`, their sum and `known`.
        mix: Shape (3,): the weight of novelty below zero, its weight above zero, and the threshold.
    """

    density: Machine
    decoy: Machine | None
    known: Machine | None
    scales: Floats = field(default_factory=lambda: np.ones((4, 2), np.float32))
    mix: Floats = field(default_factory=lambda: np.ones(3, np.float32))

    def scores(self, codes: Codes) -> np.ndarray:
        return _mixed(*self._parts(codes), *self.mix)

    def calibrate(self, benign: Codes, attacks: Codes, false_alarm_rate: float) -> None:
        """Sets `scales` and `mix`, so that a fresh benign flow is flagged with at most that probability if rows allow.

        Without `decoy`, novelty gets the most weight that costs next to none of the recall on `attacks`.
        """
        parts = self._parts(benign, set_scales=True)
        rank = min(int(np.ceil((len(benign) + 1) * (1 - false_alarm_rate))), len(benign)) - 1

        def with_threshold(below: float, above: float) -> tuple[float, float, float]:
            threshold = np.partition(_mixed(*parts, below, above, 0), rank)[rank]
            return below, above, threshold + 1e-4 * (1 + abs(threshold))  # flows that tie stay benign on any CPU

        if self.known is None:
            self.mix[:] = with_threshold(1, 1)
        elif self.decoy:
            self.mix[:] = with_threshold(*_SENSITIVE_WEIGHTS)
        else:
            mixes, attack_parts = [with_threshold(each, each) for each in _CAUTIOUS_WEIGHTS], self._parts(attacks)
            recalls = np.array([(_mixed(*attack_parts, *mix) > 0).mean() for mix in mixes])
            self.mix[:] = mixes[np.flatnonzero(recalls >= recalls.max() - _RECALL_TO_SPARE)[-1]]

    def _parts(self, codes: Codes, *, set_scales: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The score for known attacks and the novelty score."""

        def scaled(index: int, values: np.ndarray) -> np.ndarray:
            if set_scales:
                median, upper = np.quantile(values, [0.5, _UPPER_QUANTILE])
                self.scales[index] = upper, upper - median if upper - median > 1e-3 else 1
            return (values - self.scales[index, 0]) / self.scales[index, 1]

        novelty = scaled(0, self.density.gaps(codes))
        if self.decoy:
            novelty = scaled(2, scaled(1, self.decoy.gaps(codes)) + _DENSITY_BESIDE_DECOY * novelty)
        return scaled(3, self.known.gaps(codes)) if self.known else np.zeros(len(codes)), novelty

    def stored(self) -> dict[str, np.ndarray]:
        arrays = self.density.stored("density") | {"scales": self.scales, "mix": self.mix}
        for name, machine in (("decoy", self.decoy), ("known", self.known)):
            arrays |= machine.stored(name) if machine else {}
        return arrays

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], n_codes: int) -> Self:
        present = {name.partition(".")[0] for name in arrays}
        decoy, known = (
            Machine.restore(arrays, name, n_codes) if name in present else None for name in ("decoy", "known")
        )
        scales = checked(arrays, "scales", (4, 2))
        if not (scales[:, 1] > 1e-6).all():
            raise ValueError("a scale is not positive")
        return cls(Machine.restore(arrays, "density", n_codes), decoy, known, scales, checked(arrays, "mix", (3,)))


def _mixed(known: np.ndarray, novelty: np.ndarray, below: float, above: float, threshold: float) -> np.ndarray:
    return known + novelty * np.where(novelty > 0, above, below) - threshold


@dataclass(frozen=True)
class ReconstructionVerdict:
    """The published verdict: with a flow's bits clamped, the label bits (111 benign, 000 attack) are drawn, and vote.

    Attributes:
        exact: The same RBM's log odds of 000 against 111, which explanations use.
        labels: Shape (3, n_hidden + 1): each label bit's couplings, then its bias.
    """

    exact: Machine
    labels: Floats

    def votes(self, codes: Codes, *, k: int, sampler: qsampling.Sampler | None, n_reads: int, seed: int) -> np.ndarray:
        """The share of votes for attack, less a half. They come from `sampler`'s reads, or from `k` Gibbs sweeps.

        Equal flows are sampled once, and a flow's random numbers depend on the flow, not on its place in a file.
        """
        salts = np.random.SeedSequence(seed).generate_state(len(self.exact.table), np.uint64)
        seeds, first, inverse = np.unique(salts[codes].sum(1), return_index=True, return_inverse=True)
        couplings, shares = self.labels[:, :-1], np.empty(len(seeds))
        for start in range(0, len(seeds), _ROWS_PER_CALL):
            some = slice(start, start + _ROWS_PER_CALL)
            fields = sum_rows(codes[first[some]], self.exact.table) + self.exact.hidden - couplings.sum(0)
            problem = qsampling.Problem(couplings, np.hstack([np.tile(self.labels[:, -1], (len(fields), 1)), fields]))
            if sampler:
                reads = sampler.sample(problem, n_reads, seed=seeds[some])
            else:
                undecided = np.full((len(fields), 1, problem.n_units), 0.5, np.float32)
                reads = qsampling.gibbs_sweeps(problem, undecided, k, seed=seeds[some])
            shares[some] = reads[..., :LABEL_BITS].mean((1, 2), dtype=np.float64)
        return 0.5 - shares[inverse]

    def stored(self) -> dict[str, np.ndarray]:
        return self.exact.stored("exact") | {"labels": self.labels}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], n_codes: int) -> Self:
        exact = Machine.restore(arrays, "exact", n_codes)
        return cls(exact, checked(arrays, "labels", (LABEL_BITS, len(exact.hidden) + 1)))
