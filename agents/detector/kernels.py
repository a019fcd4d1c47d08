"""Compiled loops over flows. A flow is one code per feature, so a matrix product is a sum of a few table rows.

Nothing here checks bounds: `Encoding` makes only codes below its `n_codes`, and `Machine` checks its tables.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .adam import adam_step

Floats = NDArray[np.float32]
Codes = NDArray[np.int32]

MAX_FIELD = 40.0  # a unit is saturated long before this, and exp of twice this still fits a float32
_SKIP_BELOW = 1e-3  # a row whose label is predicted this closely adds no gradient

_ONE = np.float32(1)
_TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
_fast = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_adam_step = njit(inline="always")(adam_step)


@njit(cache=True, nogil=True)
def bin_numbers(values: NDArray[np.float64], edges: NDArray[np.float64], first: int, codes: Codes) -> None:
    """Sets `codes` to `first` plus the number of edges at or below each value. NaN is below every edge."""
    for start in range(0, len(values), 1024):
        some_values, some_codes = values[start : start + 1024], codes[start : start + 1024]
        for row in range(len(some_values)):
            some_codes[row] = first
        for edge in edges:
            for row in range(len(some_values)):
                some_codes[row] += some_values[row] >= edge


@_fast
def count_codes(codes: Codes, n_codes: int) -> NDArray[np.int64]:
    """`np.bincount`, without its copy in 64 bits."""
    counts = np.zeros(n_codes, np.int64)
    for code in codes.ravel():
        counts[code] += 1
    return counts


@_fast
def _exp(x: np.float32) -> np.float32:
    """A polynomial, since libm's would stop the loop around it from being vectorised."""
    x = min(max(x, np.float32(-MAX_FIELD)), np.float32(MAX_FIELD)) * np.float32(1 / 64)
    y = np.float32(0)
    for coefficient in _TAYLOR:
        y = y * x + coefficient
    for _ in range(6):
        y *= y
    return y


@njit(inline="always")
def _add_rows(fields: Floats, table: Floats, codes: Codes, row: int) -> None:
    """Four table rows at a time, which saves most of the loads and stores of `fields`."""
    n_features = codes.shape[1]
    for i in range(0, n_features - 3, 4):
        a, b = np.uint32(codes[row, i]), np.uint32(codes[row, i + 1])  # unsigned, so that no index is wrapped round
        c, d = np.uint32(codes[row, i + 2]), np.uint32(codes[row, i + 3])
        for j in range(len(fields)):
            fields[j] += (table[a, j] + table[b, j]) + (table[c, j] + table[d, j])
    for i in range(n_features - n_features % 4, n_features):
        a = codes[row, i]
        for j in range(len(fields)):
            fields[j] += table[a, j]


@njit(inline="always")
def _log_product(factors: Floats) -> float:
    total, product = 0.0, 1.0
    for j in range(len(factors)):
        product *= factors[j]
        if j % 16 == 15 and not 1e-20 < product < 1e20:  # sixteen more could overflow
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@_fast
def sum_rows(codes: Codes, table: Floats) -> Floats:
    """For each flow, the sum of its codes' rows of `table`: shape (rows, table columns)."""
    sums = np.zeros((len(codes), table.shape[1]), np.float32)
    for row in range(len(codes)):
        _add_rows(sums[row], table, codes, row)
    return sums


@_fast
def label_log_odds(codes: Codes, table: Floats, hidden: Floats, gains: Floats, ends: Codes) -> NDArray[np.float64]:
    """The hidden units' part of the formula in `Machine`, shape (machines, rows).

    The machines stand side by side, machine m from unit `ends[m]` to `ends[m + 1]`, since wide rows add up faster.
    """
    log_odds, fields = np.empty((len(ends) - 1, len(codes))), np.empty_like(hidden)
    for row in range(len(codes)):
        for j in range(len(fields)):
            fields[j] = hidden[j]
        _add_rows(fields, table, codes, row)
        for j in range(len(fields)):
            odds = _exp(fields[j])
            fields[j] = (_ONE + odds * gains[j]) / (_ONE + odds)
        for machine in range(len(ends) - 1):
            log_odds[machine, row] = _log_product(fields[ends[machine] : ends[machine + 1]])
    return log_odds


@_fast
def sum_entries(codes: Codes, entries: Floats) -> NDArray[np.float64]:
    """For each flow, the sum of its codes' entries: shape (rows,)."""
    sums = np.empty(len(codes))
    for row in range(len(codes)):
        total = 0.0
        for i in range(codes.shape[1]):
            total += entries[np.uint32(codes[row, i])]
        sums[row] = total
    return sums


@_fast
def descend(
    codes: Codes, continues: NDArray[np.bool_], means: Floats, state: Floats, rates: Floats, decay: float
) -> None:
    """Adam steps on the exact gradient of -log p(label | flow).

    Args:
        codes: Shape (rows, features): every step's flows with label 0, and then as many with label 1.
        continues: Shape (n_codes,): `Encoding.continues`.
        means: Shape (n_codes,): the mean of each visible unit, which is subtracted from it.
        state: Shape (3, n_codes + 3, hidden), updated in place: the parameters and Adam's two moments. After the
            couplings come a row of hidden biases, a row of label couplings, and the label's bias in column 0.
        rates: Shape (steps,).
        decay: A step shrinks the couplings by this times its rate.
    """
    n, n_hidden, n_rows = len(means), state.shape[2], len(codes) // (2 * len(rates))
    weights = state[0]
    table, gradient = np.zeros(weights.shape, np.float32), np.zeros(weights.shape, np.float32)
    scratch = np.zeros((4, n_hidden), np.float32)
    fields, gains, ratios, shifts = scratch[0], scratch[1], scratch[2], scratch[3]
    for step in range(len(rates)):
        for j in range(n_hidden):
            table[n, j], gains[j] = weights[n, j], _exp(weights[n + 1, j])
        for i in range(n):
            below, mean, carry = max(i - 1, 0), means[i], np.float32(continues[i])
            for j in range(n_hidden):
                fields[j] = weights[i, j] + carry * table[below, j]
            for j in range(n_hidden):
                table[i, j] = fields[j]
            for j in range(n_hidden):
                table[n, j] -= mean * weights[i, j]

        for label in range(2):
            first_row = (label * len(rates) + step) * n_rows
            for row in range(first_row, first_row + n_rows):
                for j in range(n_hidden):
                    fields[j] = table[n, j]
                _add_rows(fields, table, codes, row)
                for j in range(n_hidden):
                    odds = _exp(fields[j])
                    off_if_0, off_if_1 = _ONE / (_ONE + odds), _ONE / (_ONE + odds * gains[j])
                    ratios[j], shifts[j], fields[j] = off_if_0 / off_if_1, off_if_0 - off_if_1, _ONE - off_if_1
                error = _ONE / (_ONE + _exp(np.float32(-_log_product(ratios) - weights[n + 2, 0]))) - np.float32(label)
                if abs(error) < _SKIP_BELOW:
                    continue
                gradient[n + 2, 0] += error
                for j in range(n_hidden):
                    gradient[n + 1, j] += error * fields[j]
                for j in range(n_hidden):
                    gradient[n, j] += error * shifts[j]
                for feature in range(codes.shape[1]):
                    i = codes[row, feature]
                    for j in range(n_hidden):
                        gradient[i, j] += error * shifts[j]

        for j in range(n_hidden):
            fields[j], shifts[j] = 0, gradient[n, j]
        for i in range(n - 1, -1, -1):
            mean, carry = means[i], np.float32(continues[i])
            for j in range(n_hidden):
                total = gradient[i, j] + fields[j]
                gradient[i, j], fields[j] = total - mean * shifts[j], carry * total
        couplings, shrink = weights[:n].reshape(-1), np.float32(1 - decay * rates[step])
        for i in range(len(couplings)):
            couplings[i] *= shrink
        adam(state, gradient, rates[step])


@_fast
def adam(state: Floats, gradient: Floats, rate: np.float32) -> None:
    """One step, in place, on the stacked parameters and their two moments. It clears `gradient`."""
    weights, first, second, flat = (
        state[0].reshape(-1),
        state[1].reshape(-1),
        state[2].reshape(-1),
        gradient.reshape(-1),
    )
    for i in range(len(flat)):
        weights[i], first[i], second[i] = _adam_step(weights[i], first[i], second[i], flat[i], rate)
        flat[i] = 0
