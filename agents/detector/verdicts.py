"""From codes to scores. A score above zero is an alert."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ... import qsampling
from .kernels import Codes, Floats, sum_rows
from .machine import Machine, checked

LABEL_BITS = 3
_DENSITY_WEIGHT = 0.25
_NOVELTY_WEIGHTS = 0.25, 1.0  # within what benign flows score, and beyond it
_UPPER_QUANTILE = 0.98
_ROWS_PER_CALL = 4096


@dataclass(frozen=True)
class FreeEnergyVerdict:
    """Adds up exact free energies, each on a scale where held-out benign flows have median -1 and 98th percentile 0.

    Attributes:
        known: Tells attacks from benign flows. None if training saw no attack.
        decoy: Tells benign flows from copies with a few features changed.
        density: A model of benign flows.
        scales: Shape (5, 2): the zero and the unit of `decoy`, `density`, their sum, `known` and the final score.
    """

    known: Machine | None
    decoy: Machine
    density: Machine
    scales: Floats

    def scores(self, codes: Codes) -> np.ndarray:
        return self._combine(codes, calibrate=False)

    def calibrate(self, benign: Codes, false_alarm_rate: float) -> None:
        """Sets the scales, so that a fresh benign flow is flagged with at most that probability if rows allow."""
        scores = np.sort(self._combine(benign, calibrate=True))
        threshold = scores[min(int(np.ceil((len(scores) + 1) * (1 - false_alarm_rate))), len(scores)) - 1]
        self.scales[4] = threshold + 1e-4 * (1 + abs(threshold)), 1  # flows that tie with it stay benign on any CPU

    def _combine(self, codes: Codes, *, calibrate: bool) -> np.ndarray:
        def scaled(index: int, values: np.ndarray) -> np.ndarray:
            if calibrate:
                median, upper = np.quantile(values, [0.5, _UPPER_QUANTILE])
                self.scales[index] = upper, upper - median if upper - median > 1e-3 else 1
            return (values - self.scales[index, 0]) / self.scales[index, 1]

        total = scaled(2, scaled(0, self.decoy.gaps(codes)) + _DENSITY_WEIGHT * scaled(1, self.density.gaps(codes)))
        if self.known:
            total = scaled(3, self.known.gaps(codes)) + total * np.where(total > 0, *_NOVELTY_WEIGHTS[::-1])
        return total if calibrate else total - self.scales[4, 0]

    def stored(self) -> dict[str, np.ndarray]:
        known = self.known.stored("known") if self.known else {}
        return known | self.decoy.stored("decoy") | self.density.stored("density") | {"scales": self.scales}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], n_codes: int) -> Self:
        known = Machine.restore(arrays, "known", n_codes) if any(name.startswith("known.") for name in arrays) else None
        scales = checked(arrays, "scales", (5, 2))
        if not (scales[:, 1] > 1e-6).all():
            raise ValueError("a scale is not positive")
        return cls(
            known, Machine.restore(arrays, "decoy", n_codes), Machine.restore(arrays, "density", n_codes), scales
        )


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
