"""Training a run into its folder, with checkpoints."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import gymnasium
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...common.errors import InputError, RunError
from ...common.storage import check_resume_or_force, sole_writer
from ...envs.spec import EnvSpec, Input
from ...qsampling import qpu
from . import files
from .checkpoint import read_checkpoint, write_checkpoint
from .episode_log import EpisodeLog
from .episodes import from_arrays, to_arrays
from .events import EventWriter
from .interface import Interface
from .learners import Learner, open_learner
from .models import env_seed
from .run import Run, stored_copies, write_run
from .settings import RunSettings
from .threads import using_threads
from .user_callbacks import UserCallbacks

_RUNNING_TOTALS = ("qpu_seconds", "submissions", "retries", "round_trips")


def train(
    settings: RunSettings,
    out: str | Path,
    *,
    resume: bool = False,
    force: bool = False,
    env: Callable[[], gymnasium.Env] | None = None,
    callbacks: Sequence[BaseCallback] = (),
    progress: Callable[[int, int], None] | None = None,
    qpu_ledger: str | Path | None = None,
    scenario: Mapping[str, Input] | None = None,
) -> Run:
    """Trains a Blue agent and stores the run.

    Args:
        settings: What to train.
        out: The run's folder.
        resume: Carry on the run in `out`, if there is one. Settings that are not given stay as they were.
        force: Replace the run in `out`.
        env: Makes one environment, in place of `settings.env`.
        callbacks: SB3 callbacks. If one stops the training, the run is finished with the episodes that it has.
        progress: Called with the episodes done and wanted.
        qpu_ledger: A file in which several runs count their QPU time together. By default a run has its own.
        scenario: Stands in for the files that `settings` name: another run's `env_spec.inputs`.
    """
    out, settings = Path(out), settings.with_changes(env=env) if env else settings
    if callbacks and not settings.kind.learns:
        raise InputError(f"`{settings.agent}` has no model, so it would never call a callback.")
    check_resume_or_force(resume=resume, force=force)
    with ExitStack() as stack:
        stack.enter_context(sole_writer(out))
        files.FILE_KINDS[files.INFO].check_replaceable(out / files.INFO)
        stored = Run(out) if resume and (out / files.INFO).exists() else None
        if stored:
            settings = _carried_on(stored, settings, scenario)
            if _is_complete(stored, settings.episodes):
                return stored
        elif files.holds_run(out) and not force:
            raise InputError(f"{out} already holds a run. Add --resume to carry on, or --force to replace it.")
        if ignored := sorted(name for name, value in settings.given.items() if name in settings.unused and value):
            warnings.warn(f"`{settings.agent}` ignores these settings: {', '.join(ignored)}.", stacklevel=2)
        settings = settings.resolved()
        spec = EnvSpec(settings, stored.env_spec.inputs if stored else scenario or {})
        copies = stored_copies(out)
        files.check_run_replaceable(out, spec.inputs, copies)

        stack.enter_context(using_threads(settings.threads))
        log = stack.enter_context(closing(EpisodeLog(spec.open_vec(settings.n_envs))))
        ledger = Path(qpu_ledger or out / files.LEDGER)
        session = _Session(settings, spec, out, log, stack.enter_context(open_learner(settings, log, ledger)), ledger)
        if stored and settings.kind.is_resumable and ((out / files.CHECKPOINT).exists() or stored.info["episodes"]):
            session.restore(stored)
        elif settings.init_from:
            session.carried_over = session.learner.start_from(Run(settings.init_from))
        session.begin(files.own_files(out, copies) if force else [])  # only now that it is known to be able to start
        session.run(UserCallbacks(list(callbacks)), progress or (lambda done, total: None))
    run = Run(out)
    if run.untrained:
        raise RunError(
            f"`{settings.agent}` never made an update, so it is untrained: its {len(run.episodes):,} episodes ended "
            "before its first. Raise --episodes, or lower --n-envs"
            f"{' or n_steps' if settings.kind.is_tunable else ''}."
        )
    return run


def default_folder(settings: RunSettings) -> Path:
    return Path("runs", f"{EnvSpec(settings).short_name}-{settings.agent}-seed-{settings.seed}")


def _carried_on(stored: Run, given: RunSettings, scenario: Mapping[str, Input] | None) -> RunSettings:
    settings = stored.carried_on(given, scenario)
    if conflicts := stored.settings.conflicts_with(settings):
        raise InputError(f"Cannot resume {stored.path} with other settings: its {'; its '.join(conflicts)}.")
    return settings.with_changes(episodes=max(settings.episodes, stored.info["episodes"]))


def _is_complete(stored: Run, episodes: int) -> bool:
    try:
        return stored.finished and len(stored.episodes) >= episodes
    except InputError:
        return False  # the checkpoint holds the episodes too


class _Session:
    """One sitting of a run, from its start or a checkpoint."""

    def __init__(
        self, settings: RunSettings, spec: EnvSpec, folder: Path, log: EpisodeLog, learner: Learner, qpu_ledger: Path
    ) -> None:
        self.settings, self.spec, self.folder = settings, spec, folder
        self.log, self.learner, self.qpu_ledger = log, learner, qpu_ledger
        self.earlier_statistics: dict[str, float] = {}
        self.carried_over: str | None = None
        self.is_migrated = False
        self.versions = {"primaite": log.get_attr("installation")[0].version} if log.has_attr("installation") else {}

    def restore(self, stored: Run) -> None:
        now = self.versions.get("primaite")
        if (before := stored.info.get("versions", {}).get("primaite", now)) != now:
            raise InputError(f"Cannot resume {stored.path} on PrimAITE {now}: it began on {before}.")
        arrays, header = read_checkpoint(self.folder)
        self.learner.restore(stored)
        self.is_migrated = header["format_version"] == 1
        self.log.episodes = from_arrays(arrays)
        self.earlier_statistics, self.carried_over = header["sampler_statistics"], stored.info.get("carried_over")

    def begin(self, replaced: list[Path]) -> None:
        """Stores what the run is trained on, in place of an earlier run's files."""
        # Weights that it starts from may be that run's, so they are never removed, only replaced in one step.
        kept = (files.INFO, files.CHECKPOINT) if self.settings.init_from else (files.INFO,)
        for path in replaced:
            if path not in (self.folder / name for name in kept):
                path.unlink()
        Interface.of(self.log).write(self.folder / files.LAYOUT)
        files.write_copies(self.folder, self.spec.inputs)
        # A checkpoint of an older format needs settings that the new run.json lacks, so it is rewritten first.
        if self.settings.init_from or self.is_migrated:
            self.save()
        else:
            self.write_summary()

    def run(self, callbacks: UserCallbacks, progress: Callable[[int, int], None]) -> None:
        episodes, wanted = self.log.episodes, self.settings.episodes
        if self.log.has_attr("skip_episodes"):  # PrimAITE's episode schedules carry on where they were
            self.log.env_method("skip_episodes", len(episodes) // self.settings.n_envs)
        self.log.seed(env_seed(self.settings.seed, len(episodes)))
        self.learner.callbacks += [callbacks] if callbacks.callbacks else []
        n_saved = n_logged = len(episodes)
        with closing(Logger(None, [EventWriter(self.folder / files.EVENTS, len(episodes) + 1)])) as logger:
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
                if callbacks.stopped:
                    wanted = min(n_logged, wanted)
                    self.settings = self.settings.with_changes(episodes=max(wanted, 1))
                if n_logged >= min(n_saved + self.settings.checkpoint_every, wanted):
                    self.save()
                    n_saved = n_logged
            callbacks.finish()
        progress(wanted, wanted)

    def save(self) -> None:
        arrays = self.learner.arrays() | to_arrays(self.log.episodes)
        write_checkpoint(self.folder, arrays, {"sampler_statistics": self._statistics()})
        self.write_summary()

    def write_summary(self) -> None:
        statistics = self._statistics()
        facts: dict[str, Any] = {
            "updated": self.learner.updated,
            "carried_over": self.carried_over,
            "scenario_id": self.spec.identity(),
            "input_checksums": {setting: own.checksum for setting, own in self.spec.inputs.items()},
            "scenario": {setting: copy.model_dump() for setting, copy in files.list_copies(self.spec.inputs).items()},
        }
        if self.settings.is_embedded:
            ledger = Path(self.settings.options(self.qpu_ledger).get("ledger", self.qpu_ledger))
            spent = qpu.Ledger(ledger).by_solver()
            facts["solvers"] = list(spent)
            # A run's own ledger also knows what a killed sitting spent after its checkpoint.
            if ledger == self.folder / files.LEDGER:
                statistics["qpu_seconds"] = sum(spent.values(), 0.0)
        write_run(self.folder, self.settings, self.log.episodes, statistics, self.versions, **facts)

    def _statistics(self) -> dict[str, float]:
        current = self.learner.sampler.statistics() if self.learner.sampler else {}
        totals = {
            name: current[name] + self.earlier_statistics.get(name, 0) for name in _RUNNING_TOTALS if name in current
        }
        return self.earlier_statistics | current | totals

    def _log_episode(self, logger: Logger, index: int) -> None:
        steps, reward, seconds, _, defenders = self.log.episodes[index]
        returns = {f"reward_{name}": value for name, value in defenders.items()}
        for name, value in ({"steps": steps, "reward": reward, "seconds": seconds} | returns).items():
            logger.record(f"episode/{name}", value)
        for name, value in self._statistics().items():
            logger.record(f"{self.settings.sampler}/{name}", value)
        logger.dump(index + 1)
