"""The hidden units of an MLP head: the control for the DBM, with the same inputs and outputs."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from .layers import StateWeights, orthogonal
from .states import States

STEP = 0.2  # between hidden layers, as a multiple of the learning rate: the same as a DBM's


class MLP(nn.Module):
    """Tanh layers in place of a `DBM`. Only a value head has `output` weights."""

    def __init__(self, n_visible: int, sizes: Sequence[int], spread: float, *, for_values: bool) -> None:
        super().__init__()
        self.state = StateWeights(n_visible, sizes[0], spread)
        self.weights = nn.ParameterList(orthogonal(*shape, 1 / STEP) for shape in pairwise(sizes))
        self.biases = nn.ParameterList(torch.zeros(size) for size in sizes)
        if for_values:
            self.output = orthogonal(sizes[-1], 1, 1.0)

    def spins(self, states: States) -> Tensor:
        first_biases, *later_biases = self.biases
        hidden = torch.tanh(self.state(states.visible) + first_biases)
        for weights, biases in zip(self.weights, later_biases, strict=True):
            hidden = torch.tanh(torch.addmm(biases, hidden, weights, alpha=STEP))
        return hidden

    def worth(self, states: States) -> Tensor:
        return self.spins(states) @ self.output[:, 0]

    def gains(self, states: States, couplings: Tensor) -> Tensor:
        return self.spins(states) @ couplings
