"""Real PrimAITE as a PettingZoo environment."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from ...common.errors import InputError
from ..layout import Layout
from .session import Session, Turn

Observations = dict[str, NDArray[Any]]
Infos = dict[str, dict[str, Any]]


class PrimaiteParallelEnv(ParallelEnv[str, NDArray[Any], Any]):
    """Every Blue agent of a scenario, each in its own spaces. It takes the arguments of `Session`, and `details`.

    An agent that has masks finds its valid actions in its info, as `action_mask`.

    Attributes:
        details: Whether the infos say what each step did.
    """

    metadata = {"name": "primaite", "render_modes": []}  # noqa: RUF012
    render_mode = None

    def __init__(self, scenario: str | Path, *, details: bool = True, **options: Any) -> None:
        self.session, self.details = Session(scenario, **options), details
        self._defenders = {defender.name: defender for defender in self.session.defenders}
        self.possible_agents, self.agents = list(self._defenders), []

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        return {name: self.session.layout(defender) for name, defender in self._defenders.items()}

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self._defenders[agent].observation_space

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self._defenders[agent].action_space

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        self.session.start_reset(seed)
        self.agents = list(self.possible_agents)
        turn = self.session.finish()
        return self._by_agent(turn.observations), self._infos(turn)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not self.agents:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        if set(actions) != set(self.agents):
            raise InputError(f"Give one action for each of {self.agents}, not for {list(actions)}.")
        self.session.start_step([actions[name] for name in self.agents], details=self.details)
        turn = self.session.finish()
        terminated, truncated = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, turn.truncated)
        if turn.truncated:
            self.agents = []
        return self._by_agent(turn.observations), self._by_agent(turn.rewards), terminated, truncated, self._infos(turn)

    def close(self) -> None:
        self.session.close()

    def _by_agent(self, values: list[Any]) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=True))

    def _infos(self, turn: Turn) -> Infos:
        masks = [{"action_mask": mask.astype(np.int8)} if mask.size else {} for mask in self.session.masks()]
        return self._by_agent([info | mask for info, mask in zip(turn.infos, masks, strict=True)])
