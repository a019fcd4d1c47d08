"""Real PrimAITE as a Gymnasium environment."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ..layout import Layout
from .session import Session

Observation = NDArray[Any]


class Seat(gymnasium.Env[Observation, Any]):
    """One defender's place in a session, in its team's spaces. `action_masks()` exists only where there are masks.

    Attributes:
        defender: Its name in the scenario.
        details: Whether `info` says what each step did.
    """

    def __init__(self, session: Session, member: int, *, details: bool) -> None:
        self.session, self.member, self.details = session, member, details
        self.installation, self.worker = session.installation, session.worker
        self.defender = session.defenders[member].name
        self.observation_space = session.team.union.observation_space
        self.action_space = session.team.union.action_space

    @cached_property
    def layout(self) -> Layout:
        return self.session.layout(self.session.team.union)

    @property
    def action_masks(self) -> Callable[[], NDArray[np.bool_]]:
        """Call it for the actions that are valid now, shape (actions,)."""
        if not self.session.team.union.masked:
            raise AttributeError("This scenario has no action masks.")
        return lambda: self.session.team.mask(self.member, self.session.masks()[self.member])

    def skip_episodes(self, count: int) -> None:
        """Moves an episode schedule on by `count` entries. A team shares its schedule, which its first member moves."""
        if self.member == 0:
            self.session.skip_episodes(count)

    def close(self) -> None:
        self.session.close()


class PrimaiteEnv(Seat):
    """One Blue agent in PrimAITE 2.0, 3.x or 4.0. It takes the arguments of `Session`, and `details`.

    Nested observations arrive flattened, exactly as PrimAITE's `flatten_obs` would give them. Episodes end by
    truncation.
    """

    def __init__(self, scenario: str | Path, *, details: bool = True, **options: Any) -> None:
        session = Session(scenario, **options)
        if len(session.defenders) > 1:
            session.close()
            raise InputError(
                f"{scenario} has several proxy agents ({', '.join(one.name for one in session.defenders)}), and a "
                "Gymnasium environment has one. Choose it with `blue`, or use make_vec or PrimaiteParallelEnv."
            )
        super().__init__(session, 0, details=details)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.session.start_reset(seed)
        turn = self.session.finish()
        return turn.observations[0], turn.infos[0]

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.session.start_step([action], details=self.details)
        turn = self.session.finish()
        return turn.observations[0], turn.rewards[0], False, turn.truncated, turn.infos[0]
