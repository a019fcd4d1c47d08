"""Block Gibbs sampling."""

import numpy as np
from numpy.typing import ArrayLike

from .errors import SamplerError
from .gibbs_kernel import build_tables, run_chains
from .lanes import LANES
from .noise import unit_salts
from .problem import Floats, Problem
from .sampler import Sampler, Seeds, require_count, row_seeds
from .threads import share_out

_RANDOM_START = np.empty((0, 0, 0), np.float32)


def gibbs_sweeps(problem: Problem, start: ArrayLike, sweeps: int, *, seed: ArrayLike) -> Floats:
    """Advances chains. A sweep draws the right side given the left, then the left given the right.

    Args:
        problem: The machines.
        start: Shape (batch, chains, n_units). Only the left side matters. A value between 0 and 1 is the probability
            of starting at 1.
        sweeps: How many sweeps to make, all at the machines' own temperature.
        seed: As for `Sampler.sample`. Carrying chains on takes a new seed.

    Returns:
        New states, shaped like `start`.
    """
    states = np.ascontiguousarray(start, dtype=np.float32)
    check_start(states.shape, problem.batch_size, problem.n_units)
    betas = np.ones(require_count("sweeps", sweeps, least=0), np.float32)
    seeds = row_seeds(seed, problem.batch_size)
    return _run(problem, states.shape[1], states, betas, seeds) if sweeps else states.copy()


class GibbsSampler(Sampler):
    """Runs one independent chain per read, from a random state.

    Args:
        sweeps: Sweeps per chain.
        device: `cpu`, or a torch device such as `cuda`.
    """

    name = "gibbs"

    def __init__(self, sweeps: int = 20, device: str = "cpu") -> None:
        self.betas = np.ones(require_count("sweeps", sweeps), np.float32)
        self.sweeps = sweeps
        self.device = device

    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats:
        return _run(problem, n_reads, _RANDOM_START, self.betas, seeds)


def check_start(shape: tuple[int, ...], batch_size: int, n_units: int) -> None:
    if len(shape) != 3 or (shape[0], shape[2]) != (batch_size, n_units):
        raise SamplerError(f"Chains must start from shape ({batch_size}, chains, {n_units}), not {shape}.")


def _run(problem: Problem, n_chains: int, start: Floats, betas: Floats, seeds: Seeds) -> Floats:
    reads = np.empty((problem.batch_size, n_chains, problem.n_units), np.float32)
    tables, salts = build_tables(problem.couplings), unit_salts(problem.n_units + LANES)

    def work(first: int, stop: int) -> None:
        run_chains(reads, first, stop, tables, problem.biases, problem.n_left, start, betas, seeds, salts)

    share_out(work, problem.batch_size * n_chains, len(betas) * (problem.couplings.size // 2 + 16 * problem.n_units))
    return reads
