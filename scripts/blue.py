"""`qblue train`."""

from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from typer import Option

from . import options
from .console import print_json, resumable, say

app = typer.Typer()

_LAST_EPISODES = 5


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
    agent = describe(run.settings.own_code or run.settings.agent, run.info["sampler"])
    say(f"Trained {agent} on {run.settings.env}: {run.path}")
    if carried_over := run.info.get("carried_over"):
        say(carried_over)
    say(f"{len(run.rewards)} episodes in {run.seconds.sum():.1f} s")
    say(f"Mean return of the last {len(last)}: {last.mean():.4g}")
    for name in run.episodes[-1].defenders:
        say(f"  {name}: {fmean(episode.defenders[name] for episode in run.episodes[-_LAST_EPISODES:]):.4g}")
    if run.qpu_seconds:
        say(f"{'Estimated QPU' if run.info['emulated'] else 'QPU'} access time: {run.qpu_seconds:.2f} s")


def describe(agent: str, sampler: str | None) -> str:
    return (
        f"{agent} (sampler: {'emulator, a classical stand-in' if sampler == 'emulator' else sampler})"
        if sampler
        else agent
    )
