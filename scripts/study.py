"""`qblue compare`, `qblue report` and `qblue tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from . import options
from .console import print_json, print_table, progress_bar, resumable, say, warn

if TYPE_CHECKING:
    from ..experiments import Report

app = typer.Typer()

_ANALYSIS = ("target", "do_nothing", "baseline", "all_pairs")
_SHARED = (
    *("agents", "seeds", "first_seed", "episodes", *options.ENVIRONMENT, *options.SAMPLING, *options.MODEL),
    *("device", "workers", "cluster"),
)


@app.command(cls=options.from_settings("experiments:StudySettings agents:RunSettings", *_SHARED, *_ANALYSIS))
def compare(
    context: typer.Context,
    out: Annotated[Path | None, Option(help="The study's folder. Default: studies/ENV.")] = None,
    config: options.Config = None,
    resume: options.Resume = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Train several agents on several seeds, and report their episodes to plateau.

    Example: qblue compare --env paper --agents stock,mlp,dbm --seeds 10 --out studies/first
    """
    from .. import envs, experiments

    settings = experiments.StudySettings.read(config, **options.given(context))
    out = out or Path("studies", envs.EnvSpec(settings.shared).short_name)
    with resumable("compare", out, "Episodes") as progress:
        result = experiments.compare(settings, out, resume=resume, force=force, progress=progress)
    _show(result, out, json)
    if result.failures:
        warn(f"{len(result.failures)} of the runs failed. To try them again: qblue compare --resume --out {out}")
        raise typer.Exit(1)


@app.command(cls=options.from_settings("experiments:ReportSettings", *_ANALYSIS, "episodes", "episode_steps"))
def report(
    context: typer.Context,
    sources: Annotated[
        list[str],
        Argument(help="A study, and/or NAME=PATH with SB3 Monitor or PrimAITE files, a folder of them or a pattern."),
    ],
    out: Annotated[Path | None, Option(help="Where to write. Default: the study's own folder.")] = None,
    reference: Annotated[
        list[str] | None, Option(help="Draw this curve as a line that enters no pair. Repeatable.")
    ] = None,
    config: options.Config = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Rebuild a study's report, or make one from other programs' curves.

    Example: qblue report studies/first ppo=logs/ppo --out studies/both
    """
    from .. import experiments

    settings = experiments.ReportSettings.read(config, references=reference, **options.given(context)).given
    with progress_bar("Figures") as progress:
        result = experiments.build_report(*sources, out=out, force=force, progress=progress, **settings)
    _show(result, out or Path(sources[0]), json)


@app.command(
    cls=options.from_settings("experiments:TuneSettings agents:RunSettings", "trials", "search", "also", *_SHARED)
)
def tune(
    context: typer.Context,
    out: Annotated[Path | None, Option(help="The search's folder. Default: studies/ENV-tuning.")] = None,
    config: options.Config = None,
    resume: options.Resume = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Search for each agent's best settings, with the same budget for all.

    Example: qblue tune --env paper --agents dbm,mlp --trials 20 --episodes 40 --out studies/tuning
    """
    from .. import envs, experiments
    from ..experiments.study.tuning import BEST

    settings = experiments.TuneSettings.read(config, **options.given(context))
    out = out or Path("studies", f"{envs.EnvSpec(settings.shared).short_name}-tuning")
    with resumable("tune", out, "Trials") as progress:
        result = experiments.tune(settings, out, resume=resume, force=force, progress=progress)
    if json:
        print_json({"config": out / BEST, **result.summary()})
        return
    rows = []
    for name, best in result.best.items():
        tried = result.trials[name]
        default = "failed" if tried[0].score is None else f"{tried[0].score:.4g}"
        rows.append((name, len(tried), sum(bool(t.error) for t in tried), default, f"{best.score:.4g}", best.number))
    print_table(["Agent", "Trials", "Failed", "Score, defaults", "Score, best", "Best trial"], rows)
    say(f"The best score is optimistic. Measure it on fresh seeds: qblue compare --config {out / BEST}")


def _show(result: "Report", out: Path, json: bool) -> None:
    if json:
        print_json(result.summary())
        return
    from ..experiments.report.tables import terminal_tables

    say(result.headline())
    for table in terminal_tables(result):
        print_table(*table)
    for note in result.notes():
        say(note)
    say(f"Report: {out / 'report.html'}")
