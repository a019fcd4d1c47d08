"""MLP heads: the control for the DBM heads. With no aids they are SB3's own network."""

from itertools import pairwise
from math import sqrt

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from .layers import ActionWeights, StateWeights, orthogonal
from .rollout import Keys, RolloutMemory
from .settings import HeadSettings


class _Body(nn.Module):
    def __init__(self, n_visible: int, settings: HeadSettings, *, for_values: bool) -> None:
        super().__init__()
        self.state = StateWeights(n_visible, settings, for_values=for_values)
        self.weights = nn.ParameterList(orthogonal(*shape, sqrt(2)) for shape in pairwise(settings.hidden))
        self.biases = nn.ParameterList(torch.zeros(size) for size in settings.hidden)

    def forward(self, visible: Tensor) -> Tensor:
        first_biases, *later_biases = self.biases
        hidden = torch.tanh(self.state(visible) + first_biases)
        for weights, biases in zip(self.weights, later_biases, strict=True):
            hidden = torch.tanh(torch.addmm(biases, hidden, weights))
        return hidden


class MLPValueHead(nn.Module):
    def __init__(self, n_visible: int, settings: HeadSettings) -> None:
        super().__init__()
        self.body = _Body(n_visible, settings, for_values=True)
        self.weights = orthogonal(settings.hidden[-1], 1, 1.0)
        self.bias = nn.Parameter(torch.zeros(1))
        # A DBM's visible biases give its value a linear term. The aided MLP gets the same.
        self.state_biases = nn.Parameter(torch.zeros(n_visible)) if settings.centred else None
        self.settings = settings

    def forward(self, visible: Tensor, keys: Keys | None = None) -> Tensor:
        """Values (batch,) of visible units (batch, n_visible)."""
        values = torch.addmm(self.bias, self.body(visible), self.weights)[:, 0] * self.settings.value_scale
        return (
            values if self.state_biases is None else values + (visible @ self.state_biases) * self.settings.state_step
        )


class MLPPolicyHead(nn.Module):
    def __init__(self, n_visible: int, n_actions: int, settings: HeadSettings, fields: ArrayLike | None = None) -> None:
        super().__init__()
        self.body = _Body(n_visible, settings, for_values=False)
        self.actions = ActionWeights(settings.hidden[-1], n_actions, settings, fields)
        self.memory = RolloutMemory(self)

    def forward(self, visible: Tensor, keys: Keys | None = None) -> Tensor:
        """Logits (batch, n_actions) of visible units (batch, n_visible)."""
        couplings, biases = self.memory.constants(self.actions)
        return torch.addmm(biases, self.body(visible), couplings)
