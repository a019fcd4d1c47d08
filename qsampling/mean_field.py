"""The mean-field approximation: the control that shows what sampling adds."""

import numpy as np

from .problem import Floats, Problem, sigmoid
from .sampler import Sampler, Seeds, require_count


class MeanFieldSampler(Sampler):
    """Returns one row of probabilities in place of reads, and ignores the seed.

    It treats the units as independent, so it is exact without couplings and follows a single mode under strong ones.

    Args:
        iterations: Updates of each side, from a half. Each one can only lower the variational free energy.
    """

    name = "mean-field"

    def __init__(self, iterations: int = 10) -> None:
        self.iterations = require_count("iterations", iterations)

    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats:
        # A product per row, not one for the batch, so that rounding does not depend on the batch's size.
        left_biases, right_biases = problem.biases[:, None, : problem.n_left], problem.biases[:, None, problem.n_left :]
        left, right = np.full_like(left_biases, 0.5), right_biases
        for _ in range(self.iterations):
            right = sigmoid(left @ problem.couplings + right_biases)
            left = sigmoid(right @ problem.couplings.T + left_biases)
        return np.concatenate([left, right], axis=2)
