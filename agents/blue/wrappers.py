"""The reward aids, which stand between the record of true returns and PPO."""

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn


class RewardAids(VecEnvWrapper):
    """Reshapes the rewards that PPO learns from, without changing which policy is best.

    Args:
        venv: The environments.
        gamma: PPO's discount.
        changes: Learn from each reward's change since the last step. This is potential-based shaping with the last
            reward as the potential: lasting harm or repair is credited at once to the step that caused it.
        scale: Divide by the root mean square of the non-zero rewards so far.
    """

    def __init__(self, venv: VecEnv, *, gamma: float, changes: bool, scale: bool) -> None:
        super().__init__(venv)
        self.gamma, self.changes, self.scale = gamma, changes, scale
        self.moments = np.zeros(2)  # count and sum of squares
        self._last = np.zeros(self.num_envs)

    def reset(self) -> VecEnvObs:
        self._last[:] = 0
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, own_rewards, dones, infos = self.venv.step_wait()
        if self.changes and own_rewards.tobytes() == self._last.tobytes() and not dones.any():  # most steps
            return observations, np.zeros(self.num_envs, np.float32), dones, infos
        rewards = own_rewards.astype(np.float64)
        if self.changes:
            rewards -= self._last
            rewards[np.abs(rewards) <= 1e-9 * np.abs(self._last)] = 0  # rounding is no change
            self._last[:] = own_rewards
            for index in np.flatnonzero(dones):
                if not infos[index].get("TimeLimit.truncated"):
                    rewards[index] -= self.gamma * self._last[index]  # a final state has no potential
                self._last[index] = 0
        if self.scale and (count := np.count_nonzero(rewards)):
            self.moments += count, rewards @ rewards
            rewards /= np.sqrt(self.moments[1] / self.moments[0])
        return observations, rewards.astype(np.float32), dones, infos
