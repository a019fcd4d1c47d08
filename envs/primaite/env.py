"""Real PrimAITE as a Gymnasium environment."""

import operator
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ...common.errors import InputError
from ...common.yaml_files import check_yaml_limits
from ..layout import Layout
from .installation import Installation, find_interpreter
from .layouts import build_layout
from .process import WorkerProcess

Observation = NDArray[Any]


class PrimaiteEnv(gymnasium.Env[Observation, Any]):
    """One scenario of PrimAITE 2.0, 3.x or 4.0, run by a worker process.

    Nested observations arrive flattened, exactly as PrimAITE's `flatten_obs` would give them. Episodes end by
    truncation. `action_masks()` exists only where the scenario turns masking on.

    Args:
        scenario: The name of a packaged scenario, a YAML file, or a folder with a `schedule.yaml`.
        training_config: The training file for a PrimAITE 2 lay-down. Default: the packaged one.
        python: The interpreter that has PrimAITE. Default: `$QBLUE_PRIMAITE_PYTHON`.
        logs: Let PrimAITE print, and write the logs that the scenario asks for.

    Attributes:
        installation: Which PrimAITE this is.
        worker: The process. Calling `start_step` on several environments, then `finish` on each, runs them in parallel.

    Raises:
        InputError: The interpreter, its PrimAITE or the scenario cannot be used.
    """

    def __init__(
        self,
        scenario: str | Path,
        *,
        training_config: str | Path | None = None,
        python: str | Path | None = None,
        logs: bool = False,
    ) -> None:
        interpreter = find_interpreter(python)
        self.worker = WorkerProcess(interpreter, logs)
        try:
            self.installation = Installation.probe(interpreter, self.worker, logs)
            self._description = self._open(self.installation.locate(scenario), training_config)
        except BaseException:
            self.worker.close()
            raise
        self.observation_space = _build_space(**self._description["observation_space"])
        self._n_actions = len(self._description.get("action_map") or self._description["action_table"])
        self.action_space = spaces.Discrete(self._n_actions)
        self._blank = np.zeros(self.observation_space.shape or (), self.observation_space.dtype)
        self._mask: NDArray[np.bool_] | None = None
        self._episode = self._n_played = 0
        self._episodes_by_seed: dict[int, int] = {}

    @cached_property
    def layout(self) -> Layout:
        return build_layout(self._description)

    @property
    def action_masks(self) -> Callable[[], NDArray[np.bool_]]:
        """Call it for the actions that are valid now, shape (actions,). They came with the last observation."""
        if not self._description["masked"]:
            raise AttributeError("This scenario has no action masks.")
        return lambda: self._require_episode().copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self.start_reset(seed)
        return self.finish()[0], {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.start_step(action)
        observation, reward, truncated = self.finish()
        return observation, reward, False, truncated, {}

    def skip_episodes(self, count: int) -> None:
        """Moves an episode schedule on by `count` entries, as a resumed run must."""
        self._n_played += count

    def start_reset(self, seed: int | None = None) -> None:
        super().reset(seed=seed)
        # A schedule moves on only when an episode was played, and a seed used again gets its episode again.
        # Otherwise a seeded reset after a VecEnv's own would skip every other entry.
        self._episode = self._n_played + 1
        if seed is not None:
            self._episode = self._episodes_by_seed.setdefault(seed, self._episode)
        self._n_played = self._episode - 1
        self.worker.send("reset", seed=seed, episode=self._episode)

    def start_step(self, action: Any) -> None:
        self._require_episode()
        if not 0 <= (number := operator.index(action)) < self._n_actions:
            raise InputError(f"Action {number} is not between 0 and {self._n_actions - 1}.")
        self._n_played = self._episode
        self.worker.send("step", action=number)

    def finish(self) -> tuple[Observation, float, bool]:
        """Waits for the reset or step that was started: its observation, reward and whether the episode is over."""
        reply, payload = self.worker.receive()
        blank = self._blank
        observation = np.frombuffer(payload, blank.dtype, blank.size).reshape(blank.shape)
        self._mask = np.frombuffer(payload[blank.nbytes :], np.bool_)
        return observation, reply.get("reward", 0.0), reply.get("truncated", False)

    def close(self) -> None:
        self.worker.close()

    def _require_episode(self) -> NDArray[np.bool_]:
        if self._mask is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._mask

    def _open(self, scenario: Path, training_config: str | Path | None) -> dict[str, Any]:
        training = None if training_config is None else Path(training_config).expanduser().absolute()
        for file in filter(None, [training, *(sorted(scenario.glob("*.y*ml")) if scenario.is_dir() else [scenario])]):
            check_yaml_limits(file)
        self.worker.send("open", scenario=str(scenario), training_config=training and str(training))
        try:
            return self.worker.receive()[0]
        except InputError as error:
            files = f"{scenario} with {training}" if training else scenario
            raise InputError(f"{files}: PrimAITE {self.installation.version} cannot run this: {error}") from None


def _build_space(dtype: str, nvec: Any = None, low: Any = None, high: Any = None) -> spaces.Space[Observation]:
    if nvec is not None:
        return spaces.MultiDiscrete(nvec, dtype=dtype)
    return spaces.Box(np.array(low, dtype), np.array(high, dtype), dtype=np.dtype(dtype).type)
