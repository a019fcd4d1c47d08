"""Flattens nested observations as `gymnasium.spaces.flatten` does, but walks the space once and not at every step."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces

from .driver import Refusal


class OneHotEncoder:
    """Encodes a tree of `Dict` spaces with `Discrete` leaves, which is what all of PrimAITE's observations are.

    Attributes:
        entries: For each entry of the encoding, the keys to its leaf and the value that it stands for.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        self.entries: list[tuple[tuple[Any, ...], int]] = []
        self._leaves: list[tuple[tuple[Any, ...], dict[int, int]]] = []  # the keys to a leaf; each value's position
        self._add(space, ())

    def __call__(self, observation: Any) -> np.ndarray:
        """Shape (len(entries),), int64."""
        ones = []
        for keys, positions in self._leaves:
            value = observation
            for key in keys:
                value = value[key]
            if value not in positions:
                raise Refusal(f"PrimAITE's observation {_join(keys)} is {value!r}, which is outside its own space")
            ones.append(positions[value])
        encoded = np.zeros(len(self.entries), np.int64)
        encoded[ones] = 1
        return encoded

    def _add(self, space: spaces.Space[Any], keys: tuple[Any, ...]) -> None:
        if isinstance(space, spaces.Dict):
            for key, inner in space.spaces.items():
                self._add(inner, (*keys, key))
        elif isinstance(space, spaces.Discrete):
            values = range(space.start, space.start + space.n)
            self._leaves.append((keys, {value: position for position, value in enumerate(values, len(self.entries))}))
            self.entries.extend((keys, value) for value in values)
        else:
            raise Refusal(f"the observation {_join(keys)} is a {type(space).__name__}; only Dict and Discrete work")


def _join(keys: tuple[Any, ...]) -> str:
    return "/".join(map(str, keys))
