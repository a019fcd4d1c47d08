"""`qblue train` and `qblue evaluate`."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options
from .console import print_json, print_table, progress_bar, resumable, say

app = typer.Typer()

_LAST_EPISODES = 5
_TOP_ACTIONS = 8


@app.command(
    cls=options.from_settings(
        "agents:RunSettings",
        *("agent", "episodes", "seed", *options.ENVIRONMENT, "primaite_logs", *options.SAMPLING, *options.MODEL),
        *("learning_rate", "n_envs", "init_from", "checkpoint_every", "device", "threads"),
    )
)
def train(
    context: typer.Context,
    out: Annotated[Path | None, Option(help="The run's folder. Default: runs/ENV-AGENT-seed-K.")] = None,
    config: options.Config = None,
    resume: options.Resume = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Train a Blue agent.

    Example: qblue train --env paper --agent dbm --episodes 60 --out runs/first
    """
    from .. import agents
    from ..agents.blue.training import default_folder

    settings = agents.RunSettings.read(config, **options.given(context))
    out = out or default_folder(settings)
    with resumable("train", out, "Episodes") as progress:
        run = agents.train(settings, out, resume=resume, force=force, progress=progress)

    last = run.rewards[-_LAST_EPISODES:]
    if json:
        print_json({"run": run.path, "final_return": last.mean(), "seconds": run.seconds.sum(), **run.info})
        return
    say(f"Trained {_describe(run.settings.agent, run.info['sampler'])} on {run.settings.env}: {run.path}")
    say(f"{len(run.rewards)} episodes in {run.seconds.sum():.1f} s")
    say(f"Mean return of the last {len(last)}: {last.mean():.4g}")
    if run.qpu_seconds:
        say(f"{'Estimated QPU' if run.info['emulated'] else 'QPU'} access time: {run.qpu_seconds:.2f} s")


@app.command(
    cls=options.from_settings(
        "agents:RunSettings", "seed", *options.ENVIRONMENT[1:], "primaite_logs", *options.SAMPLING[1:], "device"
    )
)
def evaluate(
    context: typer.Context,
    run: Annotated[Path, Argument(help="A folder written by `qblue train`.")],
    env: Annotated[str | None, Option(help="Play in this environment rather than the run's own.")] = None,
    episodes: Annotated[int | None, Option(help="Episodes to play. Default: 20.")] = None,
    deterministic: Annotated[bool, Option("--deterministic", help="Always take the likeliest action.")] = False,
    timeline: Annotated[Path | None, Option(help="Draw the first episode to this PNG, SVG or PDF file.")] = None,
    sampler: Annotated[str | None, Option(help="Use this sampler rather than the run's own.")] = None,
    config: options.Config = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Play a trained agent, and show what it does.

    Example: qblue evaluate runs/first --episodes 20 --timeline episode.png
    """
    from .. import agents

    changes = agents.RunSettings.read(
        config, env=env, episodes=episodes, sampler=sampler, **options.given(context)
    ).given
    stored = agents.Run(run)
    with progress_bar("Episodes") as progress:
        result = agents.evaluate(
            stored, deterministic=deterministic, timeline=timeline, force=force, progress=progress, **changes
        )

    if json:
        print_json(asdict(result))
        return
    say(f"{_describe(result.agent, result.sampler)} on {result.env}, {len(result.returns)} episodes")
    interval = " (95% interval {:.4g} to {:.4g})".format(*result.interval) if result.interval else ""
    say(f"Mean return: {result.mean_return:.4g}{interval}")
    if result.do_nothing_return is not None:
        say(f"Doing nothing: {result.do_nothing_return:.4g}")
    top = islice(result.action_shares.items(), _TOP_ACTIONS)
    print_table(["Most used actions", "Share of steps"], [(name, f"{share:.1%}") for name, share in top])
    if timeline:
        say(f"Timeline: {timeline}")


def _describe(agent: str, sampler: str | None) -> str:
    return (
        f"{agent} (sampler: {'emulator, a classical stand-in' if sampler == 'emulator' else sampler})"
        if sampler
        else agent
    )
