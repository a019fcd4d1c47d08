"""`qblue compare`: every agent on every seed, and then the report."""

from collections.abc import Callable
from pathlib import Path

from ...agents.blue.run import INFO, LEDGER
from ...agents.blue.settings import FLOORS
from ...common.errors import InputError, RunError
from ...common.storage import sole_writer
from ..plateau.analysis import choose_baseline
from ..report.build import rebuild_in_place
from ..report.files import check_report_replaceable, report_files
from ..report.settings import ReportSettings
from ..report.summary import Report
from .folder import (
    DO_NOTHING,
    RUNS,
    StudyFile,
    agent_name,
    check_may_write,
    check_same_scenario,
    do_nothing_settings,
    environment,
    remove_runs,
    run_path,
    stored_runs,
)
from .jobs import Job, check_plan, is_done, open_runner
from .settings import MAX_RUNS, StudySettings

_EVERY_RUN = f"{RUNS}/*/seed-*"


def compare(
    settings: StudySettings,
    out: str | Path,
    *,
    resume: bool = False,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Trains a study and writes its report. A run that fails is listed in `Report.failures`.

    Args:
        settings: What to train.
        out: The study's folder.
        resume: Keep the runs in `out`, and train only what is missing. Settings that are not given stay as they were.
        force: Replace the study in `out`.
        progress: Called with the episodes done and wanted, over all runs.
    """
    out = Path(out)
    with sole_writer(out):
        results = [*out.glob(f"{_EVERY_RUN}/{INFO}"), out / DO_NOTHING / INFO, *report_files(out)]
        check_may_write(out, any(map(Path.exists, results)), resume=resume, force=force)
        check_report_replaceable(out)
        stored = StudyFile.read(out) if resume else StudyFile()
        settings = _carried_on(settings, stored)
        jobs = _jobs(settings)
        if resume:
            _check_stored_runs(settings, out)
        _check_baseline(settings, out if resume else None)
        check_plan(settings)
        n_missing = sum(not (resume and is_done(out, job)) for job in jobs)

        with open_runner(settings, out, n_missing) as runner:
            if force:  # only now, when the new study is known to be able to start
                _remove_study(out)
            stored.agents = list(dict.fromkeys([*stored.agents, *settings.names]))
            stored.report = settings.model_dump(include={"target", "do_nothing", "baseline"}, exclude_none=True)
            stored.settings = {k: v for k, v in settings.flat().items() if k not in ("agents", "workers", "cluster")}
            stored.write(out)
            total = sum(job.settings.episodes for job in jobs)
            for job, error in runner.run(jobs, lambda done: progress(done, total) if progress else None):
                if stored.failures.pop(job.path, None) or error:
                    stored.failures |= {job.path: error} if error else {}
                    stored.write(out)

        errors = [stored.failures.get(job.path) for job in jobs if job.path != DO_NOTHING]
        if all(errors) and not any(out.glob(f"{_EVERY_RUN}/{INFO}")):
            raise RunError(f"No run could start. {errors[0]}")
        return rebuild_in_place(out, ReportSettings.parse(stored.report))


def _carried_on(settings: StudySettings, stored: StudyFile) -> StudySettings:
    agents = {"agents": [*stored.agents, *settings.per_agent]} if stored.agents else {}
    return settings.over(stored.settings | agents)


def _jobs(settings: StudySettings) -> list[Job]:
    """Seed by seed, so that a study that is stopped early is still balanced."""
    agents = {name: settings.run_settings(name) for name in settings.names}
    if len(agents) * settings.seeds > MAX_RUNS:
        raise InputError(f"That is {len(agents) * settings.seeds:,} runs, and the limit is {MAX_RUNS:,}.")
    jobs = [
        Job(run_path(name, seed), own.with_changes(seed=seed))
        for seed in settings.seed_range
        for name, own in agents.items()
    ]
    if settings.do_nothing is None and all(own.agent != "do-nothing" for own in agents.values()):
        idle = do_nothing_settings(settings.shared).with_changes(primaite_python=settings.shared.primaite_python)
        jobs.insert(0, Job(DO_NOTHING, idle))
    return jobs


def _check_stored_runs(settings: StudySettings, out: Path) -> None:
    """Runs that are already there, however they came, must be the ones that these settings would train."""
    planned = {name: settings.run_settings(name) for name in settings.names}
    for run in stored_runs(out, _EVERY_RUN):
        wanted = planned.get(agent_name(run.path.parent)) or run.settings.with_changes(**environment(settings.shared))
        seed = run.path.name.removeprefix("seed-")
        wanted = wanted.with_changes(seed=seed if seed.isdecimal() else run.settings.seed)
        if conflicts := run.settings.conflicts_with(wanted):
            raise InputError(f"{run.path} does not belong to this study: its {'; its '.join(conflicts)}.")
        check_same_scenario(run, wanted)


def _check_baseline(settings: StudySettings, out: Path | None) -> None:
    learners = [name for name in settings.names if settings.run_settings(name).agent not in FLOORS]
    earlier = [agent_name(folder) for folder in out.glob(f"{RUNS}/*") if folder.name not in FLOORS] if out else []
    choose_baseline(settings.baseline, [*learners, *earlier] or settings.names)


def _remove_study(out: Path) -> None:
    remove_runs(out, _EVERY_RUN)
    remove_runs(out, DO_NOTHING)
    for path in (*report_files(out), out / LEDGER):
        path.unlink(missing_ok=True)
