"""The learner of every agent that has weights."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...common.errors import InputError, RunError
from ...envs.factory import layout_of
from .advantages import Advantages
from .callbacks import StopAtLastEpisode, fade_exploration
from .checkpoint import Arrays, model_arrays, restore_progress, section
from .critic import LinearCritic
from .episode_log import EpisodeLog
from .interface import Interface
from .matching import load_weights
from .models import has_masks, make_model
from .run import Run
from .settings import RunSettings


class PPOLearner:
    """Unmodified SB3 PPO, driven one rollout at a time."""

    def __init__(self, settings: RunSettings, log: EpisodeLog, qpu_ledger: Path | None) -> None:
        self.settings, self.log = settings, log
        self.model = make_model(settings, log, qpu_ledger)
        self.callbacks: list[BaseCallback] = [StopAtLastEpisode(log, settings.episodes)]
        self.sampler = self.critic = self.replay = None
        self._updated_before = False
        if settings.kind.heads:
            policy: Any = self.model.policy
            self.sampler = policy.sampler
            if settings.aids:
                self.critic = LinearCritic(policy.units.n_visible, log.num_envs)
            advantages = Advantages(self.model, self.critic, layout_of(log).idle_action)
            self.replay = advantages.replay
            self.callbacks.append(advantages)

    @property
    def updated(self) -> bool:
        return self._updated_before or bool(self.model.policy.optimizer.state)

    def start_from(self, run: Run) -> str | None:
        arrays, carried = load_weights(self.model, run, self.settings, Interface.of(self.log))
        self._restore_critic(arrays, whole=not carried)
        return carried

    def advance(self, logger: Logger) -> None:
        self.model.set_logger(logger)
        if self.settings.aids:
            fade_exploration(self.model, self.settings.ent_coef, self.settings.learning_rate)
        rollout_steps = self.model.n_steps * self.model.n_envs
        try:
            self.model.learn(rollout_steps, self.callbacks, log_interval=None, reset_num_timesteps=False)  # pyright: ignore[reportArgumentType]
        finally:  # whatever met the bad numbers first, they are the cause
            if not self.is_finite():
                raise RunError(
                    "The loss is not finite, so training stopped; the last checkpoint is intact. "
                    "Try a lower learning_rate, and check the environment's observations and rewards."
                )

    def actor(self, deterministic: bool) -> Callable[[Any], np.ndarray]:
        policy: Any = self.model.policy
        policy.set_training_mode(False)
        masked = has_masks(self.log)

        @torch.no_grad()
        def act(observations: Any) -> np.ndarray:
            masks = {"action_masks": get_action_masks(self.log)} if masked else {}
            distribution = policy.get_distribution(policy.obs_to_tensor(observations)[0], **masks)
            return distribution.get_actions(deterministic).cpu().numpy()

        return act

    def is_finite(self) -> bool:
        return all(weights.detach().norm().isfinite() for weights in self.model.policy.parameters())

    def arrays(self) -> Arrays:
        parts = {"critic": self.critic.arrays, "replay": self.replay.arrays()} if self.critic and self.replay else {}
        own = {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}
        return model_arrays(self.model) | own

    def restore(self, run: Run) -> None:
        arrays, carried = load_weights(self.model, run, self.settings, Interface.of(self.log))
        if carried:
            raise InputError(f"The environment has changed since {run.path} began. Use --init-from for a new run.")
        self._updated_before = not run.untrained
        restore_progress(self.model, arrays)
        self._restore_critic(arrays, whole=True)
        if self.replay:
            self.replay.restore(section(arrays, "replay."))

    def _restore_critic(self, arrays: Arrays, *, whole: bool) -> None:
        """Its sums belong to one network, but the reward's unit goes wherever the value head does."""
        if self.critic:
            names = [name for name in (self.critic.arrays if whole else ["changes"]) if f"critic.{name}" in arrays]
            self.critic.arrays |= {name: arrays[f"critic.{name}"].copy() for name in names}
