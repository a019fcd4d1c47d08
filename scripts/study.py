"""`qblue compare`, `qblue report` and `qblue tune`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from . import options
from .console import print_json, print_table, progress_bar, say, warn

if TYPE_CHECKING:
    from ..experiments import Report
    from ..experiments.study.settings import Plan

app = typer.Typer()

Target = Annotated[float | None, Option(help="The return that counts as a plateau. Default: from the runs.")]
DoNothing = Annotated[float | None, Option(help="The return of doing nothing. Default: measured.")]
Baseline = Annotated[str | None, Option(help="The agent that others are held against. Default: stock, or the first.")]
Workers = Annotated[int | None, Option(help="Runs at a time. Default: one for each core.")]
Cluster = Annotated[str | None, Option(help="Train on the Dask cluster whose scheduler has this address.")]


@app.command()
def compare(
    out: Annotated[Path | None, Option(help="The study's folder. Default: studies/ENV.")] = None,
    env: options.Env = None,
    agents: Annotated[str | None, Option(help="Names, with commas between. Default: stock,mlp,dbm.")] = None,
    seeds: Annotated[int | None, Option(help="Runs for each agent. Default: 10.")] = None,
    first_seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    episodes: options.Episodes = None,
    sampler: options.Sampler = None,
    preset: options.Preset = None,
    hidden: options.Hidden = None,
    reads: options.Reads = None,
    target: Target = None,
    do_nothing: DoNothing = None,
    baseline: Baseline = None,
    training_config: options.TrainingConfig = None,
    compat: options.Compat = None,
    primaite_python: options.PrimaitePython = None,
    solver: options.Solver = None,
    qpu_budget: options.QpuBudget = None,
    device: options.Device = None,
    workers: Workers = None,
    cluster: Cluster = None,
    config: options.Config = None,
    resume: options.Resume = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Train several agents on several seeds, and report their episodes to plateau.

    Example: qblue compare --env paper --agents stock,mlp,dbm --seeds 10 --out studies/first
    """
    given = _given(locals())
    from .. import experiments

    settings = _with_solver(experiments.StudySettings.read(config, **given), solver)
    out = out or Path("studies", settings.shared.env_name)
    with _resumable("compare", out, "Episodes") as progress:
        result = experiments.compare(settings, out, resume=resume, force=force, progress=progress)
    _show(result, out, json)
    if result.failures:
        warn(f"{len(result.failures)} of the runs failed. To try them again: qblue compare --resume --out {out}")
        raise typer.Exit(1)


@app.command()
def report(
    sources: Annotated[
        list[str],
        Argument(help="A study, and/or NAME=PATH with SB3 Monitor or PrimAITE files, a folder of them or a pattern."),
    ],
    out: Annotated[Path | None, Option(help="Where to write. Default: the study's own folder.")] = None,
    target: Target = None,
    do_nothing: DoNothing = None,
    baseline: Baseline = None,
    episodes: Annotated[int | None, Option(help="Use only this many episodes of each run.")] = None,
    episode_steps: Annotated[int | None, Option(help="Turns PrimAITE's rewards per step into returns.")] = None,
    config: options.Config = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Rebuild a study's report, or make one from other programs' curves.

    Example: qblue report studies/first ppo=logs/ppo --out studies/both
    """
    given = _given(locals())
    from .. import experiments

    settings = experiments.ReportSettings.read(config, **given).model_dump(exclude_unset=True)
    with progress_bar("Figures") as progress:
        result = experiments.build_report(*sources, out=out, force=force, progress=progress, **settings)
    _show(result, out or Path(sources[0]), json)


@app.command()
def tune(
    out: Annotated[Path | None, Option(help="The search's folder. Default: studies/ENV-tuning.")] = None,
    env: options.Env = None,
    agents: Annotated[str | None, Option(help="Names, with commas between. Default: dbm,mlp.")] = None,
    trials: Annotated[int | None, Option(help="Trials for each agent. Default: 20.")] = None,
    search: Annotated[str | None, Option(help="all (default), or learning-rate for the published search.")] = None,
    seeds: Annotated[int | None, Option(help="Runs in each trial. Default: 3.")] = None,
    first_seed: Annotated[int | None, Option(help="Default: 100000, apart from compare's seeds.")] = None,
    episodes: options.Episodes = None,
    sampler: options.Sampler = None,
    preset: options.Preset = None,
    hidden: options.Hidden = None,
    reads: options.Reads = None,
    training_config: options.TrainingConfig = None,
    compat: options.Compat = None,
    primaite_python: options.PrimaitePython = None,
    solver: options.Solver = None,
    qpu_budget: options.QpuBudget = None,
    device: options.Device = None,
    workers: Workers = None,
    cluster: Cluster = None,
    config: options.Config = None,
    resume: options.Resume = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Search for each agent's best settings, with the same budget for all.

    Example: qblue tune --env paper --agents dbm,mlp --trials 20 --episodes 40 --out studies/tuning
    """
    given = _given(locals())
    from .. import experiments
    from ..experiments.study.tuning import BEST

    settings = _with_solver(experiments.TuneSettings.read(config, **given), solver)
    out = out or Path("studies", f"{settings.shared.env_name}-tuning")
    with _resumable("tune", out, "Trials") as progress:
        result = experiments.tune(settings, out, resume=resume, force=force, progress=progress)
    if json:
        print_json({"config": out / BEST, **result.summary()})
        return
    rows = []
    for name, best in result.best.items():
        tried = result.trials[name]
        default = "failed" if tried[0].score is None else f"{tried[0].score:.4g}"
        rows.append((name, len(tried), sum(bool(t.error) for t in tried), default, f"{best.score:.4g}", best.number))
    print_table(["Agent", "Trials", "Failed", "Mean return, defaults", "Mean return, best", "Best trial"], rows)
    say(f"The best score is optimistic. Measure it on fresh seeds: qblue compare --config {out / BEST}")


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    """The options that are settings, under the names that a settings file uses."""
    others = ("sources", "out", "solver", "config", "resume", "force", "json")
    return {"n_reads" if name == "reads" else name: value for name, value in arguments.items() if name not in others}


def _with_solver(settings: "Plan", solver: str | None) -> Any:
    return settings.model_copy(update={"shared": settings.shared.with_solver(solver)})


@contextmanager
def _resumable(command: str, out: Path, title: str) -> Iterator[Callable[[int, int], None]]:
    try:
        with progress_bar(title) as progress:
            yield progress
    except KeyboardInterrupt:
        warn(f"Interrupted. Carry on with: qblue {command} --resume --out {out}")
        raise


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
