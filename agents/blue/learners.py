"""One round of an agent's training: a rollout and an update for PPO, or an episode for the floors."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError, RunError
from ...envs.factory import layout_of
from ...policies import DBMPolicy, DBMPolicyHead, HeadSettings, MaskableDBMPolicy
from .callbacks import Salience, Settling, StopAtLastEpisode, ValuesInOneBatch
from .checkpoint import Arrays, load_weights, model_arrays, restore_model
from .models import has_masks, make_model
from .run import Run
from .settings import RunSettings
from .wrappers import EpisodeLog, RewardAids


class PPOLearner:
    """Unmodified SB3 PPO, driven one rollout at a time."""

    def __init__(self, settings: RunSettings, log: EpisodeLog, qpu_ledger: Path) -> None:
        self.settings = settings
        self.aids = RewardAids(
            log, gamma=settings.gamma or 0, changes=bool(settings.reward_changes), scale=bool(settings.scale_rewards)
        )
        if settings.estimator:
            _load_kernels(settings.estimator)
        self.model = make_model(settings, self.aids, qpu_ledger)
        self.callbacks: list[BaseCallback] = [StopAtLastEpisode(log, settings.episodes)]
        self.sampler = self.salience = None
        if isinstance(policy := self.model.policy, DBMPolicy | MaskableDBMPolicy):
            self.sampler = policy.sampler
            if settings.salience:
                self.salience = Salience(policy.features_dim)
                self.callbacks.append(self.salience)
            # In this order, salience sees the rewards before actions are charged, and the advantages see them after.
            self.callbacks += [Settling(settings, layout_of(log).idle_action), ValuesInOneBatch()]

    def start_from(self, run: Run) -> None:
        self._restore_aids(load_weights(self.model, run, self.settings))  # the weights were learned at these scales

    def advance(self, logger: Logger) -> None:
        self.model.set_logger(logger)
        rollout_steps = self.model.n_steps * self.model.n_envs
        try:
            self.model.learn(rollout_steps, self.callbacks, log_interval=None, reset_num_timesteps=False)  # pyright: ignore[reportArgumentType]
        finally:  # whatever met the bad numbers first, they are the cause
            if not self.is_finite():
                raise RunError(
                    "The loss is not finite, so training stopped; the last checkpoint is intact. "
                    "Try a lower learning_rate, and check the environment's observations and rewards."
                )

    def is_finite(self) -> bool:
        return all(weights.detach().norm().isfinite() for weights in self.model.policy.parameters())

    def arrays(self) -> Arrays:
        salience = {"salience_sums": self.salience.sums} if self.salience else {}
        return model_arrays(self.model) | {"reward_moments": self.aids.moments} | salience

    def restore(self, arrays: Arrays, folder: Path) -> None:
        restore_model(self.model, arrays, folder, self.settings.env)
        self._restore_aids(arrays)

    def _restore_aids(self, arrays: Arrays) -> None:
        self.aids.moments = arrays["reward_moments"]
        if self.salience:
            self.salience.sums = arrays.get("salience_sums", self.salience.sums)


def _load_kernels(estimator: Literal["marginals", "truncated"]) -> None:
    """Compiling them takes seconds the first time, which must not count as an episode's."""
    DBMPolicyHead(1, 2, HeadSettings(hidden=(2, 2), estimator=estimator))(torch.ones(1, 1)).sum().backward()


class FloorLearner:
    """`do-nothing` and `random`, which learn nothing."""

    sampler = None

    def __init__(self, settings: RunSettings, log: EpisodeLog) -> None:
        self.settings, self.log = settings, log
        self._act: Callable[[Any], np.ndarray] | None = None

    def start_from(self, run: Run) -> None:
        raise InputError(f"`{self.settings.agent}` has no weights, so it cannot start from {run.path}.")

    def advance(self, logger: Logger) -> None:
        n_episodes = len(self.log.episodes)
        if self._act is None:
            self._act = floor_actor(
                self.settings.agent, self.log, np.random.default_rng([self.settings.seed, n_episodes])
            )
            self.log.reset()
        while len(self.log.episodes) == n_episodes:
            self.log.step(self._act(None))

    def is_finite(self) -> bool:
        return True

    def arrays(self) -> Arrays:
        return {}

    def restore(self, arrays: Arrays, folder: Path) -> None:
        """There is nothing but the episodes to restore."""


def floor_actor(agent: str, venv: VecEnv, generator: np.random.Generator) -> Callable[[Any], np.ndarray]:
    """A function from observations to one action per environment."""
    layout = layout_of(venv)
    if agent == "do-nothing":
        if layout.idle_action is None:
            raise InputError("This environment has no action that does nothing, so `do-nothing` cannot run in it.")
        return lambda _: np.full(venv.num_envs, layout.idle_action)
    if has_masks(venv):
        return lambda _: np.array([generator.choice(np.flatnonzero(mask)) for mask in get_action_masks(venv)])
    return lambda _: generator.integers(len(layout.action_fields), size=venv.num_envs)
