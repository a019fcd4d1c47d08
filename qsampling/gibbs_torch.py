"""Block Gibbs sampling on torch tensors of any device.

It uses the compiled kernel's random numbers, so the two give the same reads, except where rounding tips a draw.
"""

import shutil
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from . import noise
from .errors import SamplerError
from .problem import NOT_FINITE, Floats, Problem, check_shapes, check_states
from .sampler import Sampler, Seeds, require_count, row_seeds
from .schedule import Schedule

# Noise for many sweeps is made at once, since on a GPU a small operation costs as much as a large one.
_NOISE_AT_ONCE = 1 << 25


def sample_tensors(
    sampler: Sampler, couplings: Tensor, biases: Tensor, n_reads: int, *, seed: ArrayLike | Tensor
) -> Tensor:
    """`sampler.sample` for torch callers. `gibbs` samples GPU tensors where they are; the rest goes through numpy.

    Args:
        sampler: Any sampler.
        couplings: Shape (n_left, n_right).
        biases: Shape (batch, n_left + n_right), on the same device.
        n_reads: Reads per machine.
        seed: One integer, or one per row as an array or an int64 tensor.

    Returns:
        float32 reads (batch, n_reads, n_units) on the couplings' device, with no gradient.
    """
    if sampler.schedule and not couplings.is_cpu:
        return _sample(couplings, biases, require_count("reads", n_reads), sampler.schedule, seed)
    problem = Problem(couplings.numpy(force=True), biases.numpy(force=True))
    reads = sampler.sample(problem, n_reads, seed=seed.numpy(force=True) if isinstance(seed, Tensor) else seed)
    return torch.from_numpy(reads).to(couplings.device)


def gibbs_sweeps_torch(
    couplings: Tensor, biases: Tensor, start: Tensor, sweeps: int, seeds: ArrayLike | Tensor
) -> Tensor:
    """`gibbs_sweeps` on tensors of one device. Only one flag, whether the weights are finite, is read by the host.

    Args:
        couplings: Shape (n_left, n_right).
        biases: Shape (batch, n_left + n_right).
        start: Shape (batch, chains, n_units). The left side holds each unit's probability of starting at 1.
        sweeps: How many sweeps to make.
        seeds: One integer, or one per row as an array or an int64 tensor.

    Returns:
        New float32 states, shaped like `start`.
    """
    return _advance(couplings, biases, start, Schedule(require_count("sweeps", sweeps, least=0)), seeds)


@torch.no_grad()
def _advance(couplings: Tensor, biases: Tensor, start: Tensor, schedule: Schedule, seeds: ArrayLike | Tensor) -> Tensor:
    check_shapes(tuple(couplings.shape), tuple(biases.shape))
    check_states(tuple(start.shape), tuple(biases.shape))
    if not (couplings.isfinite().all() & biases.isfinite().all()):
        raise SamplerError(NOT_FINITE)
    if schedule.sweeps == 0:
        return start.to(torch.float32, copy=True)

    seeds, salts = _seed_tensor(seeds, len(biases), couplings.device), _salts(max(couplings.shape), couplings.device)
    sweeps, betas = schedule.sweeps, schedule.betas(couplings.float(), biases.float(), torch)
    if _runs_triton(couplings.device):
        from .gibbs_triton import run_chains

        return run_chains(couplings, biases, start, sweeps, seeds, salts, betas)
    return _run_chains(couplings, biases, start, sweeps, seeds, salts, betas)


@cache
def _runs_triton(device: torch.device) -> bool:
    """Triton needs a recent GPU, and a C compiler for its launcher."""
    is_recent = device.type == "cuda" and torch.version.cuda and torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(is_recent and find_spec("triton") and shutil.which("gcc"))


@lru_cache(maxsize=16)
def _salts(n_units: int, device: torch.device) -> Tensor:
    return torch.tensor(noise.unit_salts(n_units).view(np.int32), device=device)


def _run_chains(
    couplings: Tensor, biases: Tensor, start: Tensor, sweeps: int, seeds: Tensor, salts: Tensor, betas: Tensor | None
) -> Tensor:
    sides, device = list(couplings.shape), couplings.device
    weights = _summing_exactly(couplings.float())
    left_biases, right_biases = biases.float()[:, None].split(sides, dim=2)
    row_keys = _split(seeds, 0)
    chain_keys = _split(row_keys[:, None], torch.arange(start.shape[1], device=device))

    def thresholds(first_step: int, side_biases: Tensor) -> Iterator[Tensor]:
        """For each sweep, what the couplings must add to a unit's bias for it to be 1."""
        steps = torch.arange(first_step, 2 * sweeps + 1, 2, device=device)
        for some_steps in steps.split(1 + _NOISE_AT_ONCE // (1 + start.numel())):
            uniform = _uniform(_split(chain_keys, some_steps[:, None, None]), salts[: side_biases.shape[2]])
            log_odds = uniform.logit_(eps=2.0**-24)
            if betas is not None:
                log_odds /= betas.T[(some_steps - 1) // 2, :, None, None]
            yield from log_odds.sub_(side_biases)

    chances = start[..., : sides[0]].float() * noise.CERTAINTY
    left, right = _uniform(_split(chain_keys, 0), salts[: sides[0]]).lt_(chances), start
    for right_thresholds, left_thresholds in zip(thresholds(1, right_biases), thresholds(2, left_biases), strict=True):
        right = (left @ weights).gt_(right_thresholds)
        left = (right @ weights.T).gt_(left_thresholds)
    return torch.cat([left, right], dim=2)


def require_device(name: str) -> None:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise SamplerError(f"The gibbs sampler cannot use device {name!r:.60}: {cause:.200}") from None


def sample_on_device(problem: Problem, n_reads: int, schedule: Schedule, seeds: Seeds, device: str) -> Floats:
    """Reads for a numpy caller, drawn on a torch device."""
    couplings, biases = (torch.tensor(weights, device=device) for weights in (problem.couplings, problem.biases))
    return _sample(couplings, biases, n_reads, schedule, seeds).numpy(force=True)


def _sample(couplings: Tensor, biases: Tensor, n_reads: int, schedule: Schedule, seeds: ArrayLike | Tensor) -> Tensor:
    start = couplings.new_full((), 0.5).expand(len(biases), n_reads, biases.shape[-1])
    return _advance(couplings, biases, start, schedule, seeds)


def _summing_exactly(couplings: Tensor) -> Tensor:
    """Couplings rounded so that no sum within a row or column needs rounding in float32.

    The order of a matrix product's additions varies with its shape, and would otherwise tie reads to the batch's size.
    """
    if couplings.numel() == 0:
        return couplings
    sizes = couplings.abs()
    largest_sum = torch.maximum(sizes.sum(0).max(), sizes.sum(1).max()).clamp(min=1)
    grid = largest_sum / torch.frexp(largest_sum).mantissa * 2.0**-23  # a power of two
    return (couplings / grid).round_() * grid


def _seed_tensor(seeds: ArrayLike | Tensor, batch_size: int, device: torch.device) -> Tensor:
    if isinstance(seeds, Tensor):
        if seeds.shape == (batch_size,):
            return seeds.to(device, torch.int64)
        seeds = seeds.numpy(force=True)
    return torch.from_numpy(row_seeds(seeds, batch_size).view(np.int64)).to(device)


def _xorshift(words: Tensor, shift: int) -> Tensor:
    """torch has only signed arithmetic, so the sign bits that a shift brings in are masked off."""
    return (words >> shift).bitwise_and_((1 << 8 * words.element_size() - shift) - 1).bitwise_xor_(words)


def _split(keys: Tensor, index: Tensor | int) -> Tensor:
    """`noise.split` in int64."""
    golden, first, second = np.array([noise.GOLDEN, *noise.KEY_MULTIPLIERS]).view(np.int64).tolist()
    keys = _xorshift(keys + (index + 1) * golden, 30).mul_(first)
    return _xorshift(_xorshift(keys, 27).mul_(second), 31)


def _uniform(keys: Tensor, salts: Tensor) -> Tensor:
    """For each key and salt, a float32 that is uniform in [0, 1]."""
    words = (salts * (keys | 1).int()[..., None]).add_((keys >> 32).int()[..., None])
    half = words.new_full((), 0.5, dtype=torch.float32)
    return torch.add(half, _xorshift(words, 16).mul_(noise.WORD_MULTIPLIER), alpha=2.0**-32)
