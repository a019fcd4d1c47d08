"""`qblue train` and `qblue evaluate`."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options
from .console import print_json, print_table, progress_bar, say, warn

app = typer.Typer()

_LAST_EPISODES = 5
_TOP_ACTIONS = 8


@app.command()
def train(
    out: Annotated[Path | None, Option(help="The run's folder. Default: runs/ENV-AGENT-seed-K.")] = None,
    env: options.Env = None,
    agent: options.Agent = None,
    sampler: options.Sampler = None,
    preset: options.Preset = None,
    episodes: options.Episodes = None,
    seed: options.Seed = None,
    hidden: options.Hidden = None,
    reads: options.Reads = None,
    learning_rate: Annotated[float | None, Option(help="Default: the preset's.")] = None,
    n_envs: Annotated[int | None, Option(help="Environments stepped together. Default: 1.")] = None,
    training_config: options.TrainingConfig = None,
    compat: options.Compat = None,
    primaite_python: options.PrimaitePython = None,
    primaite_logs: options.PrimaiteLogs = False,
    solver: options.Solver = None,
    qpu_budget: options.QpuBudget = None,
    init_from: Annotated[Path | None, Option(help="Start from this run's weights.")] = None,
    checkpoint_every: Annotated[int | None, Option(help="Episodes between checkpoints. Default: 10.")] = None,
    device: options.Device = None,
    threads: Annotated[int | None, Option(help="CPU threads. Default: 1.")] = None,
    config: options.Config = None,
    resume: options.Resume = False,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Train a Blue agent.

    Example: qblue train --env paper --agent dbm --episodes 60 --out runs/first
    """
    from .. import agents
    from ..agents.blue.run import default_folder, settings_to_resume

    settings = agents.RunSettings.read(
        config,
        env=env,
        agent=agent,
        sampler=sampler,
        preset=preset,
        episodes=episodes,
        seed=seed,
        hidden=hidden,
        n_reads=reads,
        learning_rate=learning_rate,
        n_envs=n_envs,
        training_config=training_config,
        compat=compat,
        primaite_python=primaite_python,
        primaite_logs=primaite_logs or None,
        qpu_budget=qpu_budget,
        init_from=init_from,
        checkpoint_every=checkpoint_every,
        device=device,
        threads=threads,
    )
    out = out or default_folder(settings)
    if resume:
        settings = settings_to_resume(out, settings)
    try:
        with progress_bar("Episodes") as progress:
            run = agents.train(settings.with_solver(solver), out, resume=resume, force=force, progress=progress)
    except KeyboardInterrupt:
        warn(f"Interrupted. Carry on with: qblue train --resume --out {out}")
        raise

    last = run.rewards[-_LAST_EPISODES:]
    if json:
        print_json({"run": run.path, "final_return": last.mean(), "seconds": run.seconds.sum(), **run.info})
        return
    say(f"Trained {_describe(run.settings.agent, run.info['sampler'])} on {run.settings.env}: {run.path}")
    say(f"{len(run.rewards)} episodes in {run.seconds.sum():.1f} s")
    say(f"Mean return of the last {len(last)}: {last.mean():.4g}")
    if run.qpu_seconds:
        say(f"{'Estimated QPU' if run.info['emulated'] else 'QPU'} access time: {run.qpu_seconds:.2f} s")


@app.command()
def evaluate(
    run: Annotated[Path, Argument(help="A folder written by `qblue train`.")],
    env: Annotated[str | None, Option(help="Play in this environment rather than the run's own.")] = None,
    episodes: Annotated[int | None, Option(help="Episodes to play. Default: 20.")] = None,
    seed: options.Seed = None,
    deterministic: Annotated[bool, Option("--deterministic", help="Always take the likeliest action.")] = False,
    timeline: Annotated[Path | None, Option(help="Draw the first episode to this PNG, SVG or PDF file.")] = None,
    sampler: Annotated[str | None, Option(help="Use this sampler rather than the run's own.")] = None,
    qpu_budget: options.QpuBudget = None,
    training_config: options.TrainingConfig = None,
    compat: options.Compat = None,
    primaite_python: options.PrimaitePython = None,
    primaite_logs: options.PrimaiteLogs = False,
    device: options.Device = None,
    config: options.Config = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Play a trained agent, and show what it does.

    Example: qblue evaluate runs/first --episodes 20 --timeline episode.png
    """
    from .. import agents

    changes = agents.RunSettings.read(
        config,
        env=env,
        episodes=episodes,
        seed=seed,
        sampler=sampler,
        qpu_budget=qpu_budget,
        training_config=training_config,
        compat=compat,
        primaite_python=primaite_python,
        primaite_logs=primaite_logs or None,
        device=device,
    ).model_dump(exclude_unset=True)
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
