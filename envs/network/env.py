"""The simulator as a Gymnasium environment."""

from operator import index
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ..layout import Layout
from .scenario import Scenario
from .simulator import Simulator


class NetworkEnv(gymnasium.Env[NDArray[np.int64], Any]):
    """One network to defend. Episodes have a fixed length and end by truncation."""

    def __init__(self, scenario: Scenario) -> None:
        self.simulator = Simulator(scenario, 1)
        self.observation_space = self.simulator.observation_space
        self.action_space = self.simulator.action_space
        self._shape = self.simulator.observation_space.shape

    @property
    def layout(self) -> Layout:
        return self.simulator.layout

    @property
    def action_table(self) -> NDArray[np.int32]:
        """Each action's fields as PrimAITE 2 numbers them, shape (actions, 7); node actions are padded with -1."""
        return self.simulator.worlds.actions.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.int64], dict[str, Any]]:
        super().reset(seed=seed)
        return self.simulator.reset([seed]).reshape(self._shape), {}

    def step(self, action: Any) -> tuple[NDArray[np.int64], float, bool, bool, dict[str, Any]]:
        simulator = self.simulator
        simulator.actions[0] = index(action)
        observation = simulator.step().reshape(self._shape)
        return observation, simulator.rewards.item(), False, simulator.clock >= simulator.episode_steps, {}
