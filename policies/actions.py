"""The action units: their couplings to the entities' last hidden layers, and their biases.

An action's logit is a sum of terms. A term pairs one entity with one group of shared weights, so tens of thousands of
firewall actions need few terms.
"""

from math import log

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, pad

from ..common.errors import InputError
from . import prior
from .dbm import DBM
from .entities import Structure
from .mlp import MLP
from .states import States

# Step sizes, as multiples of the learning rate. What entities share learns fast, and what sets one apart slowly.
# Stored weights are multiplied by these and the heads' other steps, so changing one needs a migration.
ROLE_STEP, OPERATION_STEP, NETWORK_STEP = 3.5, 1.3, 0.02
OWN_BIAS_STEP, OWN_COUPLING_STEP = 0.4, 2.1
UNTIED_STEP = 5.0
SIGNATURE_SIZE = 0.45  # at the start; those of entities that matter then outgrow the others
CROWD = 32  # changed entities; more count as their mean, or an outage would drown out its own remedy
IDLE_ODDS = 0.45  # of doing nothing against doing anything, before learning

_DENSE_UP_TO = 2**18  # terms x actions; beyond this, looking terms up beats multiplying by zeros


class _Terms(nn.Module):
    """Adds up each action's terms, given as (n_actions, most terms) with -1 for none."""

    members: Tensor
    incidence: Tensor

    def __init__(self, terms: np.ndarray) -> None:
        super().__init__()
        present, n_terms = terms >= 0, int(terms.max()) + 1
        self.is_dense = n_terms * len(terms) <= _DENSE_UP_TO
        incidence = torch.zeros((n_terms, len(terms)) if self.is_dense else 0)
        if self.is_dense:
            incidence[terms[present], present.nonzero()[0]] = 1
        self.register_buffer("incidence", incidence, persistent=False)
        self.register_buffer("members", torch.from_numpy(np.where(present, terms, n_terms).T.copy()), persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        """Sums (batch, n_actions) of `values` (batch, n_terms)."""
        if self.is_dense:
            return values @ self.incidence
        if len(values) == 1:  # for which `embedding_bag` is slow
            return pad(values[0], (0, 1)).index_select(0, self.members.flatten()).view_as(self.members).sum(0)[None]
        return embedding_bag(self.members.T, pad(values, (0, 1)).T.contiguous(), mode="sum", padding_idx=-1).T


class TiedActions(nn.Module):
    """Actions that name entities, with weights that do not depend on which or how many entities there are.

    Attributes:
        operations: In sorted order. Each has a bias, and couplings to every entity of the network.
        groups: Each operation and role that occur together. A group has couplings to the entity in that role.
        group_of: Each term's group, shape (terms,); likewise `entity_of`.
        idle_odds: The prior's odds of doing nothing. A team's are higher, since each member's mistakes harm them all.
        own_biases: One for each term, so that entities in the same state can be treated differently.
        own_couplings: With `signatures`, a coupling of low rank from each term to each entity of the network, so that
            what shows at one can call for an action at another.
    """

    entity_of: Tensor
    group_of: Tensor
    idle_odds: Tensor
    crowd: Tensor

    def __init__(self, n_hidden: int, n_actions: int, layout: Structure, team_size: int = 1) -> None:
        super().__init__()
        roles, n_entities = list(layout.roles), len(layout.entities)
        if {len(layout.operations), *map(len, layout.roles.values())} != {n_actions} or not roles:
            raise InputError(f"A layout with entities needs operations and roles for each of {n_actions:,} actions.")
        self.named = np.column_stack(list(layout.roles.values())).astype(np.int64)
        if not -1 <= self.named.min() <= self.named.max() < n_entities or self.named.max() < 0:
            raise InputError(f"The layout's roles must name some of its {n_entities:,} entities, by their positions.")
        self.operations = sorted(set(layout.operations))
        numbers = {name: number for number, name in enumerate(self.operations)}
        self.operation_of = np.array([numbers[name] for name in layout.operations])
        self._idle = None if layout.idle_action is None else self.operation_of[layout.idle_action]
        self.register_buffer("idle_odds", torch.tensor(team_size * (1 + IDLE_ODDS) - 1, dtype=torch.float64))

        codes = (self.operation_of[:, None] * len(roles) + np.arange(len(roles))) * n_entities + self.named
        terms = np.full(self.named.shape, -1)
        pairs, terms[self.named >= 0] = np.unique(codes[self.named >= 0], return_inverse=True)
        groups, group_of = np.unique(pairs // n_entities, return_inverse=True)
        self.groups = [(self.operations[group // len(roles)], roles[group % len(roles)]) for group in groups]
        self.terms = _Terms(np.column_stack([terms, len(pairs) + self.operation_of]))
        self.register_buffer("crowd", torch.tensor(float(CROWD)))
        self.register_buffer("entity_of", torch.from_numpy(pairs % n_entities), persistent=False)
        self.register_buffer("group_of", torch.from_numpy(group_of), persistent=False)

        self.couplings = nn.Parameter(torch.zeros(len(groups), n_hidden))
        self.biases = nn.Parameter(torch.zeros(len(self.operations)))
        self.network_couplings = nn.Parameter(torch.zeros(len(self.operations), n_hidden))
        self.own_biases = nn.Parameter(torch.zeros(len(pairs)))
        self.own_couplings = nn.Parameter(torch.zeros(len(pairs), n_hidden))
        self.signatures = nn.Parameter(torch.randn(n_entities, n_hidden).sign() * SIGNATURE_SIZE)

    @property
    def log_shares(self) -> np.ndarray:
        """Each operation's weight in the prior."""
        logs = np.zeros(len(self.operations))
        if self._idle is not None:
            logs[self._idle] = log(self.idle_odds.item() * max(1, len(logs) - 1))
        return logs

    def log_prior(self, states: States) -> Tensor:
        logs = prior.log_prior(states.merged_rows.numpy(force=True), self.named, self.operation_of, self.log_shares)
        return torch.from_numpy(logs).to(states.rows.device)

    def forward(self, body: DBM | MLP, states: States) -> Tensor:
        """Logits (batch, n_actions), less the prior: each action's bias, less its mean energy."""
        assert states.rest is not None
        spins = body.spins(states)
        at = torch.add(self.group_of, states.rows.index_select(1, self.entity_of), alpha=len(self.groups))
        named = (spins @ self.couplings.T).flatten().index_select(0, at.flatten()).view(at.shape)
        changes = embedding(states.rows, spins) - spins.index_select(0, states.rest)
        n_changed = (states.merged_rows != states.rest).sum(1)
        if max(n_changed.tolist()) > self.crowd.item():
            changes = changes * (self.crowd / n_changed).clamp(max=1)[:, None, None]
        plain, signed = changes.sum(1), (changes * self.signatures).sum(1)
        own = torch.addmm(self.own_biases, signed, self.own_couplings.T, beta=OWN_BIAS_STEP, alpha=OWN_COUPLING_STEP)
        shared = torch.addmm(self.biases, plain, self.network_couplings.T, beta=OPERATION_STEP, alpha=NETWORK_STEP)
        return self.terms(torch.cat([torch.add(own, named, alpha=ROLE_STEP), shared], dim=1))


class OwnActions(nn.Module):
    """The case of one entity, which every action names. Each has its own weights, and shares more by its `fields`.

    Args:
        n_hidden: Units in the last hidden layer.
        n_actions: Number of actions.
        fields: Shape (n_actions, n_fields): each action's kind, then its arguments, with -1 where it has none. Kinds
            start equally likely.
    """

    logs: Tensor

    def __init__(self, n_hidden: int, n_actions: int, fields: ArrayLike | None = None) -> None:
        super().__init__()
        fields = np.zeros((n_actions, 1), np.int64) if fields is None else np.asarray(fields)
        if fields.ndim != 2 or len(fields) != n_actions:
            raise InputError(f"action_fields needs one row for each of {n_actions} actions, not shape {fields.shape}.")
        _, kinds, kind_sizes = np.unique(fields[:, 0], return_inverse=True, return_counts=True)
        logs = np.log(n_actions / (len(kind_sizes) * kind_sizes[kinds]), dtype=np.float32)
        self.register_buffer("logs", torch.from_numpy(logs), persistent=False)
        terms = np.column_stack([np.arange(n_actions), shared_terms(fields)])
        terms[:, 1:][terms[:, 1:] >= 0] += n_actions
        self.terms = _Terms(terms)
        self.weights = nn.Parameter(torch.zeros(n_hidden + 1, terms.max() + 1))  # couplings, and last the biases

    def log_prior(self, states: States) -> Tensor:
        return self.logs.expand(len(states.rows), -1)

    def forward(self, body: DBM | MLP, states: States) -> Tensor:
        """Logits (batch, n_actions), less the prior."""
        weights = self.terms(self.weights) * UNTIED_STEP
        return (body.gains(states, weights[:-1]) + weights[-1])[states.rows[:, 0]]


def shared_terms(fields: np.ndarray) -> np.ndarray:
    """Numbers the values of `fields` (n_actions, n_fields) that some actions share and others lack; -1 for the rest."""
    terms, count = np.full(fields.shape, -1), 0
    for column, values in enumerate(fields.T):
        distinct, inverse, sizes = np.unique(values, return_inverse=True, return_counts=True)
        is_shared = (distinct >= 0) & (sizes > 1) & (sizes < len(fields))
        terms[:, column] = np.where(is_shared, count + is_shared.cumsum() - 1, -1)[inverse]
        count += is_shared.sum()
    return terms
