"""A batch of observations as the heads take it, and the case in which each observation is one entity."""

from collections.abc import Hashable, Sequence
from hashlib import sha256
from math import sqrt
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .visible import VisibleUnits

_ACTIVE_AT_FULL_SCALE = 12  # with more units on, each counts for less, so that their summed field keeps its size


class States(NamedTuple):
    """
    Attributes:
        visible: The distinct states of entities as visible units, shape (distinct, n_visible).
        keys: One for each of those, equal for equal states in any batch.
        rows: Each entity's row of `visible`, shape (batch, entities).
        rest: Its row in the first observation ever seen, shape (entities,). None if an observation is one entity.
        alike: Where equal states are kept apart for their gradients, what `rows` would have been.
    """

    visible: Tensor
    keys: Sequence[Hashable]
    rows: Tensor
    rest: Tensor | None = None
    alike: Tensor | None = None

    def summed(self, amounts: Tensor) -> Tensor:
        """Sums `amounts` (distinct, n) over the entities, less the same sum at rest: shape (batch, n).

        Entities that are as they first were add nothing.
        """
        if self.rest is None:
            return amounts[self.rows[:, 0]]
        ones = amounts.new_ones(()).expand(self.rows.shape)
        counts = amounts.new_zeros(len(self.rows), len(amounts)).scatter_add_(1, self.rows, ones)
        return (counts - self.rest.bincount(minlength=len(amounts))) @ amounts


def state_keys(rows: Tensor) -> list[bytes]:
    """A short key for each row of (batch, n), equal for equal rows."""
    return [sha256(row).digest() for row in rows.contiguous().numpy(force=True)]


class WholeUnits(nn.Module):
    """The whole observation as one entity, its units counted from those of the first observation ever seen."""

    centre: Tensor

    def __init__(self, code: VisibleUnits) -> None:
        super().__init__()
        self.code, self.n_visible = code, code.features_dim
        self.scale = min(1.0, sqrt(_ACTIVE_AT_FULL_SCALE / code.most_active))
        self.register_buffer("centre", torch.full((self.n_visible,), torch.nan))

    def forward(self, flat: Tensor) -> States:
        """The states of observations (batch, entries). Those that need gradients are not merged."""
        keys = state_keys(flat)
        rows = torch.arange(len(flat), device=flat.device)
        if len(flat) > 1 and not flat.requires_grad:
            examples = {key: row for row, key in enumerate(keys)}
            row_of = {key: row for row, key in enumerate(examples)}
            rows = rows.new_tensor([row_of[key] for key in keys])
            flat, keys = flat.index_select(0, rows.new_tensor(list(examples.values()))), list(examples)
        visible = self.code(flat)
        if self.centre[0].isnan():
            self.centre.copy_(visible[0].detach())
        return States((visible - self.centre).mul_(self.scale), keys, rows[:, None])
