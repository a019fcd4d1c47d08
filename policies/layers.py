"""The weights at either end of a head. DBM and MLP heads share them, and with them every training aid."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from .settings import HeadSettings

_ACTION_GAIN = 0.01  # SB3's, so that every agent starts equally close to its prior


def orthogonal(rows: int, columns: int, gain: float) -> nn.Parameter:
    return nn.Parameter(nn.init.orthogonal_(torch.empty(rows, columns), gain))  # pyright: ignore[reportArgumentType]


class StateWeights(nn.Module):
    """Weights from the visible units to `n_outputs` fields."""

    def __init__(self, n_visible: int, n_outputs: int, settings: HeadSettings) -> None:
        super().__init__()
        self.step = settings.state_step
        self.weights = orthogonal(n_visible, n_outputs, settings.state_gain / self.step)

    def forward(self, visible: Tensor) -> Tensor:
        """Fields (batch, n_outputs) of visible units (batch, n_visible)."""
        return (visible @ self.weights) * self.step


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
        self.bias_step = settings.action_step
        self.output_step = settings.output_step
        self.couplings = orthogonal(n_hidden, n_actions, _ACTION_GAIN / self.output_step)
        self.biases = nn.Parameter(torch.zeros(n_actions))

        _, kinds, kind_sizes = np.unique(fields[:, 0], return_inverse=True, return_counts=True)
        times_uniform = n_actions / (len(kind_sizes) * kind_sizes[kinds]) if settings.balanced_prior else np.ones(n_actions)
        self.register_buffer("log_prior", torch.tensor(np.log(times_uniform), dtype=torch.float32))

        membership = settings.factored_step * _membership(fields if settings.factored_step else fields[:, :0])
        self.register_buffer("membership", membership, persistent=False)
        self.field_couplings = nn.Parameter(torch.zeros(n_hidden, len(membership)))
        self.field_biases = nn.Parameter(torch.zeros(len(membership)))

    def forward(self) -> tuple[Tensor, Tensor]:
        """Couplings (n_hidden, n_actions) and biases (n_actions,)."""
        couplings = torch.addmm(self.couplings, self.field_couplings, self.membership, beta=self.output_step, alpha=self.output_step)
        biases = torch.addmv(self.biases, self.membership.T, self.field_biases)
        return couplings, torch.add(self.log_prior, biases, alpha=self.bias_step)


def _membership(fields: np.ndarray) -> Tensor:
    """Shape (field values, n_actions): which actions have each value of each field."""
    rows = [column == value for column in fields.T for value in np.unique(column[column >= 0])]
    shared = [row for row in rows if 1 < row.sum() < len(fields)]
    return torch.tensor(np.array(shared, np.float32).reshape(-1, len(fields)))
