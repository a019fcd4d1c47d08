"""The learner of every agent that has weights."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...common.errors import RunError
from ...envs.factory import layout_of
from ...policies import DBMPolicy, DBMPolicyHead, HeadSettings, MaskableDBMPolicy
from .callbacks import Salience, Settling, StopAtLastEpisode, ValuesInOneBatch
from .checkpoint import Arrays, load_weights, model_arrays, restore_model
from .episode_log import EpisodeLog
from .interface import Interface
from .matching import check_same_meaning
from .models import has_masks, make_model
from .run import Run
from .settings import RunSettings
from .wrappers import RewardAids


class PPOLearner:
    """Unmodified SB3 PPO, driven one rollout at a time."""

    def __init__(self, settings: RunSettings, log: EpisodeLog, qpu_ledger: Path | None) -> None:
        self.settings = settings
        self.aids = RewardAids(log, gamma=settings.gamma, changes=settings.reward_changes, scale=settings.scale_rewards)
        if settings.kind.is_sampled:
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

    @property
    def updated(self) -> bool:
        return bool(self.model.policy.optimizer.state)

    def start_from(self, run: Run) -> None:
        check_same_meaning(run, self.settings, Interface.of(self.aids))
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

    def actor(self, deterministic: bool) -> Callable[[Any], np.ndarray]:
        policy: Any = self.model.policy
        policy.set_training_mode(False)
        masked = has_masks(self.aids)

        @torch.no_grad()
        def act(observations: Any) -> np.ndarray:
            masks = {"action_masks": get_action_masks(self.aids)} if masked else {}
            distribution = policy.get_distribution(policy.obs_to_tensor(observations)[0], **masks)
            return distribution.get_actions(deterministic).cpu().numpy()

        return act

    def is_finite(self) -> bool:
        return all(weights.detach().norm().isfinite() for weights in self.model.policy.parameters())

    def arrays(self) -> Arrays:
        salience = {"salience_sums": self.salience.sums} if self.salience else {}
        return model_arrays(self.model) | {"reward_moments": self.aids.moments} | salience

    def restore(self, run: Run, arrays: Arrays) -> None:
        check_same_meaning(run, self.settings, Interface.of(self.aids))
        restore_model(self.model, arrays, run.path, self.settings.env)
        self._restore_aids(arrays)

    def _restore_aids(self, arrays: Arrays) -> None:
        self.aids.moments = arrays["reward_moments"]
        if self.salience:
            self.salience.sums = arrays.get("salience_sums", self.salience.sums)


def _load_kernels(estimator: Literal["marginals", "truncated"]) -> None:
    """Compiling them takes seconds the first time, which must not count as an episode's."""
    DBMPolicyHead(1, 2, HeadSettings(hidden=(2, 2), estimator=estimator))(torch.ones(1, 1)).sum().backward()
