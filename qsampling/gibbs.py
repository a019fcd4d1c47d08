"""Block Gibbs sampling."""

import numpy as np
from numpy.typing import ArrayLike

from .problem import Floats, Problem
from .sampler import Sampler, Seeds, row_seeds


def gibbs_sweeps(problem: Problem, start: Floats, sweeps: int, *, seed: ArrayLike) -> Floats:
    """Advances chains (batch, chains, n_units). A sweep draws the right side given the left, then the left."""
    states, n_left = start.astype(np.float32), problem.n_left
    for state, bias, row_seed in zip(states, problem.biases, row_seeds(seed, problem.batch_size), strict=True):
        rng = np.random.default_rng(row_seed)
        left, right = state[:, :n_left], state[:, n_left:]
        for _ in range(sweeps):
            right[:] = rng.logistic(size=right.shape) < left @ problem.couplings + bias[n_left:]
            left[:] = rng.logistic(size=left.shape) < right @ problem.couplings.T + bias[:n_left]
    return states


class GibbsSampler(Sampler):
    """One independent chain per read."""

    name = "gibbs"

    def __init__(self, sweeps: int = 20) -> None:
        self.sweeps = sweeps

    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats:
        start = np.full((problem.batch_size, n_reads, problem.n_units), 0.5, np.float32)
        return gibbs_sweeps(problem, start, self.sweeps, seed=seeds)
