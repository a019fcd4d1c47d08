"""The weights on the visible units, which DBM and MLP heads have alike."""

import torch
from torch import Tensor, nn

STATE_STEP = 1.3  # as a multiple of the learning rate
# Initial fields: large enough to tell states apart, and small in a value head, whose noise would drown the advantages.
POLICY_SPREAD, VALUE_SPREAD = 0.8, 0.1
_SPARSE_FROM = 50_000  # weights; below this, finding the active units costs more than it saves


def orthogonal(rows: int, columns: int, gain: float) -> nn.Parameter:
    return nn.Parameter(nn.init.orthogonal_(torch.empty(rows, columns), gain))  # pyright: ignore[reportArgumentType]


class StateWeights(nn.Module):
    """Weights from the visible units to the first hidden layer, which start with standard deviation `spread`."""

    def __init__(self, n_visible: int, n_hidden: int, spread: float) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.randn(n_visible, n_hidden) * (spread / STATE_STEP))

    def forward(self, visible: Tensor) -> Tensor:
        """Fields (batch, n_hidden) of visible units (batch, n_visible)."""
        weights = self.weights.to(visible.dtype)
        if weights.numel() < _SPARSE_FROM or visible.requires_grad:  # a unit at zero still has a gradient
            return (visible @ weights) * STATE_STEP
        active = visible.abs().sum(0).nonzero()[:, 0]  # few units of a network's state are ever away from zero
        return (visible.index_select(1, active) @ weights.index_select(0, active)) * STATE_STEP
