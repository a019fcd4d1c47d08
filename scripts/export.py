"""`qblue export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options
from .console import print_json, say

app = typer.Typer()


@app.command(cls=options.from_settings("agents:RunSettings", *options.ENVIRONMENT[1:], *options.SAMPLING[1:]))
def export(
    context: typer.Context,
    run: Annotated[Path, Argument(help="A folder written by `qblue train`.")],
    out: Annotated[Path, Option(help="The file to write.")] = Path("policy.onnx"),
    env: Annotated[str | None, Option(help="Export for this environment rather than the run's own.")] = None,
    sampler: Annotated[str | None, Option(help="Compare with this sampler rather than the run's own.")] = None,
    config: options.Config = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Write a trained policy as an ONNX file, which runs without qblue or torch.

    Example: qblue export runs/first --out policy.onnx
    """
    from .. import agents

    changes = agents.RunSettings.read(config, env=env, sampler=sampler, **options.given(context)).given
    result = agents.export(run, out, force=force, **changes)
    if json:
        print_json({"out": out, **asdict(result)})
        return
    at_mean_field = ", at mean field" if result.sampler else ""
    say(f"{out}: {result.agent} on {result.env}{at_mean_field}")
    say(f"It takes {result.observations:,} observations and gives {result.actions:,} logits.")
    if result.masked:
        say("This environment has action masks: apply them to the logits.")
    own = f"the policy sampled by {result.sampler}" if result.sampler else "the run's own policy"
    say(
        f"Distance from {own} (total variation, {result.steps} steps): "
        f"{result.mean_distance:.2g} on average, {result.max_distance:.2g} at most."
    )
    say(f"Both favour the same action at {result.same_likeliest:.1%} of the steps.")
