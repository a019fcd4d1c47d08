"""The verdict of the `paper` preset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ... import qsampling
from .kernels import Codes, Floats, sum_rows
from .machine import Machine, checked

LABEL_BITS = 3
_ROWS_PER_CALL = 4096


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
