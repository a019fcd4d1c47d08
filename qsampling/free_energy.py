"""The published free-energy estimator, which treats the distinct reads as if no other state existed."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .problem import Floats, Problem, check_states


def distinct_reads(reads: Floats) -> NDArray[np.bool_]:
    """Marks the first occurrence of each state in each row.

    Args:
        reads: States of 0 and 1, shape (batch, n_reads, n_units).

    Returns:
        Shape (batch, n_reads).
    """
    return _first_occurrences(np.ascontiguousarray(np.packbits(reads > 0.5, axis=2)))


@njit(cache=True, nogil=True)
def _first_occurrences(packed: NDArray[np.uint8]) -> NDArray[np.bool_]:
    batch_size, n_reads, n_bytes = packed.shape
    first = np.ones((batch_size, n_reads), np.bool_)
    slots = np.empty(2 * n_reads, np.int64)  # a hash table of read numbers, with linear probing
    for row in range(batch_size):
        slots[:] = -1
        for read in range(n_reads):
            digest = np.uint64(0)
            for byte in range(n_bytes):
                digest = (digest + np.uint64(packed[row, read, byte])) * np.uint64(0x9E3779B97F4A7C15)
            slot = np.int64((digest >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32))
            while first[row, read] and slots[slot] >= 0:
                byte = 0
                while byte < n_bytes and packed[row, read, byte] == packed[row, slots[slot], byte]:
                    byte += 1
                first[row, read] = byte < n_bytes
                slot = (slot + 1) % len(slots)
            if first[row, read]:
                slots[slot] = read
    return first


def truncated_free_energy(problem: Problem, reads: Floats) -> Floats:
    """-logsumexp(-energy) over each row's distinct reads. It exceeds the true free energy if any state is missing.

    Args:
        problem: The machines.
        reads: Shape (batch, n_reads, n_units).

    Returns:
        Shape (batch,).
    """
    check_states(reads.shape, problem.biases.shape)
    energies = np.where(distinct_reads(reads), problem.energies(reads), np.inf)
    lowest = energies.min(axis=1)
    return lowest - np.log(np.exp(lowest[:, None] - energies).sum(axis=1))
