"""`qblue evaluate`."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from ..common.errors import InputError
from . import options
from .blue import describe
from .console import print_json, print_table, progress_bar, say, warn

if TYPE_CHECKING:
    from ..agents import Evaluation
    from ..experiments.study.evaluations import AgentResult, StudyEvaluation

app = typer.Typer()

_TOP_ACTIONS = 8
_SETTINGS = ("seed", *options.ENVIRONMENT[1:], "primaite_logs", *options.SAMPLING[1:], "device", "workers")


@app.command(cls=options.from_settings("agents:RunSettings experiments:StudySettings", *_SETTINGS))
def evaluate(
    context: typer.Context,
    folder: Annotated[Path, Argument(help="A run from `qblue train`, or a study from `qblue compare`.")],
    env: Annotated[list[str] | None, Option(help="Play here, not where it trained. Repeatable for a study.")] = None,
    episodes: Annotated[int | None, Option(help="Episodes to play. Default: 20.")] = None,
    deterministic: Annotated[bool, Option("--deterministic", help="Always take the likeliest action.")] = False,
    timeline: Annotated[Path | None, Option(help="Draw a run's first episode to this PNG, SVG or PDF file.")] = None,
    trace: Annotated[Path | None, Option(help="Write a run's every step, and its reasons, to this CSV file.")] = None,
    sampler: Annotated[str | None, Option(help="Use this sampler rather than the run's own.")] = None,
    config: options.Config = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Play a trained agent and show what it does, or play a whole study on several scenarios.

    Example: qblue evaluate runs/first --episodes 20 --timeline episode.png
    """
    from .. import agents, experiments

    given = options.given(context) | {"episodes": episodes, "sampler": sampler}
    workers, envs = given.pop("workers", None), env or []
    if (folder / "runs").is_dir() and not (folder / "run.json").exists():
        if timeline or trace:
            raise InputError("--timeline and --trace show one run. Name it, as STUDY/runs/AGENT/seed-K.")
        own, changes = experiments.StudySettings.read(config), agents.RunSettings.read(**given).given
        with progress_bar("Runs") as progress:
            table = experiments.evaluate_study(
                folder, envs, deterministic=deterministic, workers=workers, own=own, progress=progress, **changes
            )
        _show_study(table, folder, json)
        return

    if len(envs) > 1:
        raise InputError("A run is played on one --env at a time. Only a study takes several.")
    changes = agents.RunSettings.read(config, env=next(iter(envs), None), **given).given
    run = agents.Run(folder)
    with progress_bar("Episodes") as progress:
        result = agents.evaluate(
            run, deterministic=deterministic, timeline=timeline, trace=trace, force=force, progress=progress, **changes
        )
    if json:
        print_json(asdict(result))
        return
    _show_run(result)
    if timeline:
        say(f"Timeline: {timeline}")
    if trace:
        say(f"Trace: {trace}")


def _show_run(result: "Evaluation") -> None:
    say(f"{describe(result.agent, result.sampler)} on {result.env}, {len(result.returns)} episodes")
    if result.carried_over:
        say(result.carried_over)
    interval = " (95% interval {:.4g} to {:.4g})".format(*result.interval) if result.interval else ""
    say(f"Mean return: {result.mean_return:.4g}{interval}")
    for name, mean in result.defenders.items():
        say(f"  {name}: {mean:.4g}")
    if result.do_nothing_return is not None:
        say(f"Doing nothing: {result.do_nothing_return:.4g}")
    if cost := _qpu_cost(result):
        say(cost)
    if result.red_success_rate is not None:
        say(f"Red's actions that succeeded: {result.red_success_rate:.1%}")
    tables = {
        ("Variant", "Episodes", "Mean return", "Doing nothing"): [
            (name, len(own["episodes"]), _number(own["mean_return"]), _number(own["do_nothing_return"]))
            for name, own in result.variants.items()
        ],
        ("Part of the reward", "Mean return"): [(name, _number(part)) for name, part in result.reward_parts.items()],
        ("Red's action", "Tried", "Succeeded"): [(kind, *own.values()) for kind, own in result.red_attempts.items()],
        ("Most used actions", "Share of steps"): [
            (name, f"{share:.1%}") for name, share in islice(result.action_shares.items(), _TOP_ACTIONS)
        ],
    }
    for columns, rows in tables.items():
        if rows:
            print_table(columns, rows)


def _show_study(table: "StudyEvaluation", folder: Path, json: bool) -> None:
    scenarios = table.scenarios
    cells = [(f"{name} on {one.env}", result) for one in scenarios for name, result in one.agents.items()]
    if json:
        print_json(asdict(table))
    else:
        say(f"Mean return over {scenarios[0].episodes} episodes, with a 95% interval over seeds")
        rows = [(name, *(_cell(one.agents[name]) for one in scenarios)) for name in scenarios[0].agents]
        rows += [("(doing nothing)", *(_number(one.do_nothing) for one in scenarios))]
        print_table(["Agent", *(one.env for one in scenarios)], rows)
        for where, result in cells:
            if cost := _qpu_cost(result):
                say(f"{where}: {cost}")
        say(f"Report: {folder / 'report.html'}")
    for where, result in cells:
        for run, cause in islice(result.failures.items(), 1):
            warn(f"{where}: {len(result.failures)} of its runs could not be played. {run}: {cause}")
    if any(result.failures for _, result in cells):
        raise typer.Exit(1)


def _cell(result: "AgentResult") -> str:
    return _number(result.mean) + (" [{:.4g}, {:.4g}]".format(*result.interval) if result.interval else "")


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"


def _qpu_cost(result: Any) -> str | None:
    if result.chain_break_fraction is None:
        return None
    time = f"{'Estimated QPU' if result.sampler == 'emulator' else 'QPU'} access time: {result.qpu_seconds:.2f} s"
    return f"{time}. Broken chains: {result.chain_break_fraction:.2%}"
