"""Each step's advantage, worked out for a whole rollout at its end."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import obs_as_tensor

from . import critic
from .callbacks import age
from .critic import LinearCritic
from .settings import STATES_AT_ONCE

FIRST_HORIZON, STEPS_PER_HORIZON = 8, 300  # it starts at so many steps, and gains one for each so many played
CHARGE = 0.08  # for acting, in standardised advantage


class Advantages(BaseCallback):
    """Values a rollout's states together, which is faster than SB3's way and lets them share QPU submissions.

    With a `linear` critic, the value head learns what that leaves unexplained, and the horizon starts short and grows
    towards that of `gamma`: quick effects are learned first, and late ones still count in the end.
    """

    model: Any

    def __init__(self, linear: LinearCritic | None, idle_action: int | None = None) -> None:
        super().__init__()
        self.linear, self.idle_action = linear, idle_action
        self._last_rewards: np.ndarray | float = 0.0
        self._cut_short: dict[tuple[int, int], Any] = {}  # an episode's last observation, by step and environment

    def _on_rollout_start(self) -> None:
        self.model.policy.defer_values = True  # so SB3 also adds nothing to the reward at a time limit
        self._cut_short = {}

    def _on_step(self) -> bool:
        if self.locals["dones"].any():
            for env, info in enumerate(self.locals["infos"]):
                if self.locals["dones"][env] and info.get("TimeLimit.truncated"):
                    self._cut_short[self.model.rollout_buffer.pos, env] = info["terminal_observation"]
        return True

    def _on_training_end(self) -> None:
        self.model.policy.defer_values = False

    def _on_rollout_end(self) -> None:
        self.model.policy.defer_values = False
        buffer, gamma = self.model.rollout_buffer, self.model.gamma
        going_on = np.vstack([buffer.episode_starts[1:], self.locals["dones"]]) == 0
        before, after = self._described(going_on)
        rewards = buffer.rewards.astype(np.float64)
        if self.linear:
            gamma = min(gamma, 1 - 1 / (FIRST_HORIZON + self.model.num_timesteps / STEPS_PER_HORIZON))
            before[..., -2] = np.vstack([self._last_rewards * np.ones(buffer.n_envs), (rewards * going_on)[:-1]])
            after[..., -2] = rewards * after[..., -1]
            self._last_rewards = rewards[-1] * going_on[-1]
            rewards = self.linear.surprises(before[..., 1:], after[..., 1:], rewards, going_on, gamma)
        differences = rewards + gamma * after[..., 0] - before[..., 0]
        advantages = _discounted(differences, gamma * self.model.gae_lambda * going_on)
        buffer.values[:] = before[..., 0]
        if self.linear:
            buffer.returns = (buffer.values + _discounted(differences, gamma * critic.TRACE * going_on)).astype(
                np.float32
            )
            buffer.advantages[:] = self.linear.standardised(advantages) - self._charges()
        else:
            buffer.returns, buffer.advantages[:] = (buffer.values + advantages).astype(np.float32), advantages

    def _charges(self) -> np.ndarray | float:
        """Without them, the policy drifts among actions that seem to change nothing, some of which do harm later."""
        if self.idle_action is None:
            return 0.0
        acted = self.model.rollout_buffer.actions[..., 0] != self.idle_action
        return CHARGE * (1 - 1 / age(self.model)) * (acted - acted.mean())

    @torch.no_grad()
    def _described(self, going_on: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The states before and after each step, shape (steps, envs, columns).

        The columns are the head's value, the linear critic's units, room for the last reward, and 1. After an episode's
        own end they are all 0.
        """
        buffer, policy = self.model.rollout_buffer, self.model.policy
        flatten, device = policy.features_extractor.flatten, self.model.device
        seen = [_merge_steps(buffer.observations), self.locals["new_obs"]]
        flat = [flatten(obs_as_tensor(observations, device)) for observations in seen]
        flat += [flatten(policy.obs_to_tensor(last)[0]) for last in self._cut_short.values()]
        pieces = []
        for piece in torch.cat(flat).split(STATES_AT_ONCE):
            states = policy.units(piece)
            columns = [policy.value_head(states).numpy(force=True)]
            if self.linear:
                columns.append(self.linear.reduced(states.summed(states.visible).numpy(force=True)))
            pieces.append(np.column_stack([*columns, np.zeros(len(piece)), np.ones(len(piece))]))
        n_regular = (buffer.buffer_size + 1) * buffer.n_envs
        regular, last = np.split(np.concatenate(pieces), [n_regular])
        regular = regular.reshape(buffer.buffer_size + 1, buffer.n_envs, -1)
        after = regular[1:] * going_on[..., None]
        for place, row in zip(self._cut_short, last, strict=True):
            after[place] = row
        return regular[:-1], after


def _merge_steps(observations: Any) -> Any:
    if isinstance(observations, dict):
        return {key: _merge_steps(array) for key, array in observations.items()}
    return observations.reshape(-1, *observations.shape[2:])


def _discounted(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Sums of `values` (steps, envs) from each step on, each step discounting the later ones by its factor."""
    sums = values.copy()
    for step in range(len(sums) - 2, -1, -1):
        sums[step] += factors[step] * sums[step + 1]
    return sums
