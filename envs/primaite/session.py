"""One scenario in one worker, played by any number of defenders."""

import operator
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError, suggest
from ...common.settings import fold
from ...common.yaml_files import check_yaml_limits
from ..layout import Layout
from .defenders import NOTHING, Defender, Team
from .installation import Installation, find_interpreter
from .layouts import game_layout, lay_down_layout, read_twin
from .process import WorkerProcess


class Turn(NamedTuple):
    """What a reset or a step gave, with an item for each defender."""

    observations: list[NDArray[Any]]
    rewards: list[float]
    truncated: bool
    infos: list[dict[str, Any]]


class Session:
    """Starting a reset or step in several sessions, and then calling `finish` on each, runs them in parallel.

    Args:
        scenario: The name of a packaged scenario, a YAML file, or a folder with a `schedule.yaml`.
        training_config: The training file for a PrimAITE 2 lay-down. Default: the packaged one.
        python: The interpreter that has PrimAITE. Default: `$QBLUE_PRIMAITE_PYTHON`.
        logs: Let PrimAITE print, and write the logs that the scenario asks for.
        blue: The one proxy agent that plays, while the others do nothing. Default: all play.

    Attributes:
        installation: Which PrimAITE this is.
        scenario: The file or folder that it plays.
        defenders: The proxy agents that play.
        worker: The process.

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
        blue: str | None = None,
    ) -> None:
        interpreter = find_interpreter(python)
        self.worker = WorkerProcess(interpreter, logs)
        try:
            self.installation = Installation.probe(interpreter, self.worker, logs)
            self.scenario = self.installation.locate(scenario)
            self._description = self._open(training_config)
            described = self._description["defenders"]
            self.defenders = [Defender(name, described[name]) for name in _choose(list(described), blue, scenario)]
        except BaseException:
            self.worker.close()
            raise
        training = self._description.get("training_config")
        self._twin = read_twin(self.scenario, Path(training)) if training else None  # now, as the files may not last
        self._masks: list[NDArray[np.bool_]] = []
        self._variant: str | None = None
        self._episode = self._n_played = 0
        self._episodes_by_seed: dict[int, int] = {}

    @cached_property
    def team(self) -> Team:
        return Team(self.defenders)

    def layout(self, defender: Defender) -> Layout:
        """The layout of one of `defenders`, or of their team's `union`."""
        steps = self._description["episode_steps"]
        if "action_table" in defender.description:
            return lay_down_layout(defender, steps, self._twin)
        return game_layout(defender, steps, self._description["nodes"])

    def masks(self) -> list[NDArray[np.bool_]]:
        """Each defender's valid actions, which came with its last observation."""
        if not self._masks:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._masks

    def skip_episodes(self, count: int) -> None:
        """Moves an episode schedule on by `count` entries, as a resumed run must."""
        self._n_played += count

    def start_reset(self, seed: int | None = None) -> None:
        # A schedule moves on only when an episode was played, and a seed used again gets its episode again.
        # Otherwise a seeded reset after a VecEnv's own would skip every other entry.
        self._episode = self._n_played + 1
        if seed is not None:
            self._episode = self._episodes_by_seed.setdefault(seed, self._episode)
        self._n_played = self._episode - 1
        names = [defender.name for defender in self.defenders]
        self.worker.send("reset", seed=seed, episode=self._episode, defenders=names)

    def start_step(self, actions: Sequence[Any], *, details: bool) -> None:
        """Takes an action for each defender. With `details`, each `info` says what the step did."""
        self.masks()
        chosen = {}
        for defender, action in zip(self.defenders, actions, strict=True):
            number = None if action is NOTHING else operator.index(action)
            if number is not None and not 0 <= number < defender.n_actions:
                raise InputError(f"Action {number} is not between 0 and {defender.n_actions - 1}.")
            chosen[defender.name] = number
        self._n_played = self._episode
        self.worker.send("step", actions=chosen, details=details)

    def finish(self) -> Turn:
        """Waits for the reset or step that was started."""
        reply, payload = self.worker.receive()
        self._variant = reply.get("variant", self._variant)
        observations, infos, self._masks, start = [], [], [], 0
        for defender in self.defenders:
            observation, mask, start = defender.read(payload, start)
            observations.append(observation)
            self._masks.append(mask)
            infos.append(info := {"variant": self._variant} if self._variant else {})
            if details := reply.get("details"):
                info |= details | {"reward_parts": details["reward_parts"][defender.name]}
        return Turn(observations, reply.get("rewards", []), reply.get("truncated", False), infos)

    def close(self) -> None:
        self.worker.close()

    def _open(self, training_config: str | Path | None) -> dict[str, Any]:
        scenario = self.scenario
        training = None if training_config is None else Path(training_config).expanduser().absolute()
        for file in filter(None, [training, *(sorted(scenario.glob("*.y*ml")) if scenario.is_dir() else [scenario])]):
            check_yaml_limits(file)
        self.worker.send("open", scenario=str(scenario), training_config=training and str(training))
        try:
            return self.worker.receive()[0]
        except InputError as error:
            files = f"{scenario} with {training}" if training else scenario
            raise InputError(f"{files}: PrimAITE {self.installation.version} cannot run this: {error}") from None


def _choose(names: list[str], blue: str | None, scenario: str | Path) -> list[str]:
    if blue is None:
        return names
    alike = [blue] if blue in names else [name for name in names if fold(name) == fold(blue)]
    if len(alike) != 1:
        raise InputError(f"{scenario} has no Blue agent called {blue!r:.80}. {suggest(blue, names)}")
    return alike
