# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Drives PrimAITE 3 and 4, whose scenarios are one YAML file or a folder with an episode schedule."""

from __future__ import annotations

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np
import primaite
from primaite.session.environment import PrimaiteGymEnv
from primaite.session.episode_schedule import build_scheduler
from primaite.session.io import PrimaiteIO

from .driver import Refusal
from .one_hot import OneHotEncoder
from .structure import describe_entries, describe_nodes

PACKAGE_DATA = Path(primaite.__file__).parent / "config" / "_package_data"
MAX_KEPT_VARIANTS = 32


def packaged_scenarios() -> dict[str, Path]:
    folders = (schedule.parent for schedule in PACKAGE_DATA.glob("*/schedule.yaml"))
    return {path.stem: path for path in sorted([*PACKAGE_DATA.glob("*.yaml"), *folders])}


class Episodes:
    """PrimAITE's scheduler, with the settings changed that cost time and do not affect the simulation.

    A schedule parses its YAML again for every episode, so the variants of a short one are kept.
    """

    def __init__(self, scenario: Path, logs: bool) -> None:
        self._scheduler, self._logs = build_scheduler(scenario), logs
        schedule = getattr(self._scheduler, "schedule", {0: ()})
        self._variants = [tuple(schedule[episode]) for episode in range(len(schedule))]
        examples = {variant: episode for episode, variant in enumerate(self._variants)}
        few = len(examples) <= MAX_KEPT_VARIANTS
        self._kept = {variant: self._load(episode) for variant, episode in examples.items()} if few else {}

    def __call__(self, episode: int) -> dict[str, Any]:
        if not self._kept:
            return self._load(episode)
        return copy.deepcopy(self._kept[self._variants[episode % len(self._variants)]])

    def common_length(self) -> int | None:
        """Steps in an episode, if every variant is known to state the same number."""
        lengths = {config["game"].get("max_episode_length") for config in self._kept.values()}
        return lengths.pop() if len(lengths) == 1 else None

    def _load(self, episode: int) -> dict[str, Any]:
        config = self._scheduler(episode)
        if not self._logs:
            fields = PrimaiteIO.Settings.model_fields
            config["io_settings"] = {name: False for name, field in fields.items() if field.annotation is bool}
        for agent in config.get("agents") or ():
            if (agent.get("agent_settings") or {}).get("flatten_obs"):
                agent["agent_settings"]["flatten_obs"] = False  # half of a step's time; OneHotEncoder does it instead
        return config


class ScenarioDriver:
    """A `Driver` for `PrimaiteGymEnv`."""

    def __init__(self, scenario: Path, training_config: str | None, logs: bool) -> None:
        if training_config:
            raise Refusal(f"a training file goes with PrimAITE 2 lay-downs, and this is {primaite.__version__}")
        # Log folders are named by the second, so parallel workers would overwrite each other's.
        primaite.PRIMAITE_PATHS.user_sessions_path /= f"qblue-{os.getpid()}"
        self._episodes = Episodes(scenario, logs)
        try:
            self.env = PrimaiteGymEnv(self._episodes(0))
        except StopIteration:
            raise Refusal("it has no proxy agent, so there is no Blue agent to train") from None
        self._encode = OneHotEncoder(self.env.agent.observation_manager.space)
        self._interface = self._current_interface()
        agent = self.env.agent  # 4.0 has the switch in its settings, 3.2 and 3.3 on the agent, and earlier ones nowhere
        self._masked = getattr(agent.config.agent_settings if hasattr(agent, "config") else agent, "action_masking", 0)

    def describe(self) -> dict[str, Any]:
        manager = self.env.agent.action_manager
        entries = describe_entries(self.env.agent.observation_manager.obs, self._encode.entries)
        actions = []
        for number in range(len(manager.action_map)):
            kind, options = manager.action_map[number]
            arguments = {str(key): str(value) for key, value in options.items()}
            if "node_id" in options:  # 3.x numbers the nodes
                arguments["node_id"] = dict(enumerate(manager.node_names)).get(options["node_id"], arguments["node_id"])
            actions.append([kind, arguments, _form_request(manager, kind, options)])
        return {
            "observation_space": {"dtype": "int64", "low": [0] * len(entries), "high": [1] * len(entries)},
            "entries": entries,
            "nodes": describe_nodes(self.env.game),
            "masked": bool(self._masked),
            "episode_steps": self._episodes.common_length() and self.env.game.options.max_episode_length,
            "action_map": actions,
        }

    def forget(self) -> None:
        """Every reset builds a new game anyway."""

    def reset(self, episode: int) -> np.ndarray:
        self.env.episode_scheduler = lambda _: self._episodes(episode)
        self.env.reset()
        if self._current_interface() != self._interface:
            raise Refusal("the schedule changes Blue's observation space or number of actions between episodes")
        for agent in self.env.game.agents.values():
            # Before 3.3, green agents take their randomness from the operating system unless the scenario fixes it.
            if getattr(getattr(agent, "settings", None), "random_seed", "no such setting") is None:
                agent.rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002
        return self._observe()

    def step(self, action: int) -> tuple[np.ndarray, float, bool]:
        _, reward, _, truncated, _ = self.env.step(action)
        return self._observe(), reward, truncated

    def action_mask(self) -> np.ndarray | None:
        return self.env.action_masks() if self._masked else None

    def close(self) -> None:
        self.env.close()

    def _observe(self) -> np.ndarray:
        return self._encode(self.env.agent.observation_manager.current_observation)

    def _current_interface(self) -> tuple[Any, Any]:
        """Blue's spaces in this episode, which must be the only agent that waits for actions."""
        if len(self.env.game.rl_agents) > 1:
            raise Refusal(f"it has several proxy agents ({', '.join(self.env.game.rl_agents)}), and qblue trains one")
        if not self.env.agent.action_manager.action_map:
            raise Refusal("its proxy agent has no actions")
        return self.env.agent.observation_manager.space, self.env.action_space


def _form_request(manager: Any, kind: str, options: dict[str, Any]) -> list[str]:
    try:
        return [str(word) for word in manager.form_request(kind, options)]
    except KeyError:
        return [kind]
