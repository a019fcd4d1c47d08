"""The simulator as a Stable-Baselines3 vector environment, with one compiled call for the whole batch."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ...common.errors import InputError
from ..layout import Layout
from .scenario import Scenario
from .simulator import Simulator


class NetworkVecEnv(VecEnv):
    """`n_envs` copies of one network. They are rows of shared arrays, so they share their attributes and methods."""

    def __init__(self, scenario: Scenario, n_envs: int) -> None:
        self.simulator = Simulator(scenario, n_envs)
        self.render_mode = None
        super().__init__(n_envs, self.simulator.observation_space, self.simulator.action_space)
        self._shape = (n_envs, *self.simulator.observation_space.shape)

    @property
    def layout(self) -> Layout:
        return self.simulator.layout

    def reset(self) -> NDArray[np.int64]:
        observations = self.simulator.reset(self._seeds)
        self._reset_seeds()
        self._reset_options()
        return observations.reshape(self._shape)

    def step_async(self, actions: np.ndarray) -> None:
        actions = np.asarray(actions)
        if actions.size != self.num_envs or actions.dtype.kind not in "iu":
            raise InputError(
                f"Expected {self.num_envs} whole numbers as actions, not {actions.size} of {actions.dtype}."
            )
        self.simulator.actions[:] = actions.ravel()

    def step_wait(self) -> VecEnvStepReturn:
        simulator = self.simulator
        observations, rewards = simulator.step().reshape(self._shape), simulator.rewards.copy()
        if simulator.clock < simulator.episode_steps:
            return observations, rewards, np.zeros(self.num_envs, bool), [{} for _ in range(self.num_envs)]
        infos = [{"terminal_observation": last, "TimeLimit.truncated": True} for last in observations]
        first = simulator.reset([None] * self.num_envs).reshape(self._shape)
        return first, rewards, np.ones(self.num_envs, bool), infos

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        raise AttributeError(f"The batched simulator has no separate environments on which to call {method_name!r}.")

    def env_is_wrapped(self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
