"""Models that need chains yet can be enumerated, and how far reads are from them."""

import numpy as np
from qblue.qsampling import Problem, exact_moments

from ..machines import correlations_of


def lively_problem(n_left, n_right, *, scale=0.8, batch=1, seed=0):
    """Its units are neither frozen nor indifferent, so a wrong temperature shows."""
    rng = np.random.default_rng(seed)
    couplings = rng.normal(0, scale, (n_left, n_right))
    centring = np.append(couplings.sum(1), couplings.sum(0)) / 2
    return Problem(couplings, rng.normal(0, 1, (batch, n_left + n_right)) - centring)


def worst_error(problem, reads):
    """The largest error in any marginal or correlation."""
    exact = exact_moments(problem)
    errors = reads.mean(1) - exact.marginals, correlations_of(problem, reads) - exact.correlations
    return max(abs(error).max(initial=0) for error in errors)
