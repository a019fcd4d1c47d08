"""Policy and value heads over either kind of hidden units."""

import torch
from torch import Tensor, nn

from .actions import OwnActions, TiedActions
from .dbm import DBM
from .mlp import MLP
from .states import States

VALUE_SCALE = 0.05
LINEAR_STEP = 0.3  # of the visible units' biases, as a multiple of the learning rate


class PolicyHead(nn.Module):
    """An action's logit is the negative free energy of the network's machine, with the state and the action clamped."""

    def __init__(self, body: DBM | MLP, actions: TiedActions | OwnActions) -> None:
        super().__init__()
        self.body, self.actions = body, actions

    def forward(self, states: States) -> tuple[Tensor, Tensor]:
        """Logits, and the part of them that is the log of the prior. Each (batch, n_actions), up to a constant."""
        log_prior = self.actions.log_prior(states)
        return self.actions(self.body, states) + log_prior, log_prior


class ValueHead(nn.Module):
    """A state's value is the negative free energy of the network's machine, with that state clamped."""

    scale: Tensor

    def __init__(self, body: DBM | MLP, n_visible: int) -> None:
        super().__init__()
        self.body = body
        self.state_biases = nn.Parameter(torch.zeros(n_visible))
        self.offset = nn.Parameter(torch.zeros(()))
        self.register_buffer("scale", torch.tensor(VALUE_SCALE))  # its temperature

    def forward(self, states: States) -> Tensor:
        """Values (batch,)."""
        each = torch.addmv(self.body.worth(states) * self.scale, states.visible, self.state_biases, alpha=LINEAR_STEP)
        return states.summed(each[:, None])[:, 0] + self.offset
