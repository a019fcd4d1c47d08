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
from .lanes import (
    LANES,
    at_most,
    bits_below,
    load,
    load_first,
    prefetch,
    signed_floats,
    store,
    store_first,
    unpack_bits,
)
from .problem import Floats
from .sampler import Seeds

Words = NDArray[np.uint32]

TILE = 128
_NIBBLES = LANES // 4
_TABLE = _NIBBLES * 16 * LANES
_CACHE_LINE = 16  # in floats

# A minimax fit of tanh(x / 2) by x * P(x^2) / Q(x^2) for |x| <= 14. Beyond that x^2 is capped, and the ratio passes 1.
_SQUARE_LIMIT = 14.0**2
_FIT_P = (0.49999784848180945, 0.015378079244539641, 7.116372668605533e-05, 3.0712475836572904e-08)
_FIT_Q = (1.0, 0.11408578728385298, 0.0013170841747230063, 2.224657199323366e-06)
# Scaled so that Q's last coefficient is 1, and the ratio has the range of a signed word.
_P = tuple(coefficient / _FIT_Q[3] * 2**31 for coefficient in _FIT_P)
_Q = tuple(coefficient / _FIT_Q[3] for coefficient in _FIT_Q)

# Helpers allocate nothing, so they can do without reference counting, which would cost more than their work.
_NO_COUNTING: dict[str, Any] = {"_nrt": False}
_helper = njit(forceinline=True, **_NO_COUNTING)
_split = _helper(noise.split)


@_helper
def _words(n_units: int) -> int:
    return max(1, (n_units + LANES - 1) // LANES)


@_helper
def _zeros() -> Any:
    return unpack_bits(np.uint32(0))


@_helper
def _random_words(salts: Any, key: Any) -> Any:
    """Uniform in [-2^31, 2^31), as floats."""
    words = salts * (key | np.uint64(1)) + (key >> np.uint64(32))
    return signed_floats((words ^ (words >> 16)) * noise.WORD_MULTIPLIER)


@_helper
def _fire(fields: Any, random_words: Any) -> Any:
    """Bits that are 1 with probability sigmoid(field): those where a uniform in [-1, 1) is below tanh(field / 2)."""
    square = at_most(fields * fields, _SQUARE_LIMIT)
    numerator = fields * (((square * _P[3] + _P[2]) * square + _P[1]) * square + _P[0])
    denominator = ((square + _Q[2]) * square + _Q[1]) * square + _Q[0]
    return bits_below(random_words * denominator, numerator)


@_helper
def _add_rows(fields: Any, tables: Floats, table: int, word: Any) -> Any:
    for nibble in range(_NIBBLES):
        fields = fields + load(tables, table * _TABLE + (nibble * 16 + ((np.int64(word) >> 4 * nibble) & 15)) * LANES)
    return fields


@njit
def _aligned(size: int) -> Floats:
    """Uninitialised floats that start on a cache line."""
    buffer = np.empty(size + _CACHE_LINE, np.float32)
    skip = -np.int64(buffer.ctypes.data) // 4 % _CACHE_LINE
    return buffer[skip : skip + size]


@_helper
def _fill_tables(tables: Floats, weights: Floats) -> None:
    """Lays out sums of rows of `weights` (n_in, n_out) as (word out, word in, nibble, 16, LANES), padded with 0."""
    n_in, n_out = weights.shape
    at = 0
    for first_out in range(0, _words(n_out) * LANES, LANES):
        for first_in in range(0, _words(n_in) * LANES, 4):
            store(tables, at, _zeros())
            for bit in range(4):
                alone = at + (LANES << bit)
                store(tables, alone, _zeros())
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


@njit(**_NO_COUNTING)
def _draw_side(
    target: Words,
    source: Words,
    tables: Floats,
    biases: Floats,
    slots: Words,
    keys: Seeds,
    salts: Words,
    fields: Floats,
    betas: Floats | None,
    first_beta: int,
) -> None:
    """Draws `target` (words, TILE) given `source`, for one chain per key.

    `biases` is (words, TILE, LANES), flat, and `slots` holds each chain's place on its middle axis. `betas`, if
    there are any, has one row for each such place from the flat index `first_beta` on; that also picks the column.
    """
    last = len(source) - 1
    for word in range(len(target)):
        table, word_biases = word * len(source), biases[word * TILE * LANES :]
        for word_in in range(last - 1):
            for chain in range(len(keys)):
                for line in range(3):  # the next table arrives meanwhile, even from main memory
                    prefetch(tables, (table + word_in + 1) * _TABLE + (3 * chain + line) * _CACHE_LINE)
                so_far = load(fields, chain * LANES) if word_in else load(word_biases, slots[chain] * LANES)
                store(fields, chain * LANES, _add_rows(so_far, tables, table + word_in, source[word_in, chain]))
        # The last two words are added in the loop that draws, so that their loads overlap its arithmetic.
        word_salts = load(salts, word * LANES)
        for chain in range(len(keys)):
            so_far = load(fields, chain * LANES) if last > 1 else load(word_biases, slots[chain] * LANES)
            total = _add_rows(so_far, tables, table + last, source[last, chain])
            if last:
                total = total + _add_rows(_zeros(), tables, table + last - 1, source[last - 1, chain])
            if betas is not None:  # numba compiles this away without them
                total = total * betas.flat[first_beta + slots[chain] * betas.shape[1]]
            target[word, chain] = _fire(total, _random_words(word_salts, keys[chain]))


@_helper
def _span(word: int, n_left: int, n_units: int) -> tuple[int, int]:
    """The first unit of a word, and how many units its side has from there on."""
    if word < _words(n_left):
        return word * LANES, n_left - word * LANES
    unit = n_left + (word - _words(n_left)) * LANES
    return unit, n_units - unit


@njit(cache=True, nogil=True)
def run_chains(
    reads: Floats,
    first: int,
    stop: int,
    tables: Floats,
    biases: Floats,
    n_left: int,
    start: Floats,
    sweeps: int,
    seeds: Seeds,
    salts: Words,
    betas: Floats | None,
) -> None:
    """Runs a range of chains, counted through the whole batch.

    Args:
        reads: Where the final states go, shape (batch, chains, n_units).
        first: The first chain to run.
        stop: One past the last.
        tables: From `build_tables`.
        biases: Shape (batch, n_units).
        n_left: Units on the left side.
        start: Shaped like `reads`: the probability that each left unit starts at 1. If empty, that is a half.
        sweeps: At least 1.
        seeds: Shape (batch,).
        salts: From `noise.unit_salts`, at least `LANES` more than either side has units.
        betas: Inverse temperatures, shape (batch, sweeps); None for 1 throughout.
    """
    _, n_chains, n_units = reads.shape
    n_words = _words(n_left) + _words(n_units - n_left)
    state = np.empty((n_words, TILE), np.uint32)
    left, right = state[: _words(n_left)], state[_words(n_left) :]
    tile_biases, fields = _aligned(n_words * TILE * LANES), _aligned(TILE * LANES)
    slots, chain_keys, step_keys = np.empty(TILE, np.uint32), np.empty(TILE, np.uint64), np.empty(TILE, np.uint64)
    right_biases, left_tables = tile_biases[len(left) * TILE * LANES :], tables[len(tables) // 2 :]

    for tile in range(first, stop, TILE):
        size = min(TILE, stop - tile)
        keys, first_row = step_keys[:size], tile // n_chains
        for row in range(first_row, (tile + size - 1) // n_chains + 1):
            for word in range(n_words):
                unit, count = _span(word, n_left, n_units)
                store(
                    tile_biases,
                    (word * TILE + row - first_row) * LANES,
                    load_first(biases, row * n_units + unit, count),
                )
            row_key, row_start = _split(seeds[row], np.uint64(0)), row * n_chains - tile
            for chain in range(max(row_start, 0), min(row_start + n_chains, size)):
                slots[chain], chain_keys[chain] = row - first_row, _split(row_key, np.uint64(chain - row_start))

        for chain in range(size):
            key = _split(chain_keys[chain], np.uint64(0))
            for word in range(len(left)):
                unit, count = _span(word, n_left, n_units)
                chances = load_first(start, (tile + chain) * n_units + unit, count) if start.size else _zeros() + 0.5
                limits = chances * (noise.CERTAINTY * 2.0**32) + -(2.0**31)
                left[word, chain] = bits_below(_random_words(load(salts, unit), key), limits)

        for step in range(1, 2 * sweeps + 1):
            for chain in range(size):
                keys[chain] = _split(chain_keys[chain], np.uint64(step))
            first_beta = first_row * sweeps + (step - 1) // 2
            if step % 2:
                _draw_side(right, left, tables, right_biases, slots, keys, salts, fields, betas, first_beta)
            else:
                _draw_side(left, right, left_tables, tile_biases, slots, keys, salts, fields, betas, first_beta)

        for chain in range(size):
            for word in range(n_words):
                unit, count = _span(word, n_left, n_units)
                store_first(reads, (tile + chain) * n_units + unit, count, unpack_bits(state[word, chain]))
