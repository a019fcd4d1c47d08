"""A policy as a plain function of named rows of numbers, which is what traces and exports need."""

from math import prod
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from ...envs.layout import Layout
from ...policies import DBMPolicy, MaskableDBMPolicy
from ...qsampling import make_sampler


def use_mean_field(policy: Any) -> None:
    """Makes a policy a plain function of its observation. SB3's own is one already."""
    if isinstance(policy, DBMPolicy | MaskableDBMPolicy) and policy.sampler.name != "mean-field":
        policy.use_sampler(make_sampler("mean-field"))


class FlatObservations:
    """A `Dict`'s parts follow each other in its own order, and a category is one entry.

    Attributes:
        names: One for each entry. Where the environment gives none, they are numbered.
    """

    def __init__(self, space: spaces.Space, layout: Layout) -> None:
        self._is_dict = isinstance(space, spaces.Dict)
        parts = space.spaces if isinstance(space, spaces.Dict) else {"observation": space}
        self._shapes = {key: part.shape or () for key, part in parts.items()}
        numbered = [f"{key} {entry}" for key, shape in self._shapes.items() for entry in range(prod(shape))]
        self.names = list(layout.observation_names) if len(layout.observation_names) == len(numbered) else numbered

    def flatten(self, observations: Any) -> np.ndarray:
        """A `VecEnv`'s observations as float32, shape (batch, entries)."""
        parts = [observations[key] for key in self._shapes] if self._is_dict else [observations]
        return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, dtype=np.float32)

    @torch.no_grad()
    def log_probs(self, policy: Any, flat: np.ndarray) -> np.ndarray:
        """An SB3 policy's, without masks, shape (batch, actions)."""
        columns = np.split(flat, np.cumsum([prod(shape) for shape in self._shapes.values()])[:-1], axis=1)
        parts = {key: own.reshape(-1, *shape) for (key, shape), own in zip(self._shapes.items(), columns, strict=True)}
        observations, _ = policy.obs_to_tensor(parts if self._is_dict else parts["observation"])
        return policy.get_distribution(observations).distribution.logits.cpu().numpy()
