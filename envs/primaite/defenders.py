"""What one Blue agent observes and can do, and several of them as one team."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ...common.errors import InputError
from .insight import is_idle

NOTHING = object()  # stands for doing nothing, where a defender has no such action of its own


class Defender:
    """A Blue agent's spaces.

    Attributes:
        description: What the worker said of it.
    """

    def __init__(self, name: str, description: Mapping[str, Any]) -> None:
        self.name, self.description, self.masked = name, description, bool(description["masked"])
        if "entries" in description:
            self.observation_space = spaces.Box(0, 1, (len(description["entries"]),), np.int64)
        else:
            self.observation_space = _build_space(**description["observation_space"])
        self.n_actions = len(description.get("actions") or description["action_table"])
        self.action_space = spaces.Discrete(self.n_actions)
        self._blank = np.zeros(self.observation_space.shape or (), self.observation_space.dtype)

    def read(self, payload: bytearray, start: int) -> tuple[NDArray[Any], NDArray[np.bool_], int]:
        """Its observation and mask from a worker's reply, and where they end. Without masks, the mask is empty."""
        blank = self._blank
        observation = np.frombuffer(payload, blank.dtype, blank.size, start).reshape(blank.shape)
        mask = np.frombuffer(payload, np.bool_, self.masked * self.n_actions, start + blank.nbytes)
        return observation, mask, start + blank.nbytes + mask.size


class Team:
    """Defenders in common spaces, so that one policy can play them all.

    The common observation has every entry that any of them has, and holds 0 in those that a defender lacks. The common
    actions are likewise all of theirs, and a defender's mask allows only its own.

    Attributes:
        union: The common spaces. For defenders that are alike, they are their own.
    """

    def __init__(self, members: Sequence[Defender]) -> None:
        self.members, self.union = members, members[0]
        self._alike = all(member.description == self.union.description for member in members)
        if self._alike:
            return
        entries, self._entries = _merge([(e[0], e) for e in member.description["entries"]] for member in members)
        actions, self._actions = _merge([(str(a[2]), a) for a in member.description["actions"]] for member in members)
        masked = any(member.masked or member.n_actions < len(actions) for member in members)
        self.union = Defender("team", {"entries": entries, "actions": actions, "masked": masked})

    def observation(self, member: int, own: NDArray[Any]) -> NDArray[Any]:
        if self._alike:
            return own
        common = np.zeros(len(self.union.description["entries"]), own.dtype)
        common[self._entries[member]] = own
        return common

    def mask(self, member: int, own: NDArray[np.bool_]) -> NDArray[np.bool_]:
        if self._alike:
            return own.copy()
        common = np.zeros(self.union.n_actions, np.bool_)
        common[self._actions[member]] = own if self.members[member].masked else True
        return common

    def own_action(self, member: int, common: int) -> object:
        if self._alike:
            return common
        if (own := np.flatnonzero(self._actions[member] == common)).size:
            return int(own[0])
        if 0 <= common < self.union.n_actions and is_idle(self.union.description["actions"][common][0]):
            return NOTHING  # so that the whole team can do nothing, as a baseline
        raise InputError(f"Action {common} is not one of {self.members[member].name}'s. Its mask says which are.")


def _merge(lists: Iterable[list[tuple[Hashable, Any]]]) -> tuple[list[Any], list[NDArray[np.int64]]]:
    """The items of all the lists, once for each key, and where each list's items are. Repeats in a list stay apart."""
    merged: dict[tuple[Hashable, int], tuple[int, Any]] = {}
    places = []
    for items in lists:
        repeats: Counter[Hashable] = Counter()
        found = []
        for key, item in items:
            repeats[key] += 1
            found.append(merged.setdefault((key, repeats[key]), (len(merged), item))[0])
        places.append(np.array(found, np.int64))
    return [item for _, item in merged.values()], places


def _build_space(dtype: str, nvec: Any = None, low: Any = None, high: Any = None) -> spaces.Space[NDArray[Any]]:
    if nvec is not None:
        return spaces.MultiDiscrete(nvec, dtype=dtype)
    return spaces.Box(np.array(low, dtype), np.array(high, dtype), dtype=np.dtype(dtype).type)
