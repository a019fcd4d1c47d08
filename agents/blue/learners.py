"""One round of an agent's training: a rollout and an update for PPO, or an episode for the floors."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.common.vec_env import VecEnv

from ...envs.errors import InputError, RunError
from ...envs.factory import layout_of
from ...policies import DBMPolicy, MaskableDBMPolicy
from .checkpoint import Arrays, load_weights, model_arrays, restore_model
from .models import Model, has_masks, make_model
from .settings import RunSettings
from .wrappers import EpisodeLog, RewardAids

_VALUE_BATCH = 1024


class PPOLearner:
    """Unmodified SB3 PPO, driven one rollout at a time."""

    def __init__(self, settings: RunSettings, log: EpisodeLog, qpu_ledger: Path) -> None:
        self.settings = settings
        self.aids = RewardAids(
            log, gamma=settings.gamma or 0, changes=bool(settings.reward_changes), scale=bool(settings.scale_rewards)
        )
        self.model = make_model(settings, self.aids, qpu_ledger)
        policy = self.model.policy
        self.sampler = None
        if isinstance(policy, DBMPolicy | MaskableDBMPolicy):
            self.sampler, policy.defer_values = policy.sampler, True
        self._hooks = _RolloutHooks(lambda: len(log.episodes) >= settings.episodes, self.sampler is not None)

    def start_from(self, folder: Path) -> None:
        load_weights(self.model, folder, self.settings.env)

    def advance(self, logger: Logger) -> None:
        self.model.set_logger(logger)
        rollout_steps = self.model.n_steps * self.model.n_envs
        try:
            self.model.learn(rollout_steps, self._hooks, log_interval=None, reset_num_timesteps=False)  # pyright: ignore[reportArgumentType]
        finally:  # whatever met the bad numbers first, they are the cause
            if not self.is_finite():
                raise RunError(
                    "The loss is not finite, so training stopped; the last checkpoint is intact. "
                    "Try a lower learning_rate, and check the environment's observations and rewards."
                )

    def is_finite(self) -> bool:
        return all(weights.detach().sum().isfinite() for weights in self.model.policy.parameters())

    def arrays(self) -> Arrays:
        return model_arrays(self.model) | {"reward_moments": self.aids.moments}

    def restore(self, arrays: Arrays, folder: Path) -> None:
        restore_model(self.model, arrays, folder, self.settings.env)
        self.aids.moments = arrays["reward_moments"]


class _RolloutHooks(BaseCallback):
    """Stops at the last episode, and values a rollout's states in one batch, which spares most QPU submissions."""

    model: Model

    def __init__(self, enough: Callable[[], bool], values_are_deferred: bool) -> None:
        super().__init__()
        self.enough, self.values_are_deferred = enough, values_are_deferred

    def _on_step(self) -> bool:
        return not self.enough() or self.model.rollout_buffer.pos == self.model.n_steps - 1

    @torch.no_grad()
    def _on_rollout_end(self) -> None:
        if not self.values_are_deferred:
            return
        buffer: Any = self.model.rollout_buffer
        steps = max(1, _VALUE_BATCH // buffer.n_envs)
        for start in range(0, buffer.buffer_size, steps):
            chosen = slice(start, start + steps)
            observations = _each(buffer.observations, lambda array, chosen=chosen: np.concatenate(array[chosen]))
            buffer.values[chosen] = self._values(observations).cpu().numpy().reshape(-1, buffer.n_envs)
        buffer.compute_returns_and_advantage(self._values(self.locals["new_obs"]), self.locals["dones"])

    def _values(self, observations: Any) -> torch.Tensor:
        return self.model.policy.predict_values(obs_as_tensor(observations, self.model.device))


def _each(observations: Any, change: Callable[[np.ndarray], np.ndarray]) -> Any:
    if isinstance(observations, dict):
        return {key: change(array) for key, array in observations.items()}
    return change(observations)


class FloorLearner:
    """`do-nothing` and `random`, which learn nothing."""

    sampler = None

    def __init__(self, settings: RunSettings, log: EpisodeLog) -> None:
        self.settings, self.log = settings, log
        self._act: Callable[[Any], np.ndarray] | None = None

    def start_from(self, folder: Path) -> None:
        raise InputError(f"`{self.settings.agent}` has no weights, so it cannot start from {folder}.")

    def advance(self, logger: Logger) -> None:
        n_episodes = len(self.log.episodes)
        if self._act is None:
            self._act = floor_actor(self.settings.agent, self.log, np.random.default_rng([self.settings.seed, n_episodes]))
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
