"""Observations as visible units between 0 and 1."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import PyTorchObs

# Wide ranges hold both small state codes and link loads of 1e9, so their steps begin at one and then grow tenfold.
_WIDE_KNOTS = np.array([1, 2, 3, 4, 5, 10, *(10.0**power for power in range(2, 11))])
_FRACTION_KNOTS = np.array([0.01, 0.03, 0.1, 0.3])
_NARROW_RANGE = 64
_FLOAT_LEVELS = 16

_Unit = tuple[float, float, float]  # rises from `start` over `width`, and is off again past `end`


class VisibleUnits(BaseFeaturesExtractor):
    """Categories become one-hot units. Each number becomes a thermometer code, whose units fill up one after another.

    Takes raw observations, not SB3's preprocessed ones. Numbers that already lie between 0 and 1 pass unchanged.
    """

    source: torch.Tensor
    start: torch.Tensor
    slope: torch.Tensor
    end: torch.Tensor

    def __init__(self, observation_space: spaces.Space) -> None:
        entries = list(_entries(observation_space))
        source = np.repeat(np.arange(len(entries)), [len(units) for units in entries])
        start, width, end = np.array([unit for units in entries for unit in units], np.float32).reshape(-1, 3).T
        super().__init__(observation_space, len(source))
        self.n_entries = len(entries)
        self.most_active = int(np.isinf(end).sum()) + len(np.unique(source[np.isfinite(end)]))
        self.has_categories = bool(np.isfinite(end).any())
        for name, values in {"source": source, "start": start, "slope": 1 / width, "end": end}.items():
            self.register_buffer(name, torch.from_numpy(values.copy()), persistent=False)

    def flatten(self, observations: PyTorchObs) -> torch.Tensor:
        """Observations as float rows, shape (batch, entries)."""
        if isinstance(observations, dict):
            assert isinstance(self._observation_space, spaces.Dict)
            return torch.cat([self.flatten(observations[key]) for key in self._observation_space.spaces], dim=1)
        return (observations if observations.ndim == 2 else observations.reshape(len(observations), -1)).float()

    def forward(self, observations: PyTorchObs) -> torch.Tensor:
        """Visible units, shape (batch, features_dim)."""
        values = self.flatten(observations).index_select(1, self.source)
        if self.has_categories:
            return ((values - self.start) * self.slope).clamp_(0, 1) * (values <= self.end)
        return values.sub_(self.start).mul_(self.slope).clamp_(0, 1)


def _entries(space: spaces.Space, nested: bool = False) -> Iterator[list[_Unit]]:
    """The units of each entry of the flattened observation."""
    if isinstance(space, spaces.Dict) and not nested:
        for part in space.spaces.values():
            yield from _entries(part, nested=True)
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        for first, size in zip(np.ravel(space.start), np.ravel(sizes), strict=True):
            yield [(value - 1, 1, value) for value in range(int(first), int(first + size))]
    elif isinstance(space, spaces.MultiBinary):
        yield from [_thermometer(np.array([0, 1]))] * int(np.prod(space.shape))
    elif isinstance(space, spaces.Box) and is_image_space(space):
        yield from [_thermometer(np.array([0, 255]))] * space.low.size
    elif isinstance(space, spaces.Box):
        whole = not np.issubdtype(space.low.dtype, np.floating)
        for low, high in zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True):
            yield _thermometer(_knots(low, high, whole))
    else:
        raise ValueError(f"DBM heads cannot read {space}. Flatten it with gymnasium.wrappers.FlattenObservation.")


def _knots(low: float, high: float, whole: bool) -> np.ndarray:
    if 0 <= low <= high <= 1:
        return np.array([0, 1])
    if high - low <= _NARROW_RANGE:
        return np.arange(low, high + 1) if whole else np.unique(np.linspace(low, high, _FLOAT_LEVELS + 1))
    steps = _WIDE_KNOTS if whole else np.concatenate([_FRACTION_KNOTS, _WIDE_KNOTS])
    origin = min(max(low, 0), high)
    return np.unique(np.clip(origin + np.concatenate([-steps, [0], steps]), low, high))


def _thermometer(knots: np.ndarray) -> list[_Unit]:
    return [(start, stop - start, np.inf) for start, stop in pairwise(knots.tolist())]
