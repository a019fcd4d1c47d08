"""From studies and curve files to a report on disk."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ... import agents
from ...agents.blue.files import INFO
from ...agents.blue.kinds import KINDS, Kind
from ...common.errors import InputError, RunError, suggest
from ...common.settings import fold
from ...common.spreadsheet import as_csv
from ...common.storage import sole_writer, write_file, write_json
from ..pages import save_figure, write_page
from ..pages.tables import as_latex
from ..plateau import analyse
from ..study.evaluations import StudyEvaluation
from ..study.folder import DO_NOTHING, StudyFile, measure_do_nothing, remove_runs
from . import figures, tables
from .files import CREATOR, FIGURE_FORMATS, FIGURES, PAGE, SUMMARY, check_report_replaceable, report_files
from .settings import ReportSettings
from .sources import Record, is_study, read_sources
from .summary import Report

MAX_AGENTS = 64

_DRAWINGS = (figures.learning_curves, figures.plateau_bars, figures.share_plateaued, figures.returns_and_times)
_FIGURES = dict(zip(FIGURES, _DRAWINGS, strict=True))


def build_report(
    *sources: str | Path,
    out: str | Path | None = None,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Report:
    """Writes report.html, summary.json, the figures and the tables. No agent is trained.

    Args:
        sources: Studies, and other curves as `NAME=PATH`, where PATH is a file, a folder or a pattern.
        out: Where to write. A single study is rebuilt in place by default.
        force: Replace a report in `out` that is not that study's own.
        progress: Called with the figures drawn and wanted.
        settings: Those of `ReportSettings`. A study's own are the defaults.
    """
    studies = [Path(source) for source in sources if is_study(Path(source))]
    stored = StudyFile.read(studies[0]).report if studies else {}
    chosen = ReportSettings.parse(stored | ReportSettings.read(**settings).model_dump(exclude_unset=True))
    runs = read_sources(sources)
    own_folder = studies[0] if len(studies) == len(sources) == 1 else None
    if (out := out or own_folder) is None:
        raise InputError("Give --out: only a single study has a folder of its own for the report.")
    out = Path(out)
    in_place = own_folder is not None and out.resolve() == own_folder.resolve()
    check_report_replaceable(out)
    if not (in_place or force) and report_files(out):
        raise InputError(f"{out} already holds a report. Add --force to replace it.")
    runs = _comparable(runs, chosen)
    with sole_writer(out):
        return _write(runs, chosen, out, studies, progress, may_measure=True)


def rebuild_in_place(study: Path, settings: ReportSettings) -> Report:
    """The report of a study whose folder the caller holds, and whose do-nothing run it has tried."""
    check_report_replaceable(study)
    return _write(_comparable(read_sources([study]), settings), settings, study, [study], None, may_measure=False)


def _comparable(runs: dict[str, list[Record]], settings: ReportSettings) -> dict[str, list[Record]]:
    """`runs` in one unit and cut to length. Refuses to pool what is not the same experiment."""
    if len(runs) > MAX_AGENTS:
        raise InputError(f"There are {len(runs)} agents, and the limit is {MAX_AGENTS}. Group files as NAME=FOLDER.")
    environments = {}
    for agent, records in runs.items():
        ours = [(run, run.settings) for run in records if run.settings]
        if len({own.seed for _, own in ours}) < len(ours):
            raise InputError(f"Two runs of {agent} have the same seed, so they are not independent.")
        if len({run.stored.scenario_id for run in records if run.stored}) > 1:
            raise InputError(f"The runs of {agent} come from different environments or scenario files.")
        for run, own in ours:
            environments.setdefault(run.stored and run.stored.scenario_id, f"{agent}/{run.name} on {own.env}")
            if conflicts := own.conflicts_with(ours[0][1].model_copy(update={"seed": own.seed})):
                raise InputError(f"{agent}/{run.name} is not a repeat of {ours[0][0].name}: its {conflicts[0]}.")
    if len(environments) > 1 and settings.target is None:
        one, other, *_ = environments.values()
        raise InputError(
            f"{one} and {other} come from different environments or scenario files, which share no target. "
            "Give --target to compare them anyway."
        )
    if not settings.episode_steps and len({run.per_step for records in runs.values() for run in records}) > 1:
        raise InputError("PrimAITE's files hold rewards per step, and the others returns. Give --episode-steps.")

    def converted(run: Record) -> Record:
        if run.per_step and settings.episode_steps:
            run = replace(run, returns=run.returns * settings.episode_steps, per_step=False)
        return run.first(settings.episodes) if settings.episodes else run

    return {agent: list(map(converted, records)) for agent, records in runs.items()}


def _write(
    runs: dict[str, list[Record]],
    settings: ReportSettings,
    out: Path,
    studies: list[Path],
    progress: Callable[[int, int], None] | None,
    *,
    may_measure: bool,
) -> Report:
    kinds = {agent: _kind(agent, own) for agent, own in runs.items()}
    idle_agents = tuple(agent for agent, kind in kinds.items() if kind.rule == "idle")
    idle = [run.returns for agent in idle_agents for run in runs[agent] if len(run.returns)]
    do_nothing, error = settings.do_nothing, None
    if do_nothing is None and len({r.stored.scenario_id for own in runs.values() for r in own if r.stored}) > 1:
        error = "the runs were trained on different scenarios."
    elif do_nothing is None and idle:
        do_nothing = np.concatenate(idle)
    elif do_nothing is None:
        do_nothing, error = _measured_do_nothing(runs, out, studies, may_measure and settings.target is None)
    references = [*(agent for agent, kind in kinds.items() if not kind.learns), *_marked(runs, settings)]
    choices = settings.model_dump(include={"target", "baseline", "all_pairs"})
    analysis = analyse(runs, do_nothing=do_nothing, references=references, **choices)
    unit = "reward per step" if any(run.per_step for own in runs.values() for run in own) else "return"
    evaluated = StudyEvaluation.read(studies[0]).scenarios if len(studies) == 1 else []
    report = Report(runs, analysis, unit, settings.target is not None, idle_agents, error, evaluated)
    _save(report, out, progress)
    return report


def _kind(agent: str, runs: list[Record]) -> Kind:
    """A curve from elsewhere learns, unless it has the name of a reference."""
    by_name = next((kind for name, kind in KINDS.items() if fold(name) == fold(agent)), Kind())
    return next((run.settings.kind for run in runs if run.settings), by_name)


def _marked(runs: dict[str, list[Record]], settings: ReportSettings) -> list[str]:
    """The agents that the user calls references."""
    names = {fold(agent): agent for agent in runs}
    if unknown := [name for name in settings.references if fold(name) not in names]:
        raise InputError(f"The reference {unknown[0]!r} is not among the curves. {suggest(unknown[0], runs)}")
    return [name if name in runs else names[fold(name)] for name in settings.references]


def _save(report: Report, out: Path, progress: Callable[[int, int], None] | None) -> None:
    has_plateaus = report.analysis.target is not None and report.learners
    wanted = [name for name in _FIGURES if has_plateaus or not name.startswith("plateau")]
    texts, numbers = tables.text_tables(report), tables.number_tables(report)
    kept = {*wanted, *(f"table-{name}" for name in texts), Path(PAGE).stem, Path(SUMMARY).stem}
    for earlier in report_files(out):
        if earlier.stem not in kept:
            earlier.unlink()
    drawn = {}
    for name in wanted:
        if progress:
            progress(len(drawn), len(wanted))
        drawn[name] = save_figure(_FIGURES[name](report), out / name, CREATOR, FIGURE_FORMATS)
    for name, table in texts.items():
        write_file(out / f"table-{name}.tex", as_latex(*table, CREATOR))
        write_file(out / f"table-{name}.csv", as_csv(numbers[name]))
    title = f"Episodes to plateau on {report.env}" if report.env else "Episodes to plateau"
    template = Path(__file__).with_name("study.html")
    write_page(out / PAGE, template, creator=CREATOR, title=title, report=report, tables=texts, figures=drawn)
    write_json(out / SUMMARY, report.summary())


def _measured_do_nothing(
    runs: dict[str, list[Record]], out: Path, studies: list[Path], may_measure: bool
) -> tuple[np.ndarray | None, str | None]:
    """The returns of a stored do-nothing run, or of one that is played now; or else why there are none."""
    trained = next((run.stored for own in runs.values() for run in own if run.stored), None)
    if trained is None:
        return None, None
    try:
        stored = None
        for folder in (study / DO_NOTHING for study in (*studies, out)):
            stored = agents.Run(folder) if (folder / INFO).exists() else None
            if stored and stored.finished and stored.scenario_id == trained.scenario_id:
                return stored.rewards, None
        if may_measure:
            if stored and stored.settings.kind.rule == "idle":  # an earlier report's, perhaps of another scenario
                remove_runs(out, DO_NOTHING)
            return measure_do_nothing(trained, out / DO_NOTHING).rewards, None
    except (InputError, RunError) as error:
        return None, str(error)
    return None, StudyFile.read(out).failures.get(DO_NOTHING)
