"""Agents that learn nothing, against which the others are read."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError
from ...envs import network
from ...envs.factory import layout_of
from .checkpoint import Arrays
from .episode_log import EpisodeLog
from .models import has_masks
from .run import Run
from .settings import RunSettings


class Reference:
    """A `Learner` that only plays."""

    sampler, updated = None, False

    def __init__(self, settings: RunSettings, log: EpisodeLog) -> None:
        self.settings, self.log = settings, log
        self._act, self._observations = self.actor(deterministic=False), None

    def start_from(self, run: Run) -> None:
        raise InputError(f"`{self.settings.agent}` has no weights, so it cannot start from {run.path}.")

    def advance(self, logger: Logger) -> None:
        n_episodes = len(self.log.episodes)
        if self._observations is None:
            self._act = reference_actor(self.settings.kind.rule, self.log, [self.settings.seed, n_episodes])
            self._observations = self.log.reset()
        while len(self.log.episodes) == n_episodes:
            self._observations = self.log.step(self._act(self._observations))[0]

    def actor(self, deterministic: bool) -> Callable[[Any], np.ndarray]:
        return reference_actor(self.settings.kind.rule, self.log, self.settings.seed)

    def is_finite(self) -> bool:
        return True

    def arrays(self) -> Arrays:
        return {}

    def restore(self, run: Run, arrays: Arrays) -> None:
        """There is nothing but the episodes to restore."""


def reference_actor(rule: Any, venv: VecEnv, seed: int | Sequence[int]) -> Callable[[Any], np.ndarray]:
    """A function from observations to one action per environment, for a `Kind.rule`."""
    layout, generator = layout_of(venv), np.random.default_rng(seed)
    if rule == "scripted":
        return network.scripted_defender(venv)
    if rule == "idle":
        if layout.idle_action is None:
            raise InputError("This environment has no action that does nothing, so `do-nothing` cannot run in it.")
        return lambda _: np.full(venv.num_envs, layout.idle_action)
    if has_masks(venv):
        return lambda _: np.array([generator.choice(np.flatnonzero(mask)) for mask in get_action_masks(venv)])
    return lambda _: generator.integers(len(layout.action_fields), size=venv.num_envs)
