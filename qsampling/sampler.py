"""The interface that every sampler implements."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import SamplerError
from .problem import Floats, Problem

Seeds = NDArray[np.uint64]


class Sampler(ABC):
    """Draws reads for a batch of Boltzmann machines. Randomness comes from the caller."""

    name: str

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
        if n_reads < 1:
            raise SamplerError(f"The number of reads must be at least 1, not {n_reads}.")
        return self._sample(problem, n_reads, row_seeds(seed, problem.batch_size))

    @abstractmethod
    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats: ...

    def statistics(self) -> dict[str, float]:
        """Figures for TensorBoard and `run.json`, such as `qpu_seconds`, since this sampler was made."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Releases connections and threads, if there are any."""


def row_seeds(seed: ArrayLike, batch_size: int) -> Seeds:
    """One seed per row, shape (batch,), from one integer or from one per row."""
    seeds = np.asarray(seed, dtype=np.uint64)
    if seeds.ndim == 0:
        return np.random.SeedSequence(int(seeds)).generate_state(batch_size, np.uint64)
    if seeds.shape != (batch_size,):
        raise SamplerError(f"Expected one seed, or one for each of {batch_size} rows, not shape {seeds.shape}.")
    return seeds
