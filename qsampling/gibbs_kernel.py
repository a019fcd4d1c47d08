"""The compiled block Gibbs sampler.

A chain's state is packed into words of 32 units. Each four bits of a word choose one of 16 precomputed sums of
coupling rows, so a field costs a quarter of the additions of a matrix product, and no multiplication. The sums that
lead from one word to another fill a 16 KiB table, which stays in the first-level cache while a tile of chains
passes through it.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from . import noise
from .lanes import LANES, at_most, bits_below, load, signed_floats, store, unpack_bits
from .problem import Floats
from .sampler import Seeds

Words = NDArray[np.uint32]

TILE = 128
_NIBBLES = LANES // 4
_TABLE = _NIBBLES * 16 * LANES

# A minimax fit of tanh(x / 2) by x * P(x^2) / Q(x^2) for |x| <= 14. Beyond that x^2 is capped, and the ratio passes 1.
SQUARE_LIMIT = 14.0**2
P = (0.49999784848180945, 0.015378079244539641, 7.116372668605533e-05, 3.0712475836572904e-08)
Q = (1.0, 0.11408578728385298, 0.0013170841747230063, 2.224657199323366e-06)
_Q_PER_WORD = tuple(coefficient / 2**31 for coefficient in Q)

# Helpers allocate nothing, so they can do without reference counting, which would cost more than their work.
_helper = njit(_nrt=False, forceinline=True)
_split = _helper(noise.split)


@_helper
def _words(n_units: int) -> int:
    return (n_units + LANES - 1) // LANES


@_helper
def _random_words(salts: Any, key: Any) -> Any:
    """Uniform in [-2^31, 2^31), as floats."""
    words = salts * (key | np.uint64(1)) + (key >> np.uint64(32))
    return signed_floats((words ^ (words >> 16)) * noise.WORD_MULTIPLIER)


@_helper
def _fire(fields: Any, random_words: Any) -> Any:
    """Bits that are 1 with probability sigmoid(field): those where a uniform in [-1, 1) is below tanh(field / 2)."""
    square, q = at_most(fields * fields, SQUARE_LIMIT), _Q_PER_WORD
    numerator = fields * (((square * P[3] + P[2]) * square + P[1]) * square + P[0])
    denominator = ((square * q[3] + q[2]) * square + q[1]) * square + q[0]
    return bits_below(random_words * denominator, numerator)


@_helper
def _add_rows(fields: Any, tables: Floats, table: int, word: Any) -> Any:
    for nibble in range(_NIBBLES):
        fields = fields + load(tables, table * _TABLE + (nibble * 16 + ((np.int64(word) >> 4 * nibble) & 15)) * LANES)
    return fields


@njit
def _aligned(size: int) -> Floats:
    """Uninitialised floats that start on a cache line."""
    buffer = np.empty(size + 16, np.float32)
    skip = -np.int64(buffer.ctypes.data) % 64 // 4
    return buffer[skip : skip + size]


@_helper
def _fill_tables(tables: Floats, weights: Floats) -> None:
    """Lays out sums of rows of `weights` (n_in, n_out) as (word out, word in, nibble, 16, LANES), padded with 0."""
    n_in, n_out = weights.shape
    at = 0
    for first_out in range(0, n_out, LANES):
        for first_in in range(0, _words(n_in) * LANES, 4):
            store(tables, at, unpack_bits(np.uint32(0)))
            for bit in range(4):
                alone = at + (LANES << bit)
                store(tables, alone, unpack_bits(np.uint32(0)))
                if first_in + bit < n_in:
                    for lane in range(min(LANES, n_out - first_out)):
                        tables[np.uintp(alone + lane)] = weights[first_in + bit, np.uintp(first_out + lane)]
                row = load(tables, alone)
                for lower in range(LANES, LANES << bit, LANES):
                    store(tables, alone + lower, load(tables, at + lower) + row)
            at += 16 * LANES


@njit(cache=True, nogil=True)
def build_tables(couplings: Floats) -> Floats:
    """The tables that lead to the right side, then those that lead to the left."""
    half = _words(couplings.shape[0]) * _words(couplings.shape[1]) * _TABLE
    tables = _aligned(2 * half)
    _fill_tables(tables[:half], couplings)
    _fill_tables(tables[half:], couplings.T)
    return tables


@njit(_nrt=False)
def _draw_side(
    target: Words, source: Words, tables: Floats, biases: Floats, beta: float, keys: Seeds, salts: Words, fields: Floats
) -> None:
    """Draws `target` (words, TILE) given `source`, for one chain per key. `biases` is (words, TILE, LANES), flat."""
    for word in range(len(target)):
        so_far = biases[word * TILE * LANES :]
        for word_in in range(len(source)):
            table = word * len(source) + word_in
            for chain in range(len(keys)):
                store(
                    fields, chain * LANES, _add_rows(load(so_far, chain * LANES), tables, table, source[word_in, chain])
                )
            so_far = fields
        word_salts = load(salts, word * LANES)
        for chain in range(len(keys)):
            target[word, chain] = _fire(load(so_far, chain * LANES) * beta, _random_words(word_salts, keys[chain]))


@_helper
def _copy(target: Floats, target_at: int, source: Floats, source_at: int, count: int) -> None:
    for index in range(count):
        target[np.uintp(target_at + index)] = source[np.uintp(source_at + index)]


@njit(cache=True, nogil=True)
def run_chains(
    reads: Floats,
    first: int,
    stop: int,
    tables: Floats,
    biases: Floats,
    n_left: int,
    start: Floats,
    betas: Floats,
    seeds: Seeds,
    salts: Words,
) -> None:
    """Runs chains `first` to `stop`, counted through the whole batch, for one sweep per inverse temperature.

    Args:
        reads: Where the final states go, shape (batch, chains, n_units).
        first: The first chain to run.
        stop: One past the last.
        tables: From `build_tables`.
        biases: Shape (batch, n_units).
        n_left: Units on the left side.
        start: Shaped like `reads`: the probability that each left unit starts at 1. If empty, that is a half.
        betas: Shape (sweeps,), not empty.
        seeds: Shape (batch,).
        salts: From `noise.unit_salts`, at least `LANES` more than either side has units.
    """
    _, n_chains, n_units = reads.shape
    left_words = _words(n_left)
    n_words = left_words + _words(n_units - n_left)
    state = np.empty((n_words, TILE), np.uint32)
    left, right = state[:left_words], state[left_words:]
    tile_biases, fields = _aligned(n_words * TILE * LANES), _aligned(TILE * LANES)
    chain_keys, step_keys = np.empty(TILE, np.uint64), np.empty(TILE, np.uint64)
    # One chain's units, with each side padded to whole words.
    padded, right_at = np.zeros(n_words * LANES, np.float32), left_words * LANES

    for tile_first in range(first, stop, TILE):
        size = min(TILE, stop - tile_first)
        keys = step_keys[:size]
        for chain in range(size):
            row, chain_in_row = divmod(tile_first + chain, n_chains)
            if chain == 0 or chain_in_row == 0:
                _copy(padded, 0, biases[row], 0, n_left)
                _copy(padded, right_at, biases[row], n_left, n_units - n_left)
            for word in range(n_words):
                store(tile_biases, (word * TILE + chain) * LANES, load(padded, word * LANES))
            chain_keys[chain] = _split(_split(seeds[row], np.uint64(0)), np.uint64(chain_in_row))

        for chain in range(size):
            if start.size:
                _copy(padded, 0, start[divmod(tile_first + chain, n_chains)], 0, n_left)
            key = _split(chain_keys[chain], np.uint64(0))
            for word in range(left_words):
                chances = load(padded, word * LANES) if start.size else unpack_bits(np.uint32(0)) + 0.5
                # Stretched by a hair, so that 1 beats even the largest word.
                left[word, chain] = bits_below(
                    _random_words(load(salts, word * LANES), key), chances * (2.0**32 + 512) + -(2.0**31)
                )

        for step in range(2 * len(betas)):
            for chain in range(size):
                keys[chain] = _split(chain_keys[chain], np.uint64(step + 1))
            if step % 2 == 0:
                _draw_side(right, left, tables, tile_biases[right_at * TILE :], betas[step // 2], keys, salts, fields)
            else:
                _draw_side(left, right, tables[len(tables) // 2 :], tile_biases, betas[step // 2], keys, salts, fields)

        for chain in range(size):
            for word in range(n_words):
                store(padded, word * LANES, unpack_bits(state[word, chain]))
            read = reads[divmod(tile_first + chain, n_chains)]
            _copy(read, 0, padded, 0, n_left)
            _copy(read, n_left, padded, right_at, n_units - n_left)
