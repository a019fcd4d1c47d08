"""`qblue tune`: an Optuna search in which every agent gets the same number of trials, seeds and episodes."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ...agents import Run
from ...agents.blue.run import LEDGER
from ...agents.blue.settings import MAY_DIFFER
from ...common.errors import InputError, RunError
from ...common.storage import sole_writer, write_file
from ..plateau import final_level
from .folder import (
    check_may_write,
    check_same_scenario,
    folder_name,
    read_stored,
    remove_runs,
    stored_runs,
    write_stored,
)
from .jobs import Job, Runner, check_plan, open_runner
from .search import Search, Trial
from .settings import UNTUNED, TuneSettings

STATE, BEST = "tune.json", "best.yaml"

_EVERY_RUN = "trials/*/trial-*/seed-*"


@dataclass
class Tuning:
    """tune.json: the settings of a search, and each agent's trials."""

    settings: dict[str, Any] = field(default_factory=dict)
    trials: dict[str, list[Trial]] = field(default_factory=dict)

    @property
    def best(self) -> dict[str, Trial]:
        """Each agent's highest-scoring trial, if any succeeded. The earliest wins a tie."""
        scored = {name: [trial for trial in trials if trial.score is not None] for name, trials in self.trials.items()}
        return {name: max(trials, key=lambda trial: trial.score or 0) for name, trials in scored.items() if trials}

    def summary(self) -> dict[str, Any]:
        return {"best": {name: asdict(trial) for name, trial in self.best.items()}, "trials": asdict(self)["trials"]}


def tune(
    settings: TuneSettings,
    out: str | Path,
    *,
    resume: bool = False,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Tuning:
    """Searches for each agent's settings, and writes the best to `out`/best.yaml for `train` and `compare`.

    A trial's score is its mean return over all episodes and seeds, which rewards learning early and staying there.
    The arguments are those of `compare`; `progress` counts trials.
    """
    out = Path(out)
    with sole_writer(out):
        check_may_write(out, (out / STATE).exists() or (out / BEST).exists(), resume=resume, force=force)
        state: Tuning = read_stored(out / STATE, Tuning) if resume else Tuning()
        settings = _carried_on(settings, state)
        if untuned := [name for name in settings.names if settings.run_settings(name).agent in UNTUNED]:
            raise InputError(f"{untuned[0]} is never tuned. `mlp` is the tunable agent with the same network.")
        searches = {name: Search(settings.run_settings(name), settings.search) for name in settings.names}
        for run in stored_runs(out, _EVERY_RUN) if resume else ():
            check_same_scenario(run, settings.shared)
        check_plan(settings)

        with open_runner(settings, out, len(searches) * settings.trials * settings.seeds) as runner:
            if force:
                remove_runs(out, _EVERY_RUN)
                for name in (BEST, LEDGER):
                    (out / name).unlink(missing_ok=True)
            state.settings = {key: value for key, value in settings.flat().items() if key not in ("workers", "cluster")}
            # Enough trials at once to fill every slot, and no more, so that each learns from as many as it can.
            step = math.ceil(runner.slots / (len(searches) * settings.seeds))
            for start in range(0, settings.trials, step):
                if progress:
                    progress(start, settings.trials)
                numbers = range(start, min(start + step, settings.trials))
                for name, search in searches.items():
                    trials = state.trials.setdefault(name, [])
                    trials[start : numbers.stop] = [
                        search.ask(n, trials[n] if n < len(trials) else None) for n in numbers
                    ]
                write_stored(out / STATE, state)
                _score([(name, state.trials[name][n]) for n in numbers for name in searches], settings, runner)
                for name, search in searches.items():
                    search.tell(state.trials[name][start : numbers.stop])
                write_stored(out / STATE, state)

        if failed := [name for name in searches if name not in state.best]:
            raise RunError(f"Every trial of {failed[0]} failed. {state.trials[failed[0]][0].error}")
        write_file(out / BEST, _best_settings(settings, state))
    return state


def _carried_on(settings: TuneSettings, state: Tuning) -> TuneSettings:
    """A search may gain trials and agents. Any other change would make old and new scores incomparable."""
    if not state.trials:
        return settings
    earlier = TuneSettings.parse(state.settings, STATE)
    settings = settings.over(state.settings)
    settings = settings.model_copy(update={"agents": tuple(dict.fromkeys([*state.trials, *settings.names]))})
    pairs = [(key, getattr(earlier, key), getattr(settings, key)) for key in ("seeds", "first_seed", "search")]
    pairs.append(("episodes", earlier.shared.episodes, settings.shared.episodes))
    conflicts = [f"{key} is {before}, not {now}" for key, before, now in pairs if before != now]
    conflicts += [
        c for name in state.trials for c in earlier.run_settings(name).conflicts_with(settings.run_settings(name))
    ]
    if settings.trials < (n_tried := max(map(len, state.trials.values()))):
        conflicts.append(f"trials is already {n_tried}")
    if conflicts:
        raise InputError(f"Cannot resume this search with other settings: its {conflicts[0]}.")
    return settings


def _score(trials: list[tuple[str, Trial]], settings: TuneSettings, runner: Runner) -> None:
    """Trains what is missing of the trials' runs, and fills in each trial's score or error."""
    jobs = [
        [
            Job(
                f"trials/{folder_name(name)}/trial-{trial.number}/seed-{seed}",
                settings.run_settings(name).with_changes(**trial.settings, seed=seed),
            )
            for seed in settings.seed_range
        ]
        for name, trial in trials
    ]
    errors = {job.path: error for job, error in runner.run([job for own in jobs for job in own], lambda done: None)}
    for (_, trial), own in zip(trials, jobs, strict=True):
        trial.error = next(filter(None, (errors[job.path] for job in own)), None)
        if not trial.error:
            curves = [Run(runner.root / job.path).rewards for job in own]
            trial.score, trial.final_level = float(np.mean(curves)), float(np.mean(list(map(final_level, curves))))


def _best_settings(settings: TuneSettings, state: Tuning) -> str:
    shared = settings.shared.model_dump(mode="json", exclude_unset=True, exclude=MAY_DIFFER)
    per_agent = {name: settings.entry(name) | trial.settings for name, trial in state.best.items()}
    seeds = settings.seed_range
    heading = f"# From qblue tune: {settings.trials} trials an agent, on seeds {seeds[0]} to {seeds[-1]}.\n"
    return heading + yaml.safe_dump(shared | {"per_agent": per_agent}, sort_keys=False, allow_unicode=True)
