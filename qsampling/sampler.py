"""The interface that every sampler implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import SamplerError
from .problem import Floats, Problem
from .schedule import Schedule

Seeds = NDArray[np.uint64]

MAX_COUNT = 10_000_000


class Sampler(ABC):
    """Draws reads for a batch of Boltzmann machines. Randomness comes from the caller."""

    name: str
    schedule: Schedule | None = None  # that of a Gibbs sampler, which can then run wherever the weights are

    def sample(self, problem: Problem, n_reads: int, *, seed: ArrayLike) -> Floats:
        """Draws `n_reads` states from each machine of the batch.

        Args:
            problem: The machines.
            n_reads: Reads per machine.
            seed: One integer, from which each row gets its own stream, or one integer per row, shape (batch,). Rows
                with equal seeds share their random numbers, on samplers that have any.

        Returns:
            Equally weighted reads of 0 and 1, shape (batch, n_reads, n_units). `mean-field` returns one row of
            probabilities in their place, shape (batch, 1, n_units).
        """
        return self._sample(problem, require_count("reads", n_reads), row_seeds(seed, problem.batch_size))

    def sample_together(self, problems: Sequence[Problem], n_reads: int, *, seed: ArrayLike) -> list[Floats]:
        """`sample` for each problem. On a QPU, those of one shape share their submissions and one round trip.

        `seed` is one integer, or one for each row of all the problems in turn.
        """
        ends = np.cumsum([0, *(problem.batch_size for problem in problems)])
        seeds = np.split(row_seeds(seed, int(ends[-1])), ends[1:])[:-1]
        return self._sample_together(problems, require_count("reads", n_reads), seeds)

    def capacity(self, shape: tuple[int, int]) -> int:
        """How many rows of machines with sides `shape` cost about as much as one: on a QPU, a submission's worth."""
        return 1

    @abstractmethod
    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats: ...

    def _sample_together(self, problems: Sequence[Problem], n_reads: int, seeds: Sequence[Seeds]) -> list[Floats]:
        return [self._sample(problem, n_reads, own) for problem, own in zip(problems, seeds, strict=True)]

    def statistics(self) -> dict[str, float]:
        """Figures for TensorBoard and `run.json`, such as `qpu_seconds`, since this sampler was made."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Releases connections and threads, if there are any."""


def row_seeds(seed: ArrayLike, batch_size: int) -> Seeds:
    """One seed per row, shape (batch,), from one integer or from one per row."""
    try:
        seeds = np.array(seed, dtype=np.uint64)
    except (OverflowError, TypeError, ValueError):
        raise SamplerError(f"A seed is a whole number from 0 to 2**64 - 1, not {seed!r:.60}.") from None
    if seeds.ndim == 0:
        return np.random.SeedSequence(int(seeds)).generate_state(batch_size, np.uint64).view(np.uint64)
    if seeds.shape != (batch_size,):
        raise SamplerError(f"Expected one seed, or one for each of {batch_size} rows, not shape {seeds.shape}.")
    return seeds


def require_count(what: str, count: object, *, least: int = 1) -> int:
    """`count`, if it is a whole number from `least` to `MAX_COUNT`."""
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or not least <= count <= MAX_COUNT:
        raise SamplerError(
            f"The number of {what} must be a whole number from {least} to {MAX_COUNT:,}, not {count!r:.60}."
        )
    return int(count)
