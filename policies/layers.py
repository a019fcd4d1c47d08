"""The weights at either end of a head. DBM and MLP heads share them, and with them every training aid."""

from math import sqrt

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from .settings import HeadSettings

_SPARSE_FROM = 50_000  # weights; below this, finding the active units costs more than it saves
# Initial weights on centred visible units: large enough to tell states apart, and small in a value head, whose noise
# would drown the advantages.
_POLICY_STATE_SCALE, _VALUE_STATE_SCALE = 0.5, 0.1
_ACTION_GAIN = 0.01  # SB3's, so that every agent starts equally close to its prior


def orthogonal(rows: int, columns: int, gain: float) -> nn.Parameter:
    return nn.Parameter(nn.init.orthogonal_(torch.empty(rows, columns), gain))  # pyright: ignore[reportArgumentType]


class StateWeights(nn.Module):
    """Weights from the visible units to the first hidden layer. Uncentred, they start as SB3's do."""

    def __init__(self, n_visible: int, settings: HeadSettings, *, for_values: bool) -> None:
        super().__init__()
        self.step, shape = settings.state_step, (n_visible, settings.hidden[0])
        if settings.centred:
            scale = _VALUE_STATE_SCALE if for_values else _POLICY_STATE_SCALE
            self.weights = nn.Parameter(torch.randn(shape) * (scale / self.step))
        else:
            self.weights = orthogonal(*shape, sqrt(2) / self.step)

    def forward(self, visible: Tensor) -> Tensor:
        """Fields (batch, n_hidden) of visible units (batch, n_visible)."""
        if self.weights.numel() < _SPARSE_FROM:
            return (visible @ self.weights) * self.step
        active = visible.abs().sum(0).nonzero()[:, 0]  # few units of a network's state are ever away from zero
        return (visible.index_select(1, active) @ self.weights.index_select(0, active)) * self.step


class ActionWeights(nn.Module):
    """Each action's couplings to the last hidden layer, and its bias.

    Args:
        n_hidden: Units in the last hidden layer.
        n_actions: Number of actions.
        settings: Chooses the prior, factoring and step sizes.
        fields: Shape (n_actions, n_fields): each action's kind, then its arguments, with -1 where it has none.
    """

    log_prior: Tensor
    membership: Tensor

    def __init__(self, n_hidden: int, n_actions: int, settings: HeadSettings, fields: ArrayLike | None = None) -> None:
        super().__init__()
        fields = np.zeros((n_actions, 1), np.int64) if fields is None else np.asarray(fields)
        if fields.ndim != 2 or len(fields) != n_actions:
            raise ValueError(f"action_fields needs one row for each of {n_actions} actions, not shape {fields.shape}.")
        self.step, self.bias_step = settings.action_step, settings.action_bias_step
        self.couplings = orthogonal(n_hidden, n_actions, _ACTION_GAIN / self.step)
        self.biases = nn.Parameter(torch.zeros(n_actions))

        _, kinds, kind_sizes = np.unique(fields[:, 0], return_inverse=True, return_counts=True)
        times_uniform = (
            n_actions / (len(kind_sizes) * kind_sizes[kinds]) if settings.balanced_prior else np.ones(n_actions)
        )
        self.register_buffer("log_prior", torch.tensor(np.log(times_uniform), dtype=torch.float32))

        membership = settings.factored_step * _membership(fields if settings.factored_step else fields[:, :0])
        self.register_buffer("membership", membership, persistent=False)
        self.field_couplings = nn.Parameter(torch.zeros(n_hidden, len(membership)))
        self.field_biases = nn.Parameter(torch.zeros(len(membership)))

    def forward(self) -> tuple[Tensor, Tensor]:
        """Couplings (n_hidden, n_actions) and biases (n_actions,)."""
        couplings = torch.addmm(self.couplings, self.field_couplings, self.membership, beta=self.step, alpha=self.step)
        biases = torch.addmv(self.biases, self.membership.T, self.field_biases)
        return couplings, torch.add(self.log_prior, biases, alpha=self.bias_step)


def _membership(fields: np.ndarray) -> Tensor:
    """Shape (field values, n_actions): which actions have each value of each field."""
    rows = [column == value for column in fields.T for value in np.unique(column[column >= 0])]
    shared = [row for row in rows if 1 < row.sum() < len(fields)]
    return torch.tensor(np.array(shared, np.float32).reshape(-1, len(fields)))
