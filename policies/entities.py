"""Observations as the states of a network's entities, of which few are ever distinct."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..common.errors import InputError
from .states import States


class Structure(Protocol):
    """What the heads read of a `qblue.envs.Layout`."""

    @property
    def action_fields(self) -> NDArray[np.int64]: ...
    @property
    def idle_action(self) -> int | None: ...
    @property
    def entities(self) -> Sequence[Any]: ...
    @property
    def operations(self) -> Sequence[str]: ...
    @property
    def roles(self) -> Mapping[str, NDArray[np.int64]]: ...
    @property
    def at_rest(self) -> Sequence[float]: ...


class EntityUnits(nn.Module):
    """One visible unit for each feature of each kind of entity, and one for the kind itself.

    A sign's unit is counted from what most entities of the kind show at rest, so that what never varies does not drive
    every update. Without `at_rest`, the first observation stands for it.

    Attributes:
        features: Each unit's kind and feature, in sorted order. The feature of the kind itself is "".
    """

    centre: Tensor
    first: Tensor

    def __init__(self, entities: Sequence[Any], n_entries: int, at_rest: Sequence[float] = ()) -> None:
        super().__init__()
        named = [{"", *each.traits, *(sign[0] for sign in each.signs)} for each in entities]
        self.features = sorted({(each.kind, name) for each, own in zip(entities, named, strict=True) for name in own})
        self.n_visible = len(self.features)
        unit = {feature: number for number, feature in enumerate(self.features)}
        signs = [
            (number, unit[each.kind, name], *span)
            for number, each in enumerate(entities)
            for name, *span in [*each.signs, *((trait, 0, -np.inf, np.inf) for trait in ("", *each.traits))]
        ]
        table = np.array(sorted(signs), np.float64)
        self.owners, self.units, self.entries = table[:, :3].T.astype(np.int64, order="C")
        self.lows, self.highs = table[:, 3:].T.astype(np.float32, order="C")
        if not ((self.entries >= 0) & (self.entries < n_entries)).all():
            raise InputError(f"The layout has a sign outside the observation's {n_entries:,} entries.")
        self.kinds = np.array([unit[kind, ""] for kind, _ in self.features])
        self._is_sign = np.bincount(self.units, np.isfinite(self.lows), len(unit)) > 0
        self._salts = np.random.default_rng(0).integers(2**62, size=len(unit))
        self.register_buffer("centre", torch.full((len(unit),), torch.nan))
        self.register_buffer("first", torch.full((n_entries,), torch.nan))
        if len(at_rest):
            if np.shape(at_rest) != (n_entries,):
                raise InputError(f"The layout's at_rest must have the flat observation's {n_entries:,} entries.")
            self._start(torch.as_tensor(np.asarray(at_rest, np.float32)))

    def forward(self, flat: Tensor) -> States:
        """The states of observations (batch, entries)."""
        first, centre = self.first.numpy(force=True), self.centre.numpy(force=True)
        if np.isnan(first[0]):
            self._start(flat[0].detach())
            return self(flat)
        observations = np.concatenate([first[None], flat.numpy(force=True)])
        visible, keys, rows = self._read(observations, centre)
        rows = torch.from_numpy(rows).to(flat.device)
        states = States(torch.from_numpy(visible).to(flat.device), keys.tolist(), rows[1:], rows[0])
        return self._with_gradients(states, flat) if flat.requires_grad else states

    def _with_gradients(self, merged: States, flat: Tensor) -> States:
        """Gives each entity a row of its own. A sign's slope is its change from the value one lower or, at 0, to 1."""
        values, lows, highs = flat[:, self.entries], flat.new_tensor(self.lows), flat.new_tensor(self.highs)
        lower = (values - 1).where(values >= 1, values)
        now, before, after = (((lows <= x) & (x <= highs)).to(flat.dtype) for x in (values, lower, lower + 1))
        shown = now + (after - before) * (values - values.detach())
        cells = torch.as_tensor(self.owners * self.n_visible + self.units, device=flat.device).expand(len(flat), -1)
        off = flat.new_ones(len(flat), merged.rows.shape[1] * self.n_visible).scatter_reduce(
            1, cells, 1 - shown, "prod"
        )
        own = merged.visible[merged.rows.flatten()] + (off.detach() - off).view(-1, self.n_visible)
        keys = [*merged.keys, *(merged.keys[row] for row in merged.rows.flatten().tolist())]
        rows = len(merged.keys) + torch.arange(len(own), device=flat.device).view(merged.rows.shape)
        return States(torch.cat([merged.visible, own]), keys, rows, merged.rest, merged.rows)

    def _read(self, observations: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        signs = self.owners, self.units, self.entries, self.lows, self.highs
        return _distinct_states(observations, *signs, self._salts, self.kinds, centre)

    def _start(self, observation: Tensor) -> None:
        self.first.copy_(observation.nan_to_num())
        visible, _, rows = self._read(self.first.numpy(force=True)[None], np.zeros(self.n_visible, np.float32))
        counts = visible[rows[0]].sum(0)
        usual = torch.from_numpy(self._is_sign & (2 * counts > counts[self.kinds])).to(self.centre)
        self.centre.copy_(torch.where(self.centre.isnan(), usual, self.centre))


@numba.njit(cache=True, nogil=True)
def number_keys(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """Numbers the distinct values of `keys` (n,), whose bits must be well mixed, in order of appearance."""
    mask = (4 << int(np.log2(len(keys)))) - 1
    examples, numbers, count = np.full(mask + 1, -1, np.int32), np.empty(len(keys), np.int64), 0
    for position, key in enumerate(keys):
        slot = (key >> 24) & mask
        while examples[slot] >= 0 and keys[examples[slot]] != key:
            slot = (slot + 1) & mask
        if examples[slot] < 0:
            examples[slot], numbers[position] = position, count
            count += 1
        else:
            numbers[position] = numbers[examples[slot]]
    return numbers, count


@numba.njit(cache=True, nogil=True)
def _distinct_states(
    observations: np.ndarray,
    owners: np.ndarray,
    units: np.ndarray,
    entries: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    salts: np.ndarray,
    kinds: np.ndarray,
    centre: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Visible units, keys and rows, as in `States`. Signs are sorted by entity, then by unit."""
    n_entities = owners[-1] + 1
    all_keys = np.zeros((len(observations), n_entities), np.int64)
    for state, observation in enumerate(observations):
        last = -1
        for sign in range(len(owners)):
            if lows[sign] <= observation[entries[sign]] <= highs[sign]:
                if last < 0 or units[sign] != units[last] or owners[sign] != owners[last]:
                    all_keys[state, owners[sign]] += salts[units[sign]]
                last = sign
    rows, count = number_keys(all_keys.ravel())
    visible, keys, done = np.zeros((count, len(salts)), np.float32), np.empty(count, np.int64), 0
    for position, row in enumerate(rows):
        if row == done:
            state, entity = divmod(position, n_entities)
            first, stop = np.searchsorted(owners, entity), np.searchsorted(owners, entity + 1)
            for sign in range(first, stop):
                if lows[sign] <= observations[state, entries[sign]] <= highs[sign]:
                    visible[row, units[sign]] = 1
            for unit in range(len(salts)):
                if kinds[unit] == kinds[units[first]]:
                    visible[row, unit] -= centre[unit]
            keys[row] = all_keys[state, entity]
            done += 1
    return visible, keys, rows.reshape(all_keys.shape)
