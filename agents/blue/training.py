"""Training a run into its folder, with checkpoints."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger

from ...common.errors import InputError
from ...common.storage import check_resume_or_force, sole_writer
from ...qsampling import qpu
from .checkpoint import read_checkpoint, write_checkpoint
from .events import EventWriter
from .learners import FloorLearner, PPOLearner
from .models import env_seed, open_envs
from .run import CHECKPOINT, EVENTS, INFO, LEDGER, Episode, Run, holds_run, input_checksums, remove_run, write_run
from .settings import FLOORS, RunSettings
from .threads import using_threads
from .wrappers import EpisodeLog

_RUNNING_TOTALS = ("qpu_seconds", "submissions", "retries")


def train(
    settings: RunSettings,
    out: str | Path,
    *,
    resume: bool = False,
    force: bool = False,
    qpu_ledger: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Run:
    """Trains a Blue agent and stores the run.

    Args:
        settings: What to train.
        out: The run's folder.
        resume: Carry on the run in `out`, if there is one, up to `settings.episodes`.
        force: Replace the run in `out`.
        qpu_ledger: A file in which several runs count their QPU time together. By default a run has its own.
        progress: Called with the episodes done and wanted.
    """
    out, settings = Path(out), settings.resolved()
    check_resume_or_force(resume=resume, force=force)
    with ExitStack() as stack:
        stack.enter_context(sole_writer(out))
        resuming = resume and (out / INFO).exists()
        if resuming:
            stored = Run(out)
            _check_same_experiment(stored, settings)
            if _is_complete(stored, settings.episodes):
                return stored
            settings = settings.model_copy(update={"episodes": max(settings.episodes, stored.info["episodes"])})
        elif holds_run(out) and not force and (not resume or (out / CHECKPOINT).exists()):
            raise InputError(f"{out} already holds a run. Add --resume to carry on, or --force to replace it.")

        stack.enter_context(using_threads(settings.threads))
        log = stack.enter_context(closing(EpisodeLog(open_envs(settings))))
        session = _Session(settings, out, log, Path(qpu_ledger or out / LEDGER))
        if session.learner.sampler:
            stack.callback(session.learner.sampler.close)
        if resuming and ((out / CHECKPOINT).exists() or Run(out).info["episodes"]):
            session.restore()
        elif settings.init_from:
            session.learner.start_from(Run(settings.init_from))
        if force:  # only now, when the new run is known to be able to start
            remove_run(out)
        session.write_summary()
        session.run(progress or (lambda done, total: None))
    return Run(out)


def _check_same_experiment(stored: Run, settings: RunSettings) -> None:
    if conflicts := stored.settings.conflicts_with(settings):
        raise InputError(f"Cannot resume {stored.path} with other settings: its {'; its '.join(conflicts)}.")
    if edited := stored.edited_input(settings):
        raise InputError(
            f"Cannot resume {stored.path}: {edited} has changed since it began. "
            "Use --init-from to start a new run from its weights."
        )


def _is_complete(stored: Run, episodes: int) -> bool:
    try:
        return stored.finished and len(stored.episodes) >= episodes
    except InputError:
        return False  # the checkpoint holds the episodes too


class _Session:
    """One sitting of a run, from its start or a checkpoint."""

    def __init__(self, settings: RunSettings, folder: Path, log: EpisodeLog, qpu_ledger: Path) -> None:
        self.settings, self.folder, self.log, self.qpu_ledger = settings, folder, log, qpu_ledger
        self.checksums = input_checksums(settings)
        self.learner = (
            FloorLearner(settings, log) if settings.agent in FLOORS else PPOLearner(settings, log, qpu_ledger)
        )
        self.earlier_statistics: dict[str, float] = {}

    def restore(self) -> None:
        arrays, header = read_checkpoint(self.folder)
        self.learner.restore(arrays, self.folder)
        self.log.episodes = [Episode(int(steps), *rest) for steps, *rest in arrays["episodes"].tolist()]
        self.earlier_statistics = header["sampler_statistics"]

    def run(self, progress: Callable[[int, int], None]) -> None:
        episodes, wanted = self.log.episodes, self.settings.episodes
        if self.log.has_attr("skip_episodes"):  # PrimAITE's episode schedules carry on where they were
            self.log.env_method("skip_episodes", len(episodes) // self.log.num_envs)
        self.log.seed(env_seed(self.settings.seed, len(episodes)))
        n_saved = n_logged = len(episodes)
        with closing(Logger(None, [EventWriter(self.folder / EVENTS, len(episodes) + 1)])) as logger:
            while len(episodes) < wanted:
                progress(len(episodes), wanted)
                try:
                    self.learner.advance(logger)
                except BaseException:
                    if self.learner.is_finite():
                        self.save()
                    raise
                for number in range(n_logged, len(episodes)):
                    self._log_episode(logger, number)
                n_logged = len(episodes)
                if n_logged >= min(n_saved + self.settings.checkpoint_every, wanted):
                    self.save()
                    n_saved = n_logged
        progress(wanted, wanted)

    def save(self) -> None:
        arrays = self.learner.arrays() | {"episodes": np.array(self.log.episodes, np.float64).reshape(-1, 3)}
        write_checkpoint(self.folder, arrays, {"sampler_statistics": self._statistics()})
        self.write_summary()

    def write_summary(self) -> None:
        statistics = self._statistics()
        facts: dict[str, Any] = {"input_checksums": self.checksums}
        if self.settings.sampler in ("qpu", "emulator"):
            spent = qpu.Ledger(self.qpu_ledger).by_solver()
            facts["solvers"] = list(spent)
            # A run's own ledger also knows what a killed sitting spent after its checkpoint.
            if self.qpu_ledger == self.folder / LEDGER:
                statistics["qpu_seconds"] = sum(spent.values(), 0.0)
        write_run(self.folder, self.settings, self.log.episodes, statistics, **facts)

    def _statistics(self) -> dict[str, float]:
        current = self.learner.sampler.statistics() if self.learner.sampler else {}
        totals = {
            name: current[name] + self.earlier_statistics.get(name, 0) for name in _RUNNING_TOTALS if name in current
        }
        return self.earlier_statistics | current | totals

    def _log_episode(self, logger: Logger, index: int) -> None:
        for name, value in self.log.episodes[index]._asdict().items():
            logger.record(f"episode/{name}", value)
        for name, value in self._statistics().items():
            logger.record(f"{self.settings.sampler}/{name}", value)
        logger.dump(index + 1)
