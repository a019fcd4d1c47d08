"""`qblue tune`: an Optuna search in which every agent gets the same number of trials, seeds and episodes."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ...agents import Run, RunSettings
from ...agents.blue.files import FILE_KINDS, LEDGER
from ...agents.blue.settings import MAY_DIFFER, stored_settings
from ...common.errors import InputError, RunError
from ...common.ownership import FileKind
from ...common.storage import sole_writer, write_file
from ...envs import EnvSpec
from ...envs.settings import SCENARIO_SETTINGS
from ..plateau import final_level
from .folder import (
    check_may_write,
    folder_name,
    read_stored,
    remove_runs,
    stored_runs,
    write_stored,
)
from .jobs import PlannedRun, Runner, carried_on, check_plan, open_runner
from .search import Search, Trial
from .settings import TuneSettings

STATE, BEST = "tune.json", "best.yaml"

_KINDS = {
    STATE: FileKind("a search's record", rb'\A(?=.*"format_version").*"trials"'),
    BEST: FileKind("a search's best settings", rb"\A# From qblue tune"),
}
_EVERY_RUN = "trials/*/trial-*/seed-*"
_FURTHER_RUN = "trials/*/trial-*/also-{}/seed-*"


@dataclass
class Tuning:
    """tune.json: the settings of a search, and each agent's trials.

    Attributes:
        ranges: With several scenarios, each one's lowest and highest return in the first trial that finished. Scores
            count from 0 to 1 between them, so that no scenario's unit of reward decides the search.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    ranges: list[tuple[float, float]] = field(default_factory=list)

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
        for name, kind in _KINDS.items():
            kind.check_replaceable(out / name)
        check_may_write(out, (out / STATE).exists() or (out / BEST).exists(), resume=resume, force=force)
        state: Tuning = read_stored(out / STATE, Tuning) if resume else Tuning()
        settings, spec = carried_on(
            settings, state.settings, next(stored_runs(out, _EVERY_RUN), None) if resume else None
        )
        settings = _with_earlier_agents(settings, state)
        if untuned := [name for name in settings.names if not settings.run_settings(name).kind.is_tunable]:
            raise InputError(f"{untuned[0]} is never tuned. `mlp` is the tunable agent with the same network.")
        searches = {name: Search(settings.run_settings(name), settings.search) for name in settings.names}
        bases = {name: _base(settings, name, out if resume else None) for name in settings.names}
        further = [_further(env, number, spec, out if resume else None) for number, env in enumerate(settings.also, 1)]
        for each in (spec, *further):
            check_plan(settings, each)

        with open_runner(settings, spec, out, len(searches) * settings.trials * settings.seeds) as runner:
            if force:
                remove_runs(out, _EVERY_RUN)
                remove_runs(out, _FURTHER_RUN.format("*"))
                _KINDS[BEST].remove(out / BEST)
                FILE_KINDS[LEDGER].remove(out / LEDGER)
            state.settings = settings.to_store()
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
                _score(
                    [(name, state.trials[name][n]) for n in numbers for name in searches],
                    bases,
                    settings.seed_range,
                    [runner, *(replace(runner, spec=each) for each in further)],
                    state.ranges,
                )
                for name, search in searches.items():
                    search.tell(state.trials[name][start : numbers.stop])
                write_stored(out / STATE, state)

        if failed := [name for name in searches if name not in state.best]:
            raise RunError(f"Every trial of {failed[0]} failed. {state.trials[failed[0]][0].error}")
        write_file(out / BEST, _best_settings(settings, state))
    return state


def _base(settings: TuneSettings, name: str, out: Path | None) -> RunSettings:
    """What an agent's trials change. A search that is carried on keeps the defaults that its first trial had."""
    given = settings.run_settings(name)
    first = next(stored_runs(out / "trials" / folder_name(name), "trial-0/seed-*"), None) if out else None
    return first.settings.with_changes(**given.given) if first else given


def _further(env: str, number: int, first: EnvSpec, out: Path | None) -> EnvSpec:
    """A further scenario, as its earlier runs had it. A training file and a mode belong to the first alone."""
    if earlier := out and next(stored_runs(out, _FURTHER_RUN.format(number)), None):
        return earlier.env_spec.under({"primaite_python": first.settings.primaite_python})
    return first.under({"env": env, "training_config": None, "compat": None, "blue": None})


def _with_earlier_agents(settings: TuneSettings, state: Tuning) -> TuneSettings:
    """A search may gain trials and agents. Any other change would make old and new scores incomparable."""
    if not state.trials:
        return settings
    earlier = TuneSettings.parse(TuneSettings.from_store(state.settings), STATE)
    settings = settings.model_copy(update={"agents": tuple(dict.fromkeys([*state.trials, *settings.names]))})
    pairs = [(key, getattr(earlier, key), getattr(settings, key)) for key in ("seeds", "first_seed", "search", "also")]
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


def _score(
    trials: list[tuple[str, Trial]],
    bases: dict[str, RunSettings],
    seeds: range,
    runners: list[Runner],
    ranges: list[tuple[float, float]],
) -> None:
    """Trains what is missing of the trials' runs in each runner's scenario, and fills in each score or error."""
    curves: list[list[np.ndarray]] = [[] for _ in trials]  # by trial, then scenario: shape (seeds, episodes)
    for _, trial in trials:
        trial.error = None
    for number, runner in enumerate(runners):
        scenario = runner.spec.settings.model_dump(include=SCENARIO_SETTINGS)
        jobs = [
            [
                PlannedRun(
                    f"trials/{folder_name(name)}/trial-{trial.number}/{f'also-{number}/' if number else ''}seed-{seed}",
                    bases[name].with_changes(**stored_settings(trial.settings), **scenario, seed=seed),
                )
                for seed in seeds
            ]
            for name, trial in trials
        ]
        errors = {job.path: error for job, error in runner.run([job for own in jobs for job in own], lambda _: None)}
        for (_, trial), own, returns in zip(trials, jobs, curves, strict=True):
            trial.error = trial.error or next(filter(None, (errors[job.path] for job in own)), None)
            if not trial.error:
                returns.append(np.array([Run(runner.root / job.path).rewards for job in own]))
    for (_, trial), returns in zip(trials, curves, strict=True):
        if trial.error:
            continue
        if len(runners) > 1:
            ranges[:] = ranges or [(float(each.min()), float(each.max())) for each in returns]
            returns = [(each - low) / (high - low or 1) for each, (low, high) in zip(returns, ranges, strict=True)]
        pooled = np.concatenate(returns)
        trial.score, trial.final_level = float(pooled.mean()), float(np.mean(list(map(final_level, pooled))))


def _best_settings(settings: TuneSettings, state: Tuning) -> str:
    shared = settings.shared.model_dump(mode="json", exclude_unset=True, exclude=MAY_DIFFER)
    per_agent = {name: settings.entry(name) | trial.settings for name, trial in state.best.items()}
    seeds = settings.seed_range
    heading = f"# From qblue tune: {settings.trials} trials an agent, on seeds {seeds[0]} to {seeds[-1]}.\n"
    return heading + yaml.safe_dump(shared | {"per_agent": per_agent}, sort_keys=False, allow_unicode=True)
