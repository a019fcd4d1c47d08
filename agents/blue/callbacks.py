"""What the trainer does around SB3's rollouts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import PyTorchObs
from stable_baselines3.common.utils import ConstantSchedule, obs_as_tensor

from .episode_log import EpisodeLog
from .settings import STATES_AT_ONCE, RunSettings

_DOUBT = 4.0  # changes of a unit that count as having met no reward, so that one coincidence proves little
_FULL_SALIENCE = 1.6


class _RolloutCallback(BaseCallback):
    model: Any

    def _on_step(self) -> bool:
        return True

    def _observations(self, overlap: int = 0) -> Iterator[tuple[slice, PyTorchObs]]:
        """The rollout in pieces: their steps, and their observations (steps x envs, ...) with `overlap` steps more."""
        buffer = self.model.rollout_buffer
        length = max(1, STATES_AT_ONCE // buffer.n_envs)
        for start in range(0, buffer.buffer_size - overlap, length):
            stop = min(start + length, buffer.buffer_size - overlap)
            yield (
                slice(start, stop),
                obs_as_tensor(_rows(buffer.observations, start, stop + overlap), self.model.device),
            )


class StopAtLastEpisode(_RolloutCallback):
    """Ends a rollout early once the run has its episodes. A rollout that is complete anyway still gets its update."""

    def __init__(self, log: EpisodeLog, episodes: int) -> None:
        super().__init__()
        self.log, self.episodes = log, episodes

    def _on_step(self) -> bool:
        return len(self.log.episodes) < self.episodes or self.model.rollout_buffer.pos == self.model.n_steps - 1


class ValuesInOneBatch(_RolloutCallback):
    """Values a rollout's states together at its end. That is faster, and lets them share QPU submissions."""

    def _on_rollout_start(self) -> None:
        self.model.policy.defer_values = True

    @torch.no_grad()
    def _on_rollout_end(self) -> None:
        buffer, policy = self.model.rollout_buffer, self.model.policy
        policy.defer_values = False
        for steps, observations in self._observations():
            buffer.values[steps] = policy.predict_values(observations).reshape(-1, buffer.n_envs).numpy(force=True)
        last_values = policy.predict_values(obs_as_tensor(self.locals["new_obs"], self.model.device))
        buffer.compute_returns_and_advantage(last_values, self.locals["dones"])


class Settling(_RolloutCallback):
    """Moves from exploring to exploiting. With age = 1 + updates / `settle_after`:

    - `ent_coef` is divided by the age, and the learning rate by its root.
    - Every action but doing nothing is charged `action_cost` x (1 - 1 / age). Without a charge, the policy drifts
      among actions that seem harmless, some of which do harm much later.

    The schedule does not depend on the run's length, so a short run is the start of a long one. With `settle_after` at
    0 nothing decays, and the charge is whole from the start.
    """

    def __init__(self, settings: RunSettings, idle_action: int | None) -> None:
        super().__init__()
        self.settings: Any = settings
        self.idle_action, self.charge = idle_action, settings.action_cost

    def _on_rollout_start(self) -> None:
        if self.settings.settle_after:
            age = 1 + self.model.num_timesteps / (self.model.n_steps * self.model.n_envs * self.settings.settle_after)
            self.model.ent_coef = self.settings.ent_coef / age
            self.model.lr_schedule = ConstantSchedule(self.settings.learning_rate / age**0.5)
            self.charge = self.settings.action_cost * (1 - 1 / age)

    def _on_rollout_end(self) -> None:
        if self.idle_action is not None:
            buffer = self.model.rollout_buffer
            buffer.rewards -= self.charge * (buffer.actions[..., 0] != self.idle_action)


class Salience(_RolloutCallback):
    """Turns up the visible units whose changes go with rewards, and lets the rest share one unit's worth of signal.

    A network's observation is mostly firewall entries and the like. At equal volume, a policy explains each lucky
    action by them, and learns nothing that holds in the next episode.

    Attributes:
        sums: Shape (5, n_visible), over all steps so far: steps, reward sizes, each unit's distance from the centre,
            its changes, and its changes weighted by the reward's size.
    """

    def __init__(self, n_visible: int) -> None:
        super().__init__()
        self.sums = np.zeros((5, n_visible))

    def _on_rollout_end(self) -> None:
        buffer = self.model.rollout_buffer
        for steps, observations in self._observations(overlap=1):
            units = self.model.policy.centred_units(observations).numpy(force=True)
            within_episode = 1 - buffer.episode_starts[steps.start + 1 : steps.stop + 1].ravel()
            reward_sizes = np.abs(buffer.rewards[steps].ravel()).clip(max=1) * within_episode
            changes = np.abs(units[buffer.n_envs :] - units[: -buffer.n_envs])
            self.sums[:2] += [[within_episode.sum()], [reward_sizes.sum()]]
            self.sums[2] += within_episode @ np.abs(units[buffer.n_envs :])
            self.sums[3:] += np.stack([within_episode, reward_sizes]) @ changes

    def _on_training_end(self) -> None:
        """Runs after the update, which must see the same inputs as its rollout did."""
        n_steps, reward_sizes, distances, changes, rewarded_changes = self.sums
        if n_steps[0]:
            beyond_chance = (rewarded_changes - changes * reward_sizes / n_steps).clip(min=0) / (changes + _DOUBT)
            shared = 1 / (1 + (distances / n_steps).sum())
            self.model.policy.salience.copy_(torch.from_numpy(_FULL_SALIENCE * beyond_chance + shared))


def _rows(observations: Any, start: int, stop: int) -> Any:
    if isinstance(observations, dict):
        return {key: _rows(array, start, stop) for key, array in observations.items()}
    return observations[start:stop].reshape(-1, *observations.shape[2:])
