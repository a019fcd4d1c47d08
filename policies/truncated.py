"""The published estimator: the distinct reads are treated as if no other state existed.

With Boltzmann probabilities over those states alone, <E> + sum p log p equals -logsumexp(-E).
"""

from functools import partial
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ..qsampling import distinct_reads
from ..qsampling.lanes import LANES, load, store
from ..qsampling.threads import share_out
from .machine import Hamiltonian
from .tilt import Tilts, arrays, in_row_chunks, runs_compiled


def log_weights(hamiltonian: Hamiltonian, reads: Tensor) -> Tensor:
    """Negative energies (batch, reads) of reads (batch, reads, n_units), with -inf for each repeat of a state."""
    couplings, biases = hamiltonian
    left, right = reads.split(couplings.shape, dim=-1)
    negative_energies = (biases[:, None] @ reads.mT)[:, 0] + ((left @ couplings) * right).sum(-1)
    if reads.is_cpu:
        repeats = torch.from_numpy(~distinct_reads(reads.float().numpy()))
    else:  # comparing all pairs is cheaper than a trip to the host
        spins = 2 * reads - 1
        repeats = (spins @ spins.mT == reads.shape[2]).tril(-1).any(2)
    return negative_energies.masked_fill(repeats, -torch.inf)


def tilted_log_partition(log_weights: Tensor, units: Tensor, tilts: Tilts) -> Tensor:
    """logsumexp over reads of log_weights + d.units for each action's d, shape (batch, n_actions).

    Args:
        log_weights: Shape (batch, reads).
        units: The reads of the last hidden layer, shape (batch, reads, n_units).
        tilts: The actions' couplings to that layer.
    """
    n_units, n_actions = tilts.growth.shape
    are_bits = units.shape[1] > 1  # mean field gives one row of probabilities
    if not (runs_compiled(log_weights) and tilts.group == n_units and are_bits):
        return in_row_chunks(_broadcast, (log_weights, units), tilts.growth, units.shape[1] * n_actions)
    bits = 4 if log_weights.numel() < 1000 else 6  # large tables pay only when many reads share them
    growth = pad(tilts.growth, (0, -n_actions % LANES, 0, -n_units % bits), value=1.0)
    peak = log_weights.detach().amax(1, keepdim=True)
    sums: Any = _WeightedProducts.apply((log_weights - peak).exp(), growth, _table_rows(units.numpy(), bits))
    return sums[:, :n_actions].log() + peak


def _broadcast(log_weights: Tensor, units: Tensor, growth: Tensor) -> Tensor:
    return (log_weights[..., None] + units @ growth.log()).logsumexp(1)


class _WeightedProducts(torch.autograd.Function):
    """Sums over reads of weight x the product of `growth` over the units that are on.

    Reads are bits, so a product is a few look-ups in tables of every group of units' patterns. That replaces a matrix
    product and an exponential for each read and action.
    """

    @staticmethod
    def forward(ctx: Any, weights: Tensor, growth: Tensor, rows: np.ndarray) -> Tensor:
        ctx.save_for_backward(weights, growth)
        ctx.rows = rows
        sums = torch.zeros(len(weights), growth.shape[1])
        share_out(partial(_add_sums, *arrays(sums, weights, growth), rows), growth.shape[1] // LANES, rows.size * LANES)
        return sums

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        weights, growth = ctx.saved_tensors
        by_weights, by_log_growth = {}, torch.zeros_like(growth)
        add_gradients = partial(_add_gradients, *arrays(by_log_growth, weights, growth, *gradients), ctx.rows)

        def work(first: int, stop: int) -> None:
            by_weights[first] = torch.from_numpy(add_gradients(first, stop)).sum(-1)

        share_out(work, growth.shape[1] // LANES, 3 * ctx.rows.size * LANES)
        return torch.stack([by_weights[first] for first in sorted(by_weights)]).sum(0), by_log_growth / growth, None


@numba.njit(cache=True, nogil=True)
def _table_rows(units: np.ndarray, bits: int) -> np.ndarray:
    """Where each read's pattern stands in each group's table, as flat indices of shape (batch, reads, groups)."""
    batch, n_reads, n_units = units.shape
    rows = np.empty((batch, n_reads, -(-n_units // bits)), np.uint32)
    for state in range(batch):
        for read in range(n_reads):
            for group in range(rows.shape[2]):
                pattern = 0
                for bit in range(min(bits, n_units - group * bits)):
                    pattern |= (units[state, read, group * bits + bit] > 0.5) << bit
                rows[state, read, group] = ((group << bits) + pattern) * LANES
    return rows


@numba.njit(cache=True, nogil=True)
def _fill(table: np.ndarray, growth: np.ndarray, first_action: int) -> None:
    """Fills `table` (groups, patterns, LANES) for one block of actions. Pattern 0 stays at one."""
    n_groups, n_patterns, _ = table.shape
    bits = len(growth) // n_groups
    for group in range(n_groups):
        for bit in range(bits):
            factor = load(growth, (group * bits + bit) * growth.shape[1] + first_action)
            for row in range(group * n_patterns, group * n_patterns + (1 << bit)):
                store(table, (row + (1 << bit)) * LANES, load(table, row * LANES) * factor)


@numba.njit(cache=True, nogil=True)
def _add_sums(
    sums: np.ndarray, weights: np.ndarray, growth: np.ndarray, rows: np.ndarray, first: int, stop: int
) -> None:
    """Adds to `sums` (batch, n_actions) in the blocks of actions from `first` to `stop`."""
    batch, n_reads, n_groups = rows.shape
    table = _aligned_ones(n_groups, 1 << (len(growth) // n_groups))
    for first_action in range(first * LANES, stop * LANES, LANES):
        _fill(table, growth, first_action)
        for state in range(batch):
            total = load(sums, state * growth.shape[1] + first_action)
            for read in range(n_reads):
                product = load(table, rows[state, read, 0]) * weights[state, read]
                for group in range(1, n_groups):
                    product = product * load(table, rows[state, read, group])
                total = total + product
            store(sums, state * growth.shape[1] + first_action, total)


@numba.njit(cache=True, nogil=True)
def _add_gradients(
    by_log_growth: np.ndarray,
    weights: np.ndarray,
    growth: np.ndarray,
    upstream: np.ndarray,
    rows: np.ndarray,
    first: int,
    stop: int,
) -> np.ndarray:
    """Adds to `by_log_growth`, and returns the gradient by the weights, shape (batch, reads, LANES), to be summed."""
    batch, n_reads, n_groups = rows.shape
    bits = len(growth) // n_groups
    table, shares = _aligned_ones(n_groups, 1 << bits), _aligned_ones(n_groups, 1 << bits)
    by_weights = np.zeros((batch, n_reads, LANES), np.float32)
    states = np.flatnonzero(np.abs(upstream).sum(1) != 0)  # those that PPO clips have no gradient
    for first_action in range(first * LANES, stop * LANES, LANES):
        _fill(table, growth, first_action)
        shares[:] = 0
        for state in states:
            by_sum = load(upstream, state * growth.shape[1] + first_action)
            for read in range(n_reads):
                product = by_sum
                for group in range(n_groups):
                    product = product * load(table, rows[state, read, group])
                at = (state * n_reads + read) * LANES
                store(by_weights, at, load(by_weights, at) + product)
                product = product * weights[state, read]
                for group in range(n_groups):
                    at = rows[state, read, group]
                    store(shares, at, load(shares, at) + product)
        # A unit's gradient is the share of the patterns that have it on. Folding the table peels off one unit a time.
        for group in range(n_groups):
            for bit in range(bits - 1, -1, -1):
                at = (group * bits + bit) * growth.shape[1] + first_action
                total = load(by_log_growth, at)
                for row in range(group << bits, (group << bits) + (1 << bit)):
                    with_unit = load(shares, (row + (1 << bit)) * LANES)
                    store(shares, row * LANES, load(shares, row * LANES) + with_unit)
                    total = total + with_unit
                store(by_log_growth, at, total)
    return by_weights


@numba.njit(cache=True, nogil=True)
def _aligned_ones(n_groups: int, n_patterns: int) -> np.ndarray:
    """A table (groups, patterns, LANES) whose rows start on cache lines; otherwise each look-up touches one more."""
    size = n_groups * n_patterns * LANES
    padded = np.ones(size + 16, np.float32)
    skip = np.int64(padded.ctypes.data // 4 % 16)
    return padded[16 - skip : 16 - skip + size].reshape(n_groups, n_patterns, LANES)
