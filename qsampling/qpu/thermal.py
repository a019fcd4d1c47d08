"""The emulator's compiled sampler.

Flipping one qubit at a time almost never turns a strong chain over. So each step draws a whole chain, breaks included,
exactly from its distribution given the other qubits: odds pass from the leaves of its tree to the root, and spins are
drawn on the way back. Inner loops run across reads, which vectorises them.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..problem import Floats

Indices = NDArray[np.uint32]

_ONE = np.float32(1)
_MOST_ODDS = np.float32(1e18)  # keeps every product within float32
_helper = njit(inline="always", fastmath=True, error_model="numpy")


@_helper
def _exp(x: np.float32) -> np.float32:
    """exp(x) for |x| up to 41, and capped beyond: a series for x / 64, squared six times."""
    x = min(max(x, np.float32(-41)), np.float32(41)) * np.float32(1 / 64)
    y = _ONE + x * (_ONE + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * np.float32(1 / 24))))
    for _ in range(6):
        y *= y
    return y


@_helper
def _uniform(counter: np.uint32) -> np.float32:
    """A number in (0, 1) from a hash of `counter`."""
    word = np.uint32(np.uint32(counter ^ (counter >> np.uint32(16))) * np.uint32(0x21F0AAAD))
    word = np.uint32(np.uint32(word ^ (word >> np.uint32(15))) * np.uint32(0x735A2D97))
    return (np.float32(np.int32(word >> np.uint32(9))) + np.float32(0.5)) * np.float32(2.0**-23)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def draw_chains(
    starts: Indices,
    parents: Indices,
    break_odds: Floats,
    biases: Floats,
    neighbours: Indices,
    couplings: Floats,
    n_links: Indices,
    betas: Floats,
    keys: Indices,
    n_reads: int,
) -> Floats:
    """Spins (n_qubits, n_reads) after one sweep over the chains at each of `betas`.

    Args:
        starts: Each chain's first qubit, then the number of qubits.
        parents: Each qubit's parent. A chain's first qubit names itself.
        break_odds: The odds that a qubit differs from its parent when nothing else acts on it; 1 for a first qubit.
        biases: Each qubit's log-odds of +1 when alone.
        neighbours: The qubits of other chains that each is linked to, shape (n_qubits, a multiple of 4).
        couplings: The log-odds that each neighbour adds when it is +1, padded with zeros.
        n_links: How many neighbours each qubit has.
        betas: Scales biases and links, though not chains, in each sweep.
        keys: Random words, shape (sweeps, n_qubits).
        n_reads: Independent runs.
    """
    spins = np.zeros((len(biases), n_reads), np.float32)
    longest = 0
    for chain in range(len(starts) - 1):
        longest = max(longest, np.int64(starts[chain + 1] - starts[chain]))
    odds = np.empty((longest, n_reads), np.float32)
    flat = odds.reshape(-1)
    for sweep in range(len(betas)):
        beta = betas[sweep]
        for chain in range(len(starts) - 1):
            first, stop = np.uintp(starts[chain]), np.uintp(starts[chain + 1])
            for qubit in range(first, stop):
                at, bias = qubit - first, biases[qubit]
                for read in range(n_reads):
                    odds[at, read] = bias
                for link in range(0, n_links[qubit], 4):
                    a, b = neighbours[qubit, link], neighbours[qubit, link + 1]
                    c, d = neighbours[qubit, link + 2], neighbours[qubit, link + 3]
                    ja, jb = couplings[qubit, link], couplings[qubit, link + 1]
                    jc, jd = couplings[qubit, link + 2], couplings[qubit, link + 3]
                    for read in range(n_reads):
                        odds[at, read] += (
                            ja * spins[a, read] + jb * spins[b, read] + jc * spins[c, read] + jd * spins[d, read]
                        )
            for item in range(np.int64(stop - first) * n_reads):
                flat[item] = _exp(beta * flat[item])
            for step in range(1, np.int64(stop - first)):
                qubit = stop - np.uintp(step)
                at, above, loose = qubit - first, parents[qubit] - first, break_odds[qubit]
                for read in range(n_reads):
                    joint = odds[above, read] * (odds[at, read] + loose) / (odds[at, read] * loose + _ONE)
                    odds[above, read] = min(max(joint, _ONE / _MOST_ODDS), _MOST_ODDS)
            for qubit in range(first, stop):
                at, parent, loose, key = qubit - first, parents[qubit], break_odds[qubit], keys[sweep, qubit]
                tight = _ONE / loose
                for read in range(n_reads):
                    odds[at, read] *= tight if spins[parent, read] > 0 else loose
                for read in range(n_reads):
                    uniform = _uniform(np.uint32(key + np.uint32(np.uint32(read) * np.uint32(0x9E3779B9))))
                    spins[qubit, read] = _ONE if uniform < odds[at, read] * (_ONE - uniform) else -_ONE
    return spins
