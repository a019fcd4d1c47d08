"""A batch of observations as the heads take it, and the case in which each observation is one entity."""

from collections.abc import Hashable, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from xxhash import xxh3_128_digest

from .visible import VisibleUnits

_ACTIVE_AT_FULL_SCALE = 12  # with more units on, each counts for less, so that their summed field keeps its size


class States(NamedTuple):
    """
    Attributes:
        visible: The distinct states of entities as visible units, shape (distinct, n_visible).
        keys: One for each of those, equal for equal states in any batch.
        rows: Each entity's row of `visible`, shape (batch, entities).
        rest: Its row when the network is at rest, shape (entities,). None if an observation is one entity.
        alike: Where equal states are kept apart for their gradients, what `rows` would have been.
    """

    visible: Tensor
    keys: Sequence[Hashable]
    rows: Tensor
    rest: Tensor | None = None
    alike: Tensor | None = None

    @property
    def merged_rows(self) -> Tensor:
        return self.rows if self.alike is None else self.alike

    def summed(self, amounts: Tensor) -> Tensor:
        """Sums `amounts` (distinct, n) over the entities, less the same sum at rest: shape (batch, n).

        Entities that are as they are at rest add nothing.
        """
        if self.rest is None:
            return amounts[self.rows[:, 0]]
        ones = amounts.new_ones(()).expand(self.rows.shape)
        counts = amounts.new_zeros(len(self.rows), len(amounts)).scatter_add_(1, self.rows, ones)
        return (counts - self.rest.bincount(minlength=len(amounts))) @ amounts


def state_keys(rows: Tensor) -> list[bytes]:
    """A short key for each row of (batch, n), equal for equal rows."""
    return list(map(xxh3_128_digest, np.ascontiguousarray(rows.numpy(force=True))))


def merge_equal(rows: Tensor) -> tuple[Tensor, Tensor, list[bytes]]:
    """Where an example of each distinct row of (batch, n) stands, which of them each row is, and their keys.

    Rows that need gradients stay apart.
    """
    keys = state_keys(rows)
    if len(keys) == 1 or rows.requires_grad:
        positions = torch.arange(len(keys), device=rows.device)
        return positions, positions, keys
    examples = dict(zip(keys, range(len(keys)), strict=True))
    numbers = {key: number for number, key in enumerate(examples)}
    positions = torch.from_numpy(np.array([*examples.values(), *map(numbers.get, keys)])).to(rows.device)
    return positions[: len(examples)], positions[len(examples) :], list(examples)


class WholeUnits(nn.Module):
    """The whole observation as one entity, its units counted from those of the first observation ever seen."""

    centre: Tensor

    def __init__(self, code: VisibleUnits) -> None:
        super().__init__()
        self.code, self.n_visible = code, code.features_dim
        self.scale = min(1.0, sqrt(_ACTIVE_AT_FULL_SCALE / code.most_active))
        self.register_buffer("centre", torch.full((self.n_visible,), torch.nan))

    def forward(self, flat: Tensor) -> States:
        """The states of observations (batch, entries)."""
        examples, rows, keys = merge_equal(flat)
        visible = self.code(flat.index_select(0, examples))
        if self.centre[0].isnan():
            self.centre.copy_(visible[0].detach())
        return States((visible - self.centre).mul_(self.scale), keys, rows[:, None])
