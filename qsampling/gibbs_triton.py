"""Block Gibbs sampling on a GPU in one Triton kernel, which fuses the product, the noise of `noise` and the draw."""

# Triton comes with CUDA builds of torch only, and compiles these functions from their source.
# ruff: noqa: ANN001, ANN202
# pyright: reportMissingImports=false, reportInvalidTypeForm=false, reportIndexIssue=false

import torch
import triton
import triton.language as tl
from torch import Tensor

from . import noise

_GOLDEN, _FIRST, _SECOND = (tl.constexpr(int(each)) for each in (noise.GOLDEN, *noise.KEY_MULTIPLIERS))
_WORD_MULTIPLIER, _CERTAINTY = tl.constexpr(noise.WORD_MULTIPLIER), tl.constexpr(noise.CERTAINTY)
_CHAINS, _MOST_UNITS, _INPUTS = 64, 128, 32  # a tile's chains, the units it draws, and the inputs it adds at a time


def run_chains(
    couplings: Tensor, biases: Tensor, start: Tensor, sweeps: int, seeds: Tensor, salts: Tensor, betas: Tensor | None
) -> Tensor:
    """New float32 states shaped like `start` (batch, chains, n_units), from int64 seeds (batch,) and int32 salts.

    `betas` holds inverse temperatures (batch, sweeps), unless all are 1.
    """
    states = torch.empty(start.shape, dtype=torch.bfloat16, device=start.device)
    (n_left, n_right), n_chains = couplings.shape, start.shape[0] * start.shape[1]
    units = min(_MOST_UNITS, triton.next_power_of_2(max(n_left, n_right, 32)))
    grid = triton.cdiv(n_chains, _CHAINS), triton.cdiv(max(n_left, n_right), units)
    weights = _in_three_parts(couplings.float())
    tensors = [each.contiguous() for each in (states, start.float(), weights, weights.mT, biases.float(), seeds, salts)]
    arguments = *tensors, betas if betas is None else betas.contiguous(), sweeps, n_chains, start.shape[1]
    # Where one tile holds a whole side, it never waits for another, so a single launch takes every step.
    n_steps = 2 * sweeps + 1
    at_once = n_steps if grid[1] == 1 else 1
    with torch.cuda.device(states.device):
        for first in range(0, n_steps if states.numel() else 0, at_once):
            _steps[grid](*arguments, first, first + at_once, n_left, n_right, _CHAINS, units, _INPUTS)
    return states.float()


def _in_three_parts(weights: Tensor) -> Tensor:
    """Three bfloat16 matrices that add up to a float32 one, so that fast products lose no accuracy."""
    high = weights.bfloat16()
    middle = (rest := weights - high).bfloat16()
    return torch.stack([high, middle, (rest - middle).bfloat16()])


@triton.jit
def _split(key, index):
    key = key + tl.cast(index + 1, tl.uint64) * _GOLDEN
    key = (key ^ (key >> 30)) * _FIRST
    key = (key ^ (key >> 27)) * _SECOND
    return key ^ (key >> 31)


@triton.jit
def _draw(chances, keys, salts):
    words = salts[None, :] * (keys | 1).to(tl.uint32)[:, None] + (keys >> 32).to(tl.uint32)[:, None]
    signed = ((words ^ (words >> 16)) * _WORD_MULTIPLIER).to(tl.int32, bitcast=True)
    return (0.5 + signed.to(tl.float32) * 2.0**-32 < chances * _CERTAINTY).to(tl.float32).to(tl.bfloat16)


@triton.jit
def _fields(inputs, weights, biases, live, unit, n_in: tl.constexpr, n_out: tl.constexpr, INPUTS: tl.constexpr):
    """Each unit's log-odds of being 1, given the other side. `inputs` and `biases` point to each chain's own."""
    fields = tl.load(biases + unit, live & (unit < n_out), 0.0)
    for first in range(0, n_in, INPUTS):
        source = first + tl.arange(0, INPUTS)
        bits = tl.load(inputs + source[None, :], live & (source[None, :] < n_in), 0.0)
        block, inside = weights + source[:, None] * n_out + unit, (source[:, None] < n_in) & (unit < n_out)
        for part in tl.static_range(3):
            fields = tl.dot(bits, tl.load(block + part * n_in * n_out, inside, 0.0), fields)
    return fields


@triton.jit(do_not_specialize=["sweeps", "n_chains", "per_row", "first", "stop"])
def _steps(
    states, start, weights, back, biases, seeds, salts, betas, sweeps, n_chains, per_row, first, stop,
    n_left: tl.constexpr, n_right: tl.constexpr, CHAINS: tl.constexpr, UNITS: tl.constexpr, INPUTS: tl.constexpr,
):  # fmt: skip
    """Step 0 draws the start, odd steps the right side, and even steps the left."""
    chain = tl.program_id(0).to(tl.int64) * CHAINS + tl.arange(0, CHAINS)
    units = tl.program_id(1) * UNITS + tl.arange(0, UNITS)
    row, live, unit = chain // per_row, (chain < n_chains)[:, None], units[None, :]
    row_keys = _split(tl.load(seeds + row, chain < n_chains, 0).to(tl.uint64, bitcast=True), row * 0)
    chain_keys = _split(row_keys, chain % per_row)
    own_salts = tl.load(salts + units, (units < n_left) | (units < n_right), 0).to(tl.uint32, bitcast=True)
    left, left_biases = states + chain[:, None] * (n_left + n_right), biases + row[:, None] * (n_left + n_right)
    for step in range(first, stop):
        keys = _split(chain_keys, step)
        if step % 2:
            fields = _fields(left, weights, left_biases + n_left, live, unit, n_left, n_right, INPUTS)
            if betas is not None:
                fields *= tl.load(betas + row[:, None] * sweeps + (step - 1) // 2, live, 1.0)
            chances = tl.sigmoid(fields)
            tl.store(left + n_left + unit, _draw(chances, keys, own_salts), live & (unit < n_right))
        else:
            if step == 0:
                chances = tl.load(start + chain[:, None] * (n_left + n_right) + unit, live & (unit < n_left), 0.0)
            else:
                fields = _fields(left + n_left, back, left_biases, live, unit, n_right, n_left, INPUTS)
                if betas is not None:
                    fields *= tl.load(betas + row[:, None] * sweeps + (step - 1) // 2, live, 1.0)
                chances = tl.sigmoid(fields)
            tl.store(left + unit, _draw(chances, keys, own_salts), live & (unit < n_left))
        tl.debug_barrier()
