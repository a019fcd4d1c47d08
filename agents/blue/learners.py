"""What training and evaluation ask of an agent."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...qsampling import Sampler
from .checkpoint import Arrays
from .episode_log import EpisodeLog
from .own_algorithm import OwnAlgorithm
from .ppo import PPOLearner
from .references import Reference
from .run import Run
from .settings import RunSettings


class Learner(Protocol):
    callbacks: list[BaseCallback]

    @property
    def sampler(self) -> Sampler | None: ...

    @property
    def updated(self) -> bool:
        """Whether it has made an update, in this sitting or an earlier one."""
        ...

    def start_from(self, run: Run) -> str | None:
        """Takes over what `run` has learned, or refuses if that would mean something else here.

        Returns which weights carried over, if the network is another one.
        """

    def advance(self, logger: Logger) -> None:
        """One round of training, such as a rollout and an update."""

    def actor(self, deterministic: bool) -> Callable[[Any], np.ndarray]:
        """A function from observations to one action per environment, which learns nothing."""
        ...

    def is_finite(self) -> bool: ...

    def arrays(self) -> Arrays:
        """All that `restore` needs to carry on."""
        ...

    def restore(self, run: Run) -> None: ...


@contextmanager
def open_learner(settings: RunSettings, log: EpisodeLog, qpu_ledger: Path | None) -> Iterator[Learner]:
    if not settings.kind.learns:
        learner = Reference(settings, log)
    else:
        learner = OwnAlgorithm(settings, log) if settings.kind.is_own else PPOLearner(settings, log, qpu_ledger)
    with closing(learner.sampler) if learner.sampler else nullcontext():
        yield learner
