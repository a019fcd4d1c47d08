"""Compiled loops over flows. A flow is one code per feature, so a matrix product is a sum of a few table rows.

Nothing here checks bounds: `Encoding` makes only codes below its `n_codes`, and `Machine` checks its tables.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Codes = NDArray[np.int32]

MAX_FIELD = 40.0  # a unit is saturated long before this, and exp of twice this still fits a float32
SKIP_BELOW = 1e-3  # a row whose label is predicted this closely adds no gradient
MOMENTUM, MEMORY, EPSILON = 0.9, 0.99, 1e-3  # Adam's

_ONE = np.float32(1)
_TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
_fast = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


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
        a, b, c, d = codes[row, i], codes[row, i + 1], codes[row, i + 2], codes[row, i + 3]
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
def energy_gaps(codes: Codes, table: Floats, visible: Floats, hidden: Floats, gains: Floats) -> NDArray[np.float64]:
    """The formula in `Machine`, shape (rows,)."""
    gaps, fields = np.empty(len(codes)), np.empty_like(hidden)
    for row in range(len(codes)):
        for j in range(len(fields)):
            fields[j] = hidden[j]
        _add_rows(fields, table, codes, row)
        for j in range(len(fields)):
            odds = _exp(fields[j])
            fields[j] = (_ONE + odds * gains[j]) / (_ONE + odds)
        gap = _log_product(fields)
        for i in range(codes.shape[1]):
            gap += visible[codes[row, i]]
        gaps[row] = gap
    return gaps


@_fast
def descend(
    codes: Codes, continues: NDArray[np.bool_], means: Floats, state: Floats, batches: Codes, rates: Floats
) -> None:
    """Adam steps on the exact gradient of -log p(label | flow).

    Args:
        codes: Shape (rows, features).
        continues: Shape (n_codes,): `Encoding.continues`.
        means: Shape (n_codes,): the mean of each visible unit, which is subtracted from it.
        state: Shape (3, n_codes + 3, hidden), updated in place: the parameters and Adam's two moments. After the
            couplings come a row of hidden biases, a row of label couplings, and the label's bias in column 0.
        batches: Shape (steps, 2, rows of each label): row numbers in `codes`, for label 0 and for label 1.
        rates: Shape (steps,).
    """
    n, n_hidden = len(means), state.shape[2]
    weights = state[0]
    table, slopes = np.zeros(weights.shape, np.float32), np.zeros(weights.shape, np.float32)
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
            for row in batches[step, label]:
                for j in range(n_hidden):
                    fields[j] = table[n, j]
                _add_rows(fields, table, codes, row)
                for j in range(n_hidden):
                    odds = _exp(fields[j])
                    off_if_0, off_if_1 = _ONE / (_ONE + odds), _ONE / (_ONE + odds * gains[j])
                    ratios[j], shifts[j], fields[j] = off_if_0 / off_if_1, off_if_0 - off_if_1, _ONE - off_if_1
                error = _ONE / (_ONE + _exp(np.float32(-_log_product(ratios) - weights[n + 2, 0]))) - np.float32(label)
                if abs(error) < SKIP_BELOW:
                    continue
                slopes[n + 2, 0] += error
                for j in range(n_hidden):
                    slopes[n + 1, j] += error * fields[j]
                for j in range(n_hidden):
                    slopes[n, j] += error * shifts[j]
                for feature in range(codes.shape[1]):
                    i = codes[row, feature]
                    for j in range(n_hidden):
                        slopes[i, j] += error * shifts[j]

        for j in range(n_hidden):
            fields[j], shifts[j] = 0, slopes[n, j]
        for i in range(n - 1, -1, -1):
            mean, carry = means[i], np.float32(continues[i])
            for j in range(n_hidden):
                total = slopes[i, j] + fields[j]
                slopes[i, j], fields[j] = total - mean * shifts[j], carry * total
        _adam(state.reshape(3, -1), slopes.reshape(-1), rates[step])


@_fast
def _adam(state: Floats, slopes: Floats, rate: np.float32) -> None:
    weights, first, second = state[0], state[1], state[2]
    for i in range(len(slopes)):
        slope = slopes[i] + np.float32(1e-12)  # keeps idle moments clear of denormal numbers, which are slow
        first[i] += np.float32(1 - MOMENTUM) * (slope - first[i])
        second[i] += np.float32(1 - MEMORY) * (slope * slope - second[i])
        weights[i] -= rate * first[i] / (np.sqrt(second[i]) + np.float32(EPSILON))
        slopes[i] = 0
