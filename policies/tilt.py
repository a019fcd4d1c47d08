"""How each action's own couplings change the free energy of independent units, exactly."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

_MAX_EXPONENT = 80.0  # float32 overflows at exp(88.7)
_BLOCK = 256  # actions per pass, so that their rows stay in cache
_CHUNK_ELEMENTS = 2**27


class Tilts(NamedTuple):
    """Each action's couplings less their mean over actions, prepared for many calls of `tilted_log_partition`.

    Attributes:
        growth: Their exponentials, shape (n_units, n_actions).
        group: How many units' factors can be multiplied before the product could leave float32's range.
    """

    growth: Tensor
    group: int

    @classmethod
    def of(cls, deviations: Tensor) -> "Tilts":
        sizes = deviations.detach().abs()
        if float(sizes.sum(0).max()) < _MAX_EXPONENT:
            return cls(deviations.exp(), len(deviations))
        largest = float(sizes.max().nan_to_num(_MAX_EXPONENT))
        return cls(deviations.clamp(-_MAX_EXPONENT, _MAX_EXPONENT).exp(), max(1, int(_MAX_EXPONENT / largest)))


def tilted_log_partition(log_odds: Tensor, tilts: Tilts) -> Tensor:
    """log E[exp(d.h)] for each action's d, shape (batch, n_actions), over units with `log_odds` (batch, n_units)."""
    off, on = torch.sigmoid(-log_odds), torch.sigmoid(log_odds)
    if not runs_compiled(log_odds):
        return in_row_chunks(_broadcast, (off, on), tilts.growth, tilts.growth.numel())
    if tilts.group == len(tilts.growth):
        return _log_product(off, on, tilts.growth)
    groups = zip(off.split(tilts.group, 1), on.split(tilts.group, 1), tilts.growth.split(tilts.group), strict=True)
    return torch.stack([_log_product(*group) for group in groups]).sum(0)


def runs_compiled(tensor: Tensor) -> bool:
    return tensor.device.type == "cpu" and tensor.dtype == torch.float32


def arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def in_row_chunks(formula: Callable[..., Tensor], batched: Sequence[Tensor], growth: Tensor, row_size: int) -> Tensor:
    """`formula(*batched, growth)` in bounded memory, where it makes intermediates of `row_size` elements a row."""
    rows = max(1, _CHUNK_ELEMENTS // row_size)
    if rows >= len(batched[0]):
        return formula(*batched, growth)
    chunks = zip(*(tensor.split(rows) for tensor in batched), strict=True)
    results: list[Any] = [checkpoint(formula, *chunk, growth, use_reentrant=False) for chunk in chunks]
    return torch.cat(results)


def _broadcast(off: Tensor, on: Tensor, growth: Tensor) -> Tensor:
    return torch.addcmul(off[..., None], on[..., None], growth).log().sum(1)


def _log_product(off: Tensor, on: Tensor, growth: Tensor) -> Any:
    if torch.is_grad_enabled():
        return _LogProduct.apply(off, on, growth)
    return torch.from_numpy(_products(*arrays(off, on, growth))).log_()


class _LogProduct(torch.autograd.Function):
    """`_broadcast` without its (batch, n_units, n_actions) intermediate, and with one logarithm per result."""

    @staticmethod
    def forward(ctx: Any, off: Tensor, on: Tensor, growth: Tensor) -> Tensor:
        ctx.save_for_backward(off, on, growth)
        return _log_product(off, on, growth)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        return tuple(map(torch.from_numpy, _log_product_gradients(*arrays(*ctx.saved_tensors, *gradients))))


@numba.njit(cache=True, nogil=True, fastmath={"contract"})
def _products(off: np.ndarray, on: np.ndarray, growth: np.ndarray) -> np.ndarray:
    products = np.ones((len(on), growth.shape[1]), np.float32)
    for start in range(0, growth.shape[1], _BLOCK):
        for row in range(len(on)):
            product = products[row, start : start + _BLOCK]
            for unit in range(len(growth)):
                factors, unit_off, unit_on = growth[unit, start : start + _BLOCK], off[row, unit], on[row, unit]
                for action in range(len(product)):
                    product[action] *= unit_off + unit_on * factors[action]
    return products


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _log_product_gradients(
    off: np.ndarray, on: np.ndarray, growth: np.ndarray, upstream: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    by_off, by_on, by_growth = np.zeros_like(off), np.zeros_like(on), np.zeros_like(growth)
    block = 8 * _BLOCK
    for start in range(0, growth.shape[1], block):
        for unit in range(len(growth)):
            factors, by_factors = growth[unit, start : start + block], by_growth[unit, start : start + block]
            for row in range(len(on)):
                weights, unit_off, unit_on = upstream[row, start : start + block], off[row, unit], on[row, unit]
                off_total = on_total = np.float32(0)
                for action in range(len(factors)):
                    share = weights[action] / (unit_off + unit_on * factors[action])
                    off_total += share
                    on_total += share * factors[action]
                    by_factors[action] += share * unit_on
                by_off[row, unit] += off_total
                by_on[row, unit] += on_total
    return by_off, by_on, by_growth
