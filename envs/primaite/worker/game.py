# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Drives PrimAITE 3 and 4, whose scenarios are one YAML file or a folder with an episode schedule."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import primaite
from primaite.session.environment import PrimaiteGymEnv

from .details import describe_step
from .driver import IDLE_LABEL, Refusal
from .interpreter import tune_interpreter
from .one_hot import OneHotEncoder
from .schedule import Episodes
from .state import StateOnDemand
from .structure import describe_actions, describe_entries, describe_nodes

PACKAGE_DATA = Path(primaite.__file__).parent / "config" / "_package_data"
IS_4 = primaite.__version__.startswith("4.")
IDLE = "do-nothing" if IS_4 else "DONOTHING"


def packaged_scenarios() -> dict[str, Path]:
    folders = (schedule.parent for schedule in PACKAGE_DATA.glob("*/schedule.yaml"))
    return {path.stem: path for path in sorted([*PACKAGE_DATA.glob("*.yaml"), *folders])}


class ScenarioDriver:
    """A `Driver`. `PrimaiteGymEnv` builds each episode's game, which is stepped here, as that class steps it."""

    def __init__(self, scenario: Path, training_config: str | None, logs: bool) -> None:
        if training_config:
            raise Refusal(f"a training file goes with PrimAITE 2 lay-downs, and this is {primaite.__version__}")
        tune_interpreter()
        # Log folders are named by the second, so parallel workers would overwrite each other's.
        primaite.PRIMAITE_PATHS.user_sessions_path /= f"qblue-{os.getpid()}"
        self._episodes, self._logs = Episodes(scenario, logs), logs
        try:
            self.env = PrimaiteGymEnv(self._episodes(0))
        except StopIteration:
            raise Refusal("it has no proxy agent, so there is no Blue agent to train") from None
        settings = self.env.io.settings  # PrimAITE would also log the actions of episodes that nobody played
        self._saves_actions, settings.save_agent_actions = settings.save_agent_actions, False
        self._interface = self._current_interface()
        self._encoders = {name: OneHotEncoder(space) for name, (space, _) in self._interface.items()}
        self._masked = [name for name, agent in self.env.game.rl_agents.items() if _has_masks(agent)]

    def describe(self) -> dict[str, Any]:
        game, configs, defenders = self.env.game, _agent_configs(self._episodes(0)), {}
        for name, agent in game.rl_agents.items():
            manager = agent.observation_manager
            if observed := configs[name].get("observation_space"):
                manager = type(manager).from_config(observed)  # observing a link can swap the two ends in its name
            defenders[name] = {
                "entries": describe_entries(manager.obs, self._encoders[name].entries),
                "actions": describe_actions(agent.action_manager),
                "masked": name in self._masked,
            }
        steps = self._episodes.common_length() and game.options.max_episode_length
        return {"defenders": defenders, "episode_steps": steps, "nodes": describe_nodes(game)}

    def check_actions(self) -> None:
        for agent in self.env.game.rl_agents.values():
            _form_requests(agent.action_manager)

    def forget(self) -> None:
        """Every reset builds a new game anyway."""

    def reset(self, episode: int) -> str | None:
        self._finish_logs()
        config = self._episodes(episode)
        self._configs = _agent_configs(config)
        self.env.episode_scheduler = lambda _: config
        self.env.reset()
        if self._current_interface() != self._interface:
            raise Refusal("the schedule changes Blue's observation space or number of actions between episodes")
        game = self.env.game
        for agent in game.agents.values():
            # Before 3.3, green agents take their randomness from the operating system unless the scenario fixes it.
            if getattr(getattr(agent, "settings", None), "random_seed", "no such setting") is None:
                agent.rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002
        self._requests = {name: _form_requests(game.agents[name].action_manager) for name in self._masked}
        self._get_state = StateOnDemand(game.simulation.network) if IS_4 and not self._logs else game.get_sim_state
        return self._episodes.variant(episode)

    def step(self, actions: dict[str, int | None]) -> tuple[list[float], bool]:
        game = self.env.game
        for name, agent in game.rl_agents.items():
            if (action := actions.get(name)) is None:  # its own list need not have a way of doing nothing
                action = -1
                agent.action_manager.action_map[action] = (IDLE, {})
            agent.store_action(action)
        game.pre_timestep()
        game.apply_agent_actions()
        game.advance_timestep()
        self._state = self._get_state()
        game.update_agents(self._state)
        rewards = [float(game.agents[name].reward_function.current_reward) for name in actions]
        if game.save_step_metadata:
            first = game.agents[next(iter(actions))].most_recent_action
            self.env._write_step_metadata_json(game.step_counter - 1, first, self._state, rewards[0])
        return rewards, game.calculate_truncated()

    def observe(self, defender: str) -> list[np.ndarray]:
        game = self.env.game
        observation = self._encoders[defender](game.agents[defender].observation_manager.current_observation)
        if defender not in self._masked:
            return [observation]
        is_valid = game.simulation._request_manager.check_valid
        return [observation, np.array([is_valid(request, {}) for request in self._requests[defender]], bool)]

    def details(self) -> dict[str, Any]:
        return describe_step(self.env.game, self._state, self._configs)

    def close(self) -> None:
        self._finish_logs()

    def _finish_logs(self) -> None:
        """Logs a played episode's actions. One that nobody played leaves nothing, and gives its number back."""
        game, io, number = self.env.game, self.env.io, self.env.episode_counter
        if not self._logs:
            return
        if not game.step_counter:
            self.env.episode_counter = max(number - 1, 0)
            shutil.rmtree(io.session_path / "simulation_output" / f"episode_{number}", ignore_errors=True)
        elif self._saves_actions:
            io.write_agent_log({name: agent.history for name, agent in game.agents.items()}, number)
            if all(item.action == IDLE for agent in game.rl_agents.values() for item in agent.history):
                path = io.generate_agent_actions_save_path(number)
                path.rename(path.with_name(f"{path.stem}{IDLE_LABEL}.json"))

    def _current_interface(self) -> dict[str, tuple[Any, int]]:
        """Each defender's observation space and number of actions in this episode."""
        agents = self.env.game.rl_agents
        for name, agent in agents.items():
            if not agent.action_manager.action_map:
                raise Refusal(f"its proxy agent {name} has no actions")
        return {name: (a.observation_manager.space, len(a.action_manager.action_map)) for name, a in agents.items()}


def _has_masks(agent: Any) -> bool:
    """4.0 has the switch in its settings, 3.2 and 3.3 on the agent, and earlier ones nowhere."""
    return getattr(agent.config.agent_settings if IS_4 else agent, "action_masking", False)


def _form_requests(manager: Any) -> list[list[Any]]:
    return [manager.form_request(*manager.action_map[number]) for number in range(len(manager.action_map))]


def _agent_configs(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {agent["ref"]: agent for agent in config["agents"]}
