"""Each step's advantage, worked out for a whole rollout at its end."""

from typing import Any

import numba
import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import obs_as_tensor

from ...policies.dbm import DBM
from . import critic
from .callbacks import age
from .critic import LinearCritic
from .replay import Replay
from .settings import ROLLOUTS_IN_AN_UPDATE, STATES_AT_ONCE

FIRST_HORIZON, STEPS_PER_HORIZON = 6.5, 380  # it starts at so many steps, and gains one for each so many played
CHARGE = 0.03  # for acting, in standardised advantage


class Advantages(BaseCallback):
    """Values a rollout's states together, which is faster than SB3's way and lets them share QPU submissions.

    With a `linear` critic come the other aids. The value head learns what that critic leaves unexplained. Each update
    learns from the last few rollouts, judged afresh. And the horizon starts short and grows towards that of `gamma`:
    quick effects are learned first, and late ones still count in the end.
    """

    model: Any

    def __init__(self, model: Any, linear: LinearCritic | None = None, idle_action: int | None = None) -> None:
        super().__init__()
        self.linear, self.idle_action = linear, idle_action
        self.replay = Replay(ROLLOUTS_IN_AN_UPDATE if linear else 1, model.n_steps, model.n_envs, model.device)
        if linear:
            model.rollout_buffer.get = self.replay.get
        if isinstance(body := model.policy.value_head.body, DBM):
            body.forecast.expected_for = 0  # it is asked for all its states at once
        self._last_rewards: np.ndarray | float = 0.0
        self._cut_short: dict[tuple[int, int], Any] = {}  # an episode's last observation, by step and environment

    def _on_rollout_start(self) -> None:
        self.model.policy.defer_values = True  # so SB3 also adds nothing to the reward at a time limit
        self._cut_short = {}

    def _on_step(self) -> bool:
        if np.count_nonzero(self.locals["dones"]):
            for env, info in enumerate(self.locals["infos"]):
                if self.locals["dones"][env] and info.get("TimeLimit.truncated"):
                    self._cut_short[self.model.rollout_buffer.pos, env] = info["terminal_observation"]
        return True

    def _on_training_end(self) -> None:
        self.model.policy.defer_values = False

    def _on_rollout_end(self) -> None:
        self.model.policy.defer_values = False
        self._record()
        buffer, steps, gamma = self.model.rollout_buffer, self.replay.steps, self.model.gamma
        described, latest = self._described(), slice(-buffer.buffer_size, None)
        before, after, rewards = described[steps["now"]], described[steps["next"]], steps["rewards"]
        if self.linear:
            gamma = min(gamma, 1 - 1 / (FIRST_HORIZON + self.model.num_timesteps / STEPS_PER_HORIZON))
            before[..., -3], before[..., -2] = steps["starts"], steps["last_rewards"]
            after[..., -2] = rewards * after[..., -1]
            old, new, going_on = before[..., 1:], after[..., 1:], steps["going_on"]
            bonuses = self.linear.learn(old[latest], new[latest], rewards[latest], going_on[latest], gamma)
            steps["bonuses"][latest] = bonuses
            rewards = self.linear.surprises(old, new, rewards + steps["bonuses"], gamma)
        values, onward = before[..., 0], gamma * steps["going_on"]
        differences = rewards + gamma * after[..., 0] - values
        advantages = gains = _discounted(differences, self.model.gae_lambda * onward)
        if self.linear:
            gains = _discounted(differences, critic.TRACE * onward)
            advantages = advantages / self.linear.usual_size(advantages[latest]) - self._charges()
        steps |= {"old_values": values, "advantages": advantages, "returns": values + gains}
        buffer.values[:], buffer.advantages[:] = values[latest], advantages[latest]
        buffer.returns[:] = steps["returns"][latest]

    def _record(self) -> None:
        buffer, policy = self.model.rollout_buffer, self.model.policy
        going_on = np.vstack([buffer.episode_starts[1:], self.locals["dones"]]) == 0
        seen = [_merge_steps(buffer.observations), self.locals["new_obs"]]
        tensors = [obs_as_tensor(observations, self.model.device) for observations in seen]
        tensors += [policy.obs_to_tensor(last)[0] for last in self._cut_short.values()]
        now = np.arange(going_on.size).reshape(going_on.shape)
        following = np.where(going_on, now + buffer.n_envs, -1)
        for row, place in enumerate(self._cut_short, now.size + buffer.n_envs):
            following[place] = row
        carried = buffer.rewards * going_on
        self.replay.add(
            torch.cat([policy.features_extractor.flatten(each) for each in tensors]),
            now=now,
            next=following,
            starts=buffer.episode_starts,
            going_on=going_on,
            actions=buffer.actions[..., 0],
            action_masks=getattr(buffer, "action_masks", np.zeros((*now.shape, 0))) > 0,
            old_log_prob=buffer.log_probs,
            rewards=buffer.rewards.astype(np.float64),
            last_rewards=np.vstack([self._last_rewards * np.ones(buffer.n_envs), carried[:-1]]),
            bonuses=np.zeros(now.shape),
        )
        self._last_rewards = carried[-1]

    @torch.no_grad()
    def _described(self) -> np.ndarray:
        """A row for each of the replay's observations, and last one of zeros for after an episode's own end.

        The columns are the head's value and the linear critic's features, with room for those of a step's history.
        """
        policy, pieces = self.model.policy, []
        for piece in self.replay.observations.split(STATES_AT_ONCE):
            states = policy.units(piece)
            columns = [policy.value_head(states).numpy(force=True)]
            if isinstance(body := policy.policy_head.body, DBM):
                body.prepare(states)
            if self.linear:
                columns.append(self.linear.reduced(states.summed(states.visible).numpy(force=True)))
            pieces.append(np.column_stack([*columns, np.zeros((len(piece), 2)), np.ones(len(piece))]))
        return np.vstack([*pieces, np.zeros(pieces[0].shape[1])])

    def _charges(self) -> np.ndarray | float:
        """Without them, the policy drifts among actions that seem to change nothing, some of which do harm later."""
        if self.idle_action is None:
            return 0.0
        acted = self.replay.steps["actions"] != self.idle_action
        return CHARGE * (1 - 1 / age(self.model)) * (acted - acted.mean())


def _merge_steps(observations: Any) -> Any:
    if isinstance(observations, dict):
        return {key: _merge_steps(array) for key, array in observations.items()}
    return observations.reshape(-1, *observations.shape[2:])


@numba.njit(cache=True, nogil=True)
def _discounted(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Sums of `values` (steps, envs) from each step on, each step discounting the later ones by its factor."""
    sums = values.copy()
    for step in range(len(sums) - 2, -1, -1):
        for env in range(sums.shape[1]):
            sums[step, env] += factors[step, env] * sums[step + 1, env]
    return sums
