"""Training on a torch device."""

from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from ...common.errors import InputError
from ...qsampling import gibbs_torch
from .adam import adam_step
from .kernels import Codes, Floats


def require_gpu() -> None:
    if not torch.cuda.is_available():
        raise InputError("The detector cannot train on cuda: this torch finds no GPU. Use --device cpu.")


class TorchArrays:
    """What `train_generative` needs of a device."""

    xp: Any = torch
    sweep = staticmethod(gibbs_torch.gibbs_sweeps_torch)
    sample = staticmethod(gibbs_torch.sample_tensors)

    def __init__(self, device: str) -> None:
        self._device = device

    def put(self, array: np.ndarray) -> Any:
        return torch.as_tensor(array, device=self._device)

    def get(self, tensor: Any) -> np.ndarray:
        return tensor.numpy(force=True)

    @staticmethod
    def adam(state: Any, gradient: Any, rate: float) -> None:
        state[:] = torch.stack(adam_step(state[0], state[1], state[2], gradient, rate))


def descend_on_device(
    codes: Codes, continues: np.ndarray, means: Floats, state: Floats, rates: Floats, decay: float, device: str
) -> None:
    """`kernels.descend`, by autograd. Nothing goes to or from the device between its first step and its last."""
    n = len(means)
    flows, centre, live = (torch.tensor(array, device=device) for array in (codes, means, state))
    feature = torch.tensor(np.maximum.accumulate(np.where(continues, 0, np.arange(n))), device=device)

    # A unit is on if the flow has a code from the unit's own up to the last that continues it.
    last = torch.searchsorted(feature, feature, right=True) - 1
    marks = torch.zeros(len(flows), n, dtype=torch.int16, device=device).scatter_(1, flows.long(), 1)
    seen = marks.cumsum(1, dtype=torch.int16)
    batches = (seen[:, last] - seen + marks).view(2, len(rates), -1, n).swapaxes(0, 1).flatten(1, 2)
    labels = torch.arange(2.0, device=device).repeat_interleave(batches.shape[1] // 2)

    for units, rate in zip(batches, rates.tolist(), strict=True):
        weights = live[0].detach().requires_grad_()
        couplings, hidden, label_couplings, label_bias = weights.split([n, 1, 1, 1])
        fields = torch.addmm(hidden, units - centre, couplings)
        log_odds = (softplus(fields + label_couplings) - softplus(fields)).sum(1) + label_bias[0, 0]
        (gradient,) = torch.autograd.grad(binary_cross_entropy_with_logits(log_odds, labels, reduction="sum"), weights)
        live[0, :n] *= 1 - decay * rate
        TorchArrays.adam(live, gradient, rate)
    state[:] = live.numpy(force=True)
