"""Training on a torch device."""

import numpy as np
import torch
from torch.nn.functional import softplus

from ...common.errors import InputError
from .kernels import SKIP_BELOW, Codes, Floats
from .machine import adam


def require_gpu() -> None:
    if not torch.cuda.is_available():
        raise InputError("The detector cannot train on cuda: this torch finds no GPU. Use --device cpu.")


def descend_on_device(
    codes: Codes, continues: np.ndarray, means: Floats, state: Floats, batches: Codes, rates: Floats, device: str
) -> None:
    """`kernels.descend` in dense products. Nothing goes to or from the device between its first step and its last."""
    n = len(means)
    flows, centre, live, order = (torch.tensor(array, device=device) for array in (codes, means, state, batches))
    feature = torch.tensor(np.maximum.accumulate(np.where(continues, 0, np.arange(n))), device=device)
    labels = torch.arange(2.0, device=device).repeat_interleave(batches.shape[2])

    # A unit is on if the flow has a code from the unit's own up to the last that continues it.
    last = torch.searchsorted(feature, feature, right=True) - 1
    marks = torch.zeros(len(flows), n, dtype=torch.int16, device=device).scatter_(1, flows.long(), 1)
    seen = marks.cumsum(1, dtype=torch.int16)
    units = seen[:, last] - seen + marks

    weights, slopes = live[0], torch.zeros_like(live[0])
    for rows, rate in zip(order.flatten(1), rates.tolist(), strict=True):
        visible = units[rows] - centre
        if_0 = torch.addmm(weights[n], visible, weights[:n])
        if_1 = if_0 + weights[n + 1]
        errors = ((softplus(if_1) - softplus(if_0)).sum(1) + weights[n + 2, 0]).sigmoid() - labels
        errors *= errors.abs() >= SKIP_BELOW
        on_if_1 = if_1.sigmoid()
        shifts = errors[:, None] * (on_if_1 - if_0.sigmoid())
        slopes[:n], slopes[n] = visible.T @ shifts, shifts.sum(0)
        slopes[n + 1], slopes[n + 2, 0] = errors @ on_if_1, errors.sum()
        adam(live, slopes, rate)
    state[:] = live.numpy(force=True)
