"""`qblue evaluate STUDY`: every run of a study, played on each of several scenarios."""

import re
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ... import agents
from ...agents import Evaluation, Run
from ...agents.blue.evaluation import mean_interval
from ...agents.blue.loading import for_use
from ...agents.blue.own_code import CODE_SETTINGS
from ...agents.blue.settings import NEVER_STORED
from ...common.errors import InputError, RunError
from ...common.storage import sole_writer
from ..report.build import rebuild_in_place
from ..report.files import check_report_replaceable
from ..report.settings import ReportSettings
from .evaluations import EVALUATION, EVALUATION_KIND, AgentResult, ScenarioResult, StudyEvaluation
from .folder import RUNS, StudyFile, agent_name
from .jobs import open_workers
from .settings import StudySettings
from .worker import Failure, Progress


def evaluate_study(
    study: str | Path,
    envs: Sequence[Any] = (),
    *,
    episodes: int = 20,
    seed: int = 0,
    deterministic: bool = False,
    workers: int | None = None,
    own: StudySettings | None = None,
    progress: Callable[[int, int], None] | None = None,
    **changes: Any,
) -> StudyEvaluation:
    """Plays every run on each scenario, and adds the table to the study and its report.

    The runs of seed K play the episodes of `seed` + K. So all agents meet the same episodes, and an interval over seeds
    covers the luck of both training and play. A run that cannot play a scenario is listed with the cause.

    Args:
        study: Its folder.
        envs: The scenarios, as `--env` takes them. By default the study's own.
        episodes, seed, deterministic, **changes: As for `agents.evaluate`. A `qpu_budget` covers all runs together.
        workers: Runs at a time. By default, as many as there are cores.
        own: The settings that the study was made with, if it needs your own code. Nothing else is taken from them.
        progress: Called with the runs played and wanted.

    Returns:
        The results of this call. The study also keeps earlier ones on other scenarios.
    """
    study, own = Path(study), (own or StudySettings()).with_workers(workers)
    folders = sorted(sorted(filter(Path.is_dir, study.glob(f"{RUNS}/[!.]*/seed-[0-9]*"))), key=_seed)
    if not folders:
        raise InputError(f"{study} holds no runs. A study keeps them in {RUNS}/AGENT/seed-K.")
    how = {"episodes": episodes, "seed": seed, "deterministic": deterministic}
    changes = {name: value for name, value in own.shared.given.items() if name in NEVER_STORED} | changes
    places = [changes | {"env": env} for env in dict.fromkeys([envs] if isinstance(envs, str | Path) else envs)]
    with sole_writer(study), tempfile.TemporaryDirectory() as scratch:
        EVALUATION_KIND.check_replaceable(study / EVALUATION)
        check_report_replaceable(study)
        stored, earlier = StudyFile.read(study), StudyEvaluation.read(study)
        first = Run(next((folder for folder in folders if (folder / "run.json").exists()), folders[0]))
        names = [_checked_name(first, place | {"episodes": episodes, "seed": seed}) for place in places or [changes]]
        tasks: dict[Any, Callable[[Progress], Evaluation]] = {}
        for name, place in zip(names, places or [changes], strict=True):
            options = place | how | {"do_nothing": False, "qpu_ledger": Path(scratch, "ledger")}
            for folder in folders:
                options |= {"seed": (seed + _seed(folder)) % 2**32}
                tasks[name, _seed(folder)] = partial(_play, first.path, options | {"agent": "do-nothing"})
                code = {
                    key: value for key, value in own.entry(agent_name(folder.parent)).items() if key in CODE_SETTINGS
                }
                tasks[name, folder] = partial(_play, folder, options | code)

        played: dict[Any, Evaluation | Failure] = {}
        with open_workers(own, len(tasks)) as pool:
            for key, outcome in pool.run(tasks, lambda key, done: None):
                played[key] = outcome
                if progress:
                    progress(len(played), len(tasks))
        if all(isinstance(outcome, Failure) for (_, folder), outcome in played.items() if folder in folders):
            raise RunError(f"No run could be played. {played[names[0], folders[0]]}")

        result = StudyEvaluation([_gather(name, how, folders, stored.agents, played) for name in dict.fromkeys(names)])
        StudyEvaluation([old for old in earlier.scenarios if old.env not in names] + result.scenarios).write(study)
        rebuild_in_place(study, ReportSettings.parse(stored.report))
    return result


def _seed(folder: Path) -> int:
    return int(re.findall("[0-9]+", folder.name)[0])


def _checked_name(run: Run, changes: dict[str, Any]) -> str:
    """Refuses at once a scenario that would fail for every run."""
    settings, spec = for_use(run, changes)
    spec.open_vec(1).close()
    return settings.env


def _play(folder: Path, options: dict[str, Any], progress: Progress) -> Evaluation:
    run = Run(folder)
    if not (run.finished or run.untrained or "agent" in options):
        raise InputError("Its training is unfinished. `qblue compare --resume` carries it on.")
    return agents.evaluate(run, **options)


def _gather(
    env: str, how: dict[str, Any], folders: list[Path], order: list[str], played: dict[Any, Any]
) -> ScenarioResult:
    outcomes: dict[str, dict[str, Any]] = {name: {} for name in order}
    for folder in folders:
        outcomes.setdefault(agent_name(folder.parent), {})[folder.name] = played[env, folder]
    idle = _summarise({folder.name: played[env, _seed(folder)] for folder in folders})
    return ScenarioResult(
        env,
        **how,
        do_nothing=idle.mean,
        agents={name: _summarise(runs) for name, runs in outcomes.items() if runs},
    )


def _summarise(outcomes: dict[str, Evaluation | Failure]) -> AgentResult:
    played = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Evaluation)}
    returns = {name: result.mean_return for name, result in played.items()}
    breaks = [result.chain_break_fraction for result in played.values() if result.chain_break_fraction is not None]
    return AgentResult(
        returns,
        mean=float(np.mean(list(returns.values()))) if returns else None,
        interval=mean_interval(list(returns.values())),
        failures={name: str(outcome) for name, outcome in outcomes.items() if name not in played},
        sampler=next((result.sampler for result in played.values()), None),
        qpu_seconds=sum(result.qpu_seconds for result in played.values()),
        chain_break_fraction=float(np.mean(breaks)) if breaks else None,
    )
