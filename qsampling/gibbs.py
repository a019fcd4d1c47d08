"""Block Gibbs sampling."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from .errors import SamplerError
from .gibbs_kernel import build_tables, run_chains
from .lanes import LANES
from .noise import unit_salts
from .problem import Floats, Problem, as_floats, check_states
from .sampler import Sampler, Seeds, require_count, row_seeds
from .schedule import Schedule
from .threads import share_out

_RANDOM_START = np.empty((0, 0, 0), np.float32)
# A rollout samples the same couplings thousands of times: one matrix for each of its two heads.
_recent_tables: deque[tuple[object, Floats]] = deque(maxlen=2)


def gibbs_sweeps(problem: Problem, start: ArrayLike, sweeps: int, *, seed: ArrayLike) -> Floats:
    """Advances chains. A sweep draws the right side given the left, then the left given the right.

    Args:
        problem: The machines.
        start: Shape (batch, chains, n_units). Only the left side matters. A value between 0 and 1 is the probability
            of starting at 1.
        sweeps: How many sweeps to make.
        seed: As for `Sampler.sample`. Carrying chains on takes a new seed.

    Returns:
        New states, shaped like `start`.
    """
    states = as_floats(start)
    check_states(states.shape, problem.biases.shape)
    sweeps, seeds = require_count("sweeps", sweeps, least=0), row_seeds(seed, problem.batch_size)
    return _run(problem, states.shape[1], states, Schedule(sweeps), seeds) if sweeps else states.copy()


class GibbsSampler(Sampler):
    """Runs one independent chain per read, from a random state.

    Args:
        sweeps: Sweeps per chain.
        device: `cpu`, or a torch device such as `cuda`.
        anneal: The inverse temperature rises evenly to 1 over the sweeps.
        scale_to: Rescales each machine until its largest field or coupling between spins is this large, as an
            uncalibrated annealer's auto-scaling does. The reads are then no longer the given machine's.
    """

    name = "gibbs"

    def __init__(
        self, sweeps: int = 20, device: str = "cpu", anneal: bool = False, scale_to: float | None = None
    ) -> None:
        if not isinstance(anneal, bool):
            raise SamplerError(f"anneal is true or false, not {anneal!r:.60}.")
        if scale_to is not None and not (type(scale_to) in (int, float) and 0 < scale_to <= 1e6):
            raise SamplerError(f"scale_to is a number above 0 and up to a million, not {scale_to!r:.60}.")
        self.sweeps = require_count("sweeps", sweeps)
        self.schedule = Schedule(self.sweeps, anneal, scale_to)
        self.device = device
        if device != "cpu":
            from .gibbs_torch import require_device

            require_device(device)

    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats:
        assert self.schedule
        if self.device == "cpu":
            return _run(problem, n_reads, _RANDOM_START, self.schedule, seeds)
        from .gibbs_torch import sample_on_device

        return sample_on_device(problem, n_reads, self.schedule, seeds, self.device)


def _tables(couplings: Floats) -> Floats:
    values = couplings.shape, couplings.tobytes()
    for known_values, tables in tuple(_recent_tables):  # a copy, since another thread may append
        if known_values == values:
            return tables
    tables = build_tables(couplings)
    _recent_tables.append((values, tables))
    return tables


def _run(problem: Problem, n_chains: int, start: Floats, schedule: Schedule, seeds: Seeds) -> Floats:
    reads = np.empty((problem.batch_size, n_chains, problem.n_units), np.float32)
    tables, salts = _tables(problem.couplings), unit_salts(problem.n_units + LANES)
    sweeps, betas = schedule.sweeps, schedule.betas(problem.couplings, problem.biases, np)
    betas = betas if betas is None else as_floats(betas)

    def work(first: int, stop: int) -> None:
        run_chains(reads, first, stop, tables, problem.biases, problem.n_left, start, sweeps, seeds, salts, betas)

    share_out(work, problem.batch_size * n_chains, sweeps * (problem.couplings.size // 2 + 16 * problem.n_units))
    return reads
