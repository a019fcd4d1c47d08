"""Agents that learn nothing, against which the others are read."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError, RunError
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
        self.callbacks: list[Any] = []
        self._act, self._observations = self.actor(deterministic=False), None

    def start_from(self, run: Run) -> None:
        raise InputError(f"`{self.settings.agent}` has no weights, so it cannot start from {run.path}.")

    def advance(self, logger: Logger) -> None:
        n_episodes = len(self.log.episodes)
        if self._observations is None:
            self._act = self._actor([self.settings.seed, n_episodes])
            self._observations = self.log.reset()
        while len(self.log.episodes) == n_episodes:
            self._observations = self.log.step(self._act(self._observations))[0]

    def actor(self, deterministic: bool) -> Callable[[Any], np.ndarray]:
        return self._actor(self.settings.seed)

    def _actor(self, seed: int | Sequence[int]) -> Callable[[Any], np.ndarray]:
        if self.settings.kind.is_own:
            return _function_actor(self.settings.load_code("function"), self.log)
        return reference_actor(self.settings.kind.rule, self.log, seed)

    def is_finite(self) -> bool:
        return True

    def arrays(self) -> Arrays:
        return {}

    def restore(self, run: Run) -> None:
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


def _function_actor(function: Callable[..., Any], venv: VecEnv) -> Callable[[Any], np.ndarray]:
    """`function` takes one observation, and also `layout` and `mask` if it has such parameters."""
    layout, wanted = layout_of(venv), inspect.signature(function).parameters
    n_actions, masked = len(layout.action_names), has_masks(venv)
    numbers: dict[Any, int] = {key: number for number, name in enumerate(layout.action_names) for key in (name, number)}

    def choose(observations: Any, row: int, mask: np.ndarray) -> int:
        is_dict = isinstance(observations, dict)
        observation = {key: part[row] for key, part in observations.items()} if is_dict else observations[row]
        extras = {name: value for name, value in (("layout", layout), ("mask", mask)) if name in wanted}
        action = np.asarray(function(observation, **extras))
        if action.size != 1 or action.item() not in numbers:
            raise RunError(f"The function gave {action!s:.60}: not an action's name, nor a number below {n_actions}.")
        return numbers[action.item()]

    def act(observations: Any) -> np.ndarray:
        masks = get_action_masks(venv) if masked else np.broadcast_to(True, (venv.num_envs, n_actions))
        return np.array([choose(observations, row, mask) for row, mask in enumerate(masks)])

    return act
