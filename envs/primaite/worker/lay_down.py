# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Drives PrimAITE 2.0, whose scenarios are a lay-down file and a training file."""

from __future__ import annotations

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import primaite
from primaite.config import lay_down_config
from primaite.environment.primaite_env import Primaite

from .driver import IDLE_LABEL, Refusal

PACKAGE_DATA = Path(primaite.__file__).parent / "config" / "_package_data"
DEFAULT_TRAINING = PACKAGE_DATA / "training" / "training_config_main.yaml"
SHORT_NAMES = {
    "lay_down_config_1_DDOS_basic": "six-node",
    "lay_down_config_2_DDOS_basic": "ten-node",
    "lay_down_config_3_DOS_very_basic": "four-node",
    "lay_down_config_5_data_manipulation": "data_manipulation",
}


def packaged_scenarios() -> dict[str, Path]:
    files = {path.stem: path for path in sorted(PACKAGE_DATA.glob("lay_down/*.yaml"))}
    return {**{short: files[stem] for stem, short in SHORT_NAMES.items() if stem in files}, **files}


class _NoTransactions:
    """Takes the place of the writer that puts every observation in a CSV file. PrimAITE has no setting for that."""

    def write(self, transaction: object) -> None:
        pass

    def close(self) -> None:
        pass


class ScenarioDriver:
    """A `Driver` for `Primaite`."""

    def __init__(self, scenario: Path, training_config: str | None, logs: bool) -> None:
        if scenario.is_dir() or not isinstance(lay_down_config.load(scenario), list):
            raise Refusal("it takes a lay-down file, which is a list of items. Other scenarios need PrimAITE 3 or 4")
        self._training, self._logs = Path(training_config or DEFAULT_TRAINING), logs
        # Each seeded episode builds the environment anew, when the files may have changed or gone.
        self._files = {"training.yaml": self._training.read_bytes(), "lay_down.yaml": scenario.read_bytes()}
        self.env = self._build()
        for node_id in self.env.nodes:
            if not isinstance(node_id, str):
                raise Refusal(f"write node_id {node_id} in quotes. PrimAITE 2.0 ignores actions on unquoted ids")
        if not isinstance(self.env.episode_steps, int) or self.env.episode_steps < 1:
            raise Refusal(f"an episode needs a whole number of steps above 0, not {self.env.episode_steps!r}")

    def describe(self) -> dict[str, Any]:
        env, space = self.env, self.env.observation_space
        if hasattr(space, "nvec"):
            bounds = {"nvec": space.nvec.tolist()}
        else:
            bounds = {"low": space.low.tolist(), "high": space.high.tolist()}
        blue = {
            "observation_space": {"dtype": space.dtype.name, **bounds},
            "masked": False,
            "action_table": [[*env.action_dict[action], -1, -1, -1][:7] for action in range(env.action_space.n)],
            "node_ids": list(env.nodes),
            "node_names": [str(node.name) for node in env.nodes.values()],
            "services": [str(service) for service in env.services_list],
            "ports": [str(port) for port in env.ports_list],
        }
        return {"defenders": {"blue": blue}, "episode_steps": env.episode_steps, "training_config": self._training}

    def check_actions(self) -> None:
        """PrimAITE 2 lists the actions itself."""

    def forget(self) -> None:
        """PrimAITE's reset keeps link loads and some node states, which only a new environment is free of."""
        if self.env.total_step_count:
            self.close()
            self.env = self._build()

    def reset(self, episode: int) -> None:
        self._observation = self.env.reset()

    def step(self, actions: dict[str, int | None]) -> tuple[list[float], bool]:
        (action,) = actions.values()
        self._has_acted |= action != 0
        self._observation, reward, _, _ = self.env.step(action)
        return [float(reward)], self.env.step_count >= self.env.episode_steps  # in training it never says `done`

    def observe(self, defender: str) -> list[np.ndarray]:
        return [self._observation.astype(self.env.observation_space.dtype, copy=False)]

    def details(self) -> dict[str, Any]:
        return {}

    def close(self) -> None:
        self.env.close()
        if not self.env.total_step_count:
            shutil.rmtree(self._session)
        elif not self._has_acted:
            Path(self._session).rename(self._session + IDLE_LABEL)

    def _build(self) -> Primaite:
        started, self._has_acted = time.strftime("%Y-%m-%d_%H-%M-%S"), False
        self._session = tempfile.mkdtemp(prefix=f"{started}_", dir=primaite.PRIMAITE_PATHS.user_sessions_path)
        for name, content in self._files.items():
            Path(self._session, name).write_bytes(content)
        env = Primaite(*(Path(self._session, name) for name in self._files), Path(self._session), started)
        if not self._logs:
            env.transaction_writer = _NoTransactions()
        return env
