"""From settings to the three parts of a policy: its visible units, its policy head and its value head."""

from itertools import pairwise
from math import sqrt

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from ..qsampling import Sampler
from . import layers
from .actions import OwnActions, TiedActions
from .dbm import DBM
from .entities import EntityUnits, Structure
from .heads import PolicyHead, ValueHead
from .mlp import MLP
from .published import PublishedHead
from .settings import HeadSettings
from .states import States, WholeUnits
from .visible import VisibleUnits


def assemble(
    code: VisibleUnits,
    n_actions: int,
    settings: HeadSettings,
    kinds: tuple[str, str],
    sampler: Sampler,
    layout: Structure | None,
    action_fields: ArrayLike | None,
    team_size: int,
) -> tuple[nn.Module, nn.Module, nn.Module]:
    """`kinds` holds `dbm` or `mlp` for the policy head, then for the value head."""
    if settings.estimator == "published":
        sizes = zip(kinds, (n_actions, 0), strict=True)
        policy_head, value_head = (_AsPublished(kind, code.n_entries, n, settings, sampler) for kind, n in sizes)
        return _RawUnits(code.n_entries), policy_head, value_head
    if layout and layout.entities and settings.ties_entities:
        units = EntityUnits(layout.entities, code.n_entries, layout.at_rest)
        actions = TiedActions(settings.hidden[-1], n_actions, layout, team_size)
    else:
        units = WholeUnits(code)
        actions = OwnActions(settings.hidden[-1], n_actions, layout.action_fields if layout else action_fields)

    def body(kind: str, spread: float, *, for_values: bool) -> DBM | MLP:
        if kind == "dbm":
            return DBM(units.n_visible, settings, sampler, spread)
        return MLP(units.n_visible, settings.hidden, spread, for_values=for_values)

    policy_head = PolicyHead(body(kinds[0], layers.POLICY_SPREAD, for_values=False), actions)
    value_head = ValueHead(body(kinds[1], layers.VALUE_SPREAD, for_values=True), units.n_visible)
    if isinstance(policy_head.body, DBM) and isinstance(value_head.body, DBM):
        policy_head.body.companions.append(value_head.body)
    return units, policy_head, value_head


class _RawUnits(nn.Module):
    def __init__(self, n_visible: int) -> None:
        super().__init__()
        self.n_visible = n_visible

    def forward(self, flat: Tensor) -> States:
        return States(flat, (), torch.arange(len(flat), device=flat.device)[:, None])


class _AsPublished(nn.Module):
    """A head of the published experiment: the authors' DBM, or SB3's own MLP. A value head has no actions."""

    def __init__(self, kind: str, n_visible: int, n_actions: int, settings: HeadSettings, sampler: Sampler) -> None:
        super().__init__()
        self.is_policy = n_actions > 0
        if kind == "dbm":
            self.body = PublishedHead(n_visible, n_actions, settings.hidden, settings.n_reads, sampler)
            return
        hidden = [_linear(*shape, sqrt(2)) for shape in pairwise((n_visible, *settings.hidden))]
        output = _linear(settings.hidden[-1], n_actions or 1, 0.01 if n_actions else 1)
        self.body = nn.Sequential(*(module for layer in hidden for module in (layer, nn.Tanh())), output)

    def forward(self, states: States) -> Tensor | tuple[Tensor, None]:
        output = self.body(states.visible)
        return (output, None) if self.is_policy else output.flatten()


def _linear(n_in: int, n_out: int, gain: float) -> nn.Linear:
    layer = nn.Linear(n_in, n_out)
    nn.init.orthogonal_(layer.weight, gain)  # pyright: ignore[reportArgumentType]
    nn.init.zeros_(layer.bias)
    return layer
