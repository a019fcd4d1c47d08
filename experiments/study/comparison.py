"""`qblue compare`: every agent on every seed, and then the report."""

from collections.abc import Callable
from pathlib import Path

from ...agents import Run, RunSettings
from ...agents.blue.files import FILE_KINDS, INFO, LEDGER
from ...agents.blue.kinds import KINDS
from ...agents.blue.own_code import CODE_SETTINGS
from ...agents.blue.settings import MAY_DIFFER
from ...common.errors import InputError, RunError
from ...common.storage import sole_writer
from ..plateau.analysis import choose_baseline
from ..report.build import rebuild_in_place
from ..report.files import check_report_replaceable, report_files
from ..report.settings import AnalysisSettings, ReportSettings
from ..report.summary import Report
from .evaluations import EVALUATION, EVALUATION_KIND
from .folder import (
    DO_NOTHING,
    RUNS,
    STUDY,
    STUDY_KIND,
    StudyFile,
    agent_name,
    check_may_write,
    do_nothing_settings,
    remove_runs,
    run_path,
    stored_runs,
)
from .jobs import PlannedRun, carried_on, check_plan, is_done, open_runner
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
        STUDY_KIND.check_replaceable(out / STUDY)
        results = [*out.glob(f"{_EVERY_RUN}/{INFO}"), out / DO_NOTHING / INFO, *report_files(out)]
        check_may_write(out, any(map(Path.exists, results)), resume=resume, force=force)
        check_report_replaceable(out)
        stored = StudyFile.read(out) if resume else StudyFile()
        earlier = list(stored_runs(out, _EVERY_RUN)) if resume else []
        agents = {"agents": [*stored.agents, *settings.per_agent]} if stored.agents else {}
        settings, spec = carried_on(settings, stored.settings | agents, next(iter(earlier), None))
        jobs = _jobs(settings, _agent_settings(settings, earlier))
        _check_baseline(settings, out if resume else None)
        check_plan(settings, spec)
        n_missing = sum(not (resume and is_done(out, job)) for job in jobs)

        with open_runner(settings, spec, out, n_missing) as runner:
            if force:  # only now, when the new study is known to be able to start
                _remove_study(out)
            if n_missing:  # it would describe other weights
                EVALUATION_KIND.remove(out / EVALUATION)
            stored.agents = list(dict.fromkeys([*stored.agents, *settings.names]))
            stored.report = settings.model_dump(include=set(AnalysisSettings.model_fields), exclude_defaults=True)
            stored.settings = {name: value for name, value in settings.to_store().items() if name != "agents"}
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


def _agent_settings(settings: StudySettings, earlier: list[Run]) -> dict[str, RunSettings]:
    """What is not given comes from an agent's earlier runs. Those, however they came, must be repeats of each other."""
    given = {name: settings.run_settings(name) for name in settings.names}
    agents, of_this_study = {}, settings.shared.values_of(MAY_DIFFER - CODE_SETTINGS)
    for run in earlier:
        if run.scenario_id != earlier[0].scenario_id:
            raise InputError(f"{run.path} does not belong to this study: {earlier[0].path} has another scenario.")
        if (name := agent_name(run.path.parent)) in given:
            wanted = agents.setdefault(name, run.settings.with_changes(**given[name].given | of_this_study))
            seed = run.path.name.removeprefix("seed-")
            wanted = wanted.with_changes(seed=seed if seed.isdecimal() else run.settings.seed)
            if conflicts := run.settings.conflicts_with(wanted):
                raise InputError(f"{run.path} does not belong to this study: its {'; its '.join(conflicts)}.")
    return given | agents


def _jobs(settings: StudySettings, agents: dict[str, RunSettings]) -> list[PlannedRun]:
    """Seed by seed, so that a study that is stopped early is still balanced."""
    if len(agents) * settings.seeds > MAX_RUNS:
        raise InputError(f"That is {len(agents) * settings.seeds:,} runs, and the limit is {MAX_RUNS:,}.")
    jobs = [
        PlannedRun(run_path(name, seed), own.with_changes(seed=seed))
        for seed in settings.seed_range
        for name, own in agents.items()
    ]
    if settings.do_nothing is None and all(own.kind.rule != "idle" for own in agents.values()):
        jobs.insert(0, PlannedRun(DO_NOTHING, do_nothing_settings(settings.shared)))
    return jobs


def _check_baseline(settings: StudySettings, out: Path | None) -> None:
    learners = [name for name in settings.names if settings.run_settings(name).kind.learns]
    stored = map(agent_name, out.glob(f"{RUNS}/*")) if out else ()
    earlier = [name for name in stored if name not in KINDS or KINDS[name].learns]
    choose_baseline(settings.baseline, [*learners, *earlier] or settings.names)


def _remove_study(out: Path) -> None:
    remove_runs(out, _EVERY_RUN)
    remove_runs(out, DO_NOTHING)
    FILE_KINDS[LEDGER].remove(out / LEDGER)
    for path in list(report_files(out)):
        path.unlink(missing_ok=True)
