"""Random machines, and their distribution by brute force over every state."""

import itertools

import numpy as np
from qblue.qsampling import Problem
from scipy.special import logsumexp


def random_problem(n_left, n_right, *, scale=0.3, batch=2, seed=0):
    rng = np.random.default_rng(seed)
    return Problem(rng.normal(0, scale, (n_left, n_right)), rng.normal(0, 1, (batch, n_left + n_right)))


def brute_force(problem):
    """Every state (states, n_units), their probabilities (batch, states), and log Z (batch,)."""
    states = np.array(list(itertools.product([0.0, 1.0], repeat=problem.n_units)))
    left, right = states[:, : problem.n_left], states[:, problem.n_left :]
    logs = problem.biases @ states.T + np.einsum("si,ij,sj->s", left, problem.couplings, right)
    log_partition = logsumexp(logs, axis=1)
    return states, np.exp(logs - log_partition[:, None]), log_partition


def correlations_of(problem, reads):
    return reads[..., : problem.n_left].mT @ reads[..., problem.n_left :] / reads.shape[1]
