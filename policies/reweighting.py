"""Boltzmann probabilities over a state's reads under each action's Hamiltonian, for thousands of actions at once."""

from functools import partial
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from ..qsampling.lanes import LANES, at_most, load, load_first, store, store_first
from ..qsampling.threads import share_out

_BITS = 6  # a table of sums for each group of this many units
_FARTHEST = 40.0  # a read this far above the lowest energy counts for nothing in float32
_DENSE_AT_ONCE = 1 << 25

_NO_COUNTING: dict[str, Any] = {"_nrt": False}
_helper = numba.njit(forceinline=True, **_NO_COUNTING)


def reweigh(log_weights: Tensor, units: Tensor, tilts: Tensor) -> tuple[Tensor, Tensor]:
    """Under action a, read r has the log-weight `log_weights[r] + units[r] @ tilts[:, a]`.

    Args:
        log_weights: Shape (batch, reads). Reads at -inf are left out.
        units: The reads of the layer that the actions join, shape (batch, reads, n_units).
        tilts: Shape (n_units, n_actions).

    Returns:
        The log of the summed weights, and the entropy of their shares, which has no gradient. Each (batch, n_actions).
    """
    are_bits = units.shape[1] > 1  # mean field gives one row of probabilities
    if are_bits and tilts.is_cpu and tilts.dtype == torch.float32:
        results: Any = _Tabled.apply(log_weights, tilts, _table_rows(units.numpy(force=True)))
        return results
    rows = max(1, _DENSE_AT_ONCE // (units.shape[1] * tilts.shape[1]))
    parts = [_dense(*part, tilts) for part in zip(log_weights.split(rows), units.split(rows), strict=True)]
    return torch.cat([part[0] for part in parts]), torch.cat([part[1] for part in parts])


def _dense(log_weights: Tensor, units: Tensor, tilts: Tensor) -> tuple[Tensor, Tensor]:
    tilted = log_weights[..., None] + units @ tilts
    return tilted.logsumexp(1), torch.special.entr(tilted.detach().softmax(1)).sum(1)


class _Tabled(torch.autograd.Function):
    """Reads are bits, so a few look-ups replace the matrix product, and nothing of (reads, actions) is ever stored."""

    @staticmethod
    def forward(ctx: Any, log_weights: Tensor, tilts: Tensor, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        n_blocks = -(-tilts.shape[1] // LANES)
        # The lowest energy, then the sums of weight and of weight x energy, both measured from there.
        sums = torch.empty(3, len(rows), n_blocks * LANES)
        share_out(partial(_add_up, *_arrays(sums, log_weights, tilts), rows), n_blocks, 2 * rows.size * LANES)
        ctx.save_for_backward(log_weights, tilts, sums)
        ctx.rows = rows
        lowest, weight, energy = sums[..., : tilts.shape[1]]
        log_weight = weight.log()
        entropy = log_weight + energy / weight
        ctx.mark_non_differentiable(entropy)
        return log_weight - lowest, entropy

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        log_weights, tilts, sums = ctx.saved_tensors
        by_weight = torch.zeros_like(sums[1])
        by_weight[:, : tilts.shape[1]] = gradients[0]
        by_log_weights, by_tilts = {}, torch.empty(tilts.shape)
        add = partial(_add_gradients, *_arrays(by_tilts, log_weights, tilts, sums[0], by_weight / sums[1]), ctx.rows)

        def work(first: int, stop: int) -> None:
            by_log_weights[first] = torch.from_numpy(add(first, stop)).sum(-1)

        share_out(work, sums.shape[2] // LANES, 4 * ctx.rows.size * LANES)
        return torch.stack([by_log_weights[first] for first in sorted(by_log_weights)]).sum(0), by_tilts, None


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


@numba.njit(cache=True, nogil=True)
def _table_rows(units: np.ndarray) -> np.ndarray:
    """Where each read's pattern stands in each group's table, as flat indices of shape (batch, reads, groups)."""
    batch, n_reads, n_units = units.shape
    rows = np.empty((batch, n_reads, -(-n_units // _BITS)), np.uint32)
    for state in range(batch):
        for read in range(n_reads):
            for group in range(rows.shape[2]):
                pattern = 0
                for bit in range(min(_BITS, n_units - group * _BITS)):
                    pattern |= (units[state, read, group * _BITS + bit] > 0.5) << bit
                rows[state, read, group] = ((group << _BITS) + pattern) * LANES
    return rows


@numba.njit
def _aligned_zeros(n_rows: int) -> np.ndarray:
    """Flat rows of `LANES` that start on cache lines; otherwise each look-up touches one more."""
    padded = np.zeros(n_rows * LANES + 16, np.float32)
    skip = 16 - np.int64(padded.ctypes.data // 4 % 16)
    return padded[skip : skip + n_rows * LANES]


@_helper
def _fill(table: np.ndarray, tilts: np.ndarray, first_action: int) -> None:
    """The energy of every pattern of each group of units, for one block of actions. Pattern 0 stays at zero."""
    n_units, n_actions = tilts.shape
    for unit in range(n_units):
        energy = load_first(tilts, unit * n_actions + first_action, n_actions - first_action) * -1.0
        first_row, n_lower = (unit // _BITS) << _BITS, 1 << (unit % _BITS)
        for row in range(first_row, first_row + n_lower):
            store(table, (row + n_lower) * LANES, load(table, row * LANES) + energy)


@_helper
def _energy(table: np.ndarray, rows: np.ndarray, state: int, read: int, log_weight: float) -> Any:
    energy = load(table, rows[state, read, 0]) + -log_weight
    for group in range(1, rows.shape[2]):
        energy = energy + load(table, rows[state, read, group])
    return energy


@_helper
def _weight(energy: Any) -> Any:
    """exp(-energy) for an energy from 0 to `_FARTHEST`: a series for a 32nd of it, squared five times."""
    x = energy * (-1 / 32)
    y = ((((x * (1 / 120) + 1 / 24) * x + 1 / 6) * x + 1 / 2) * x + 1.0) * x + 1.0
    for _ in range(5):
        y = y * y
    return y


@numba.njit(cache=True, nogil=True)
def _add_up(
    sums: np.ndarray, log_weights: np.ndarray, tilts: np.ndarray, rows: np.ndarray, first: int, stop: int
) -> None:
    """Fills `sums` (3, batch, padded actions) in the blocks of actions from `first` to `stop`."""
    batch, n_reads, n_groups = rows.shape
    table, energies = _aligned_zeros(n_groups << _BITS), _aligned_zeros(n_reads)
    zeros = load(table, 0)
    for first_action in range(first * LANES, stop * LANES, LANES):
        _fill(table, tilts, first_action)
        for state in range(batch):
            lowest, count = zeros + np.inf, 0
            for read in range(n_reads):
                if log_weights[state, read] != -np.inf:
                    energy = _energy(table, rows, state, read, log_weights[state, read])
                    store(energies, count * LANES, energy)
                    lowest, count = at_most(lowest, energy), count + 1
            weights, weighted, offset = zeros, zeros, lowest * -1.0
            for read in range(count):
                energy = at_most(load(energies, read * LANES) + offset, _FARTHEST)
                weight = _weight(energy)
                weights, weighted = weights + weight, weighted + weight * energy
            at, plane = state * sums.shape[2] + first_action, batch * sums.shape[2]
            store(sums, at, lowest)
            store(sums, at + plane, weights)
            store(sums, at + 2 * plane, weighted)


@numba.njit(cache=True, nogil=True)
def _add_gradients(
    by_tilts: np.ndarray,
    log_weights: np.ndarray,
    tilts: np.ndarray,
    lowest: np.ndarray,
    by_weight: np.ndarray,
    rows: np.ndarray,
    first: int,
    stop: int,
) -> np.ndarray:
    """Fills those blocks of `by_tilts`. Returns the gradient by `log_weights`, (batch, reads, LANES), to be summed."""
    (batch, n_reads, n_groups), (n_units, n_actions) = rows.shape, tilts.shape
    table, shares = _aligned_zeros(n_groups << _BITS), _aligned_zeros(n_groups << _BITS)
    by_log_weights = _aligned_zeros(batch * n_reads)
    states = [state for state in range(batch) if by_weight[state].any()]  # those that PPO clips have no gradient
    for first_action in range(first * LANES, stop * LANES, LANES):
        _fill(table, tilts, first_action)
        shares[:] = 0
        for state in states:
            at = state * lowest.shape[1] + first_action
            offset, upstream = load(lowest, at) * -1.0, load(by_weight, at)
            for read in range(n_reads):
                if log_weights[state, read] == -np.inf:
                    continue
                energy = _energy(table, rows, state, read, log_weights[state, read]) + offset
                share, at = _weight(at_most(energy, _FARTHEST)) * upstream, (state * n_reads + read) * LANES
                store(by_log_weights, at, load(by_log_weights, at) + share)
                for group in range(n_groups):
                    store(shares, rows[state, read, group], load(shares, rows[state, read, group]) + share)
        # A unit's gradient is the share of the patterns that have it on. Folding the table peels off one unit a time.
        for unit in range(n_units - 1, -1, -1):
            first_row, n_lower, total = (unit // _BITS) << _BITS, 1 << (unit % _BITS), load(table, 0)
            for row in range(first_row, first_row + n_lower):
                with_unit = load(shares, (row + n_lower) * LANES)
                store(shares, row * LANES, load(shares, row * LANES) + with_unit)
                total = total + with_unit
            store_first(by_tilts, unit * n_actions + first_action, n_actions - first_action, total)
    return by_log_weights.reshape(batch, n_reads, LANES)
