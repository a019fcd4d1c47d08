"""`qblue qpu plan` and `qblue qpu calibrate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from ..common.errors import InputError
from . import options
from .console import print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from ..agents import RunSettings
    from ..experiments.qpu import Plan

app = typer.Typer(help="Plan and calibrate work on a D-Wave QPU.\n\nExample: qblue qpu plan", no_args_is_help=True)

Shape = Annotated[
    str | None, Option(help="A detector's visible and hidden units, such as 85x30, in place of --hidden.")
]
Sampler = Annotated[str | None, Option(help="qpu (default) or emulator.")]
Solver = Annotated[
    str | None, Option(help="pegasus (default), zephyr, a solver description file, or a real solver's name.")
]


@app.command()
def plan(
    env: options.Env = None,
    agent: Annotated[str | None, Option(help="dbm (default), dbm-policy or dbm-value.")] = None,
    sampler: Sampler = None,
    preset: options.Preset = None,
    episodes: options.Episodes = None,
    hidden: options.Hidden = None,
    reads: options.Reads = None,
    n_envs: Annotated[int | None, Option(help="Environments stepped together. Default: 1.")] = None,
    episode_steps: Annotated[int | None, Option(help="Steps in an episode. Default: the environment's.")] = None,
    training_config: options.TrainingConfig = None,
    compat: options.Compat = None,
    primaite_python: options.PrimaitePython = None,
    solver: Solver = None,
    qpu_budget: Annotated[float | None, Option(help="Say whether this many seconds are sure to be enough.")] = None,
    shape: Shape = None,
    problems: Annotated[int | None, Option(help="With --shape: samplings, one for each update. Default: 1.")] = None,
    config: options.Config = None,
    json: options.Json = False,
    # These do not change a plan. They are accepted so that a training command's options can be pasted in.
    _seed: Annotated[int | None, Option("--seed", hidden=True)] = None,
    _out: Annotated[Path | None, Option("--out", hidden=True)] = None,
    _learning_rate: Annotated[float | None, Option("--learning-rate", hidden=True)] = None,
) -> None:
    """Say, offline, whether a model fits a QPU and what training it there would cost.

    Example: qblue qpu plan --env paper --episodes 60 --solver zephyr
    """
    from ..experiments.qpu import parse_shape, plan_problems, plan_training

    settings = _read_settings(
        config,
        solver,
        shape,
        env=env,
        agent=agent,
        sampler=sampler,
        preset=preset,
        episodes=episodes,
        hidden=hidden,
        n_reads=reads,
        n_envs=n_envs,
        training_config=training_config,
        compat=compat,
        primaite_python=primaite_python,
        qpu_budget=qpu_budget,
    )
    if problems is not None and shape is None:
        raise InputError("--problems goes with --shape. For an agent, give --episodes.")
    with progress_bar("Embedding"):
        if shape is None:
            result = plan_training(settings, episode_steps=episode_steps)
        else:
            given = {
                "problems": problems,
                "n_reads": settings.given.get("n_reads"),
                "solver": settings.solver,
            }
            arguments: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
            result = plan_problems(parse_shape(shape), **arguments)
    if json:
        print_json(asdict(result))
    else:
        _print_plan(result, settings.qpu_budget, "--hidden" if shape is None else "--shape")


@app.command()
def calibrate(
    sampler: Sampler = None,
    solver: options.Solver = None,
    hidden: options.Hidden = None,
    shape: Shape = None,
    qpu_budget: options.QpuBudget = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Measure a solver's temperature and best chain strength for one size of model, and store them for later runs.

    Example: qblue qpu calibrate --hidden 64,64 --qpu-budget 3
    """
    from ..experiments.qpu import calibrate_qpu, hidden_shape, parse_shape

    settings = _read_settings(config, solver, shape, sampler=sampler, hidden=hidden, qpu_budget=qpu_budget)
    sides = hidden_shape(settings.hidden) if shape is None else parse_shape(shape)
    name = settings.sampler if "sampler" in settings.model_fields_set else "qpu"
    sampler_options: dict[str, Any] = settings.with_changes(sampler=name).options()
    with progress_bar("Chain strengths") as progress:
        result = calibrate_qpu(sides, name, progress=progress, **sampler_options)
    if json:
        print_json(asdict(result) | {"calibration": result.calibration.model_dump()})
        return
    emulated = result.sampler == "emulator"
    say(f"{sides[0]}x{sides[1]} units on {'a classical emulator of ' if emulated else ''}{result.solver}")
    chosen = result.calibration.chosen
    rows = [
        (f"{t.chain_strength:g}", f"{t.beta:.3g}", f"{t.chain_break_fraction:.2%}", f"{t.error:.3f}")
        for t in result.calibration.trials
    ]
    print_table(["Chain strength", "Effective beta", "Broken chains", "Error"], rows)
    say(f"Stored: chain strength {chosen.chain_strength:g}, effective beta {chosen.beta:.3g}")
    say(f"{'Estimated QPU' if emulated else 'QPU'} access time: {result.qpu_seconds:.2f} s")


def _read_settings(config: Path | None, solver: str | None, shape: str | None, **given: Any) -> "RunSettings":
    from ..agents import RunSettings

    if shape is not None and given["hidden"] is not None:
        raise InputError("--shape sizes a detector and --hidden an agent. Give only one.")
    return RunSettings.read(config, solver=solver, **given)


def _print_plan(plan: "Plan", budget: float | None, size_option: str) -> None:
    verdict = "fit" if plan.fits else "do not fit"
    say(f"{plan.shape[0]}x{plan.shape[1]} units {verdict} on {plan.solver}.")
    if plan.sizes_that_fit:
        sizes = ("x" if size_option == "--shape" else ",").join(map(str, plan.sizes_that_fit))
        say(f"The largest model of these proportions that does: {size_option} {sizes}")
    if plan.qpu_seconds is None or plan.calibration_seconds is None:
        return
    say(f"Qubits: {plan.qubits:,} a copy. Chains: {plan.mean_chain:.1f} on average, {plan.longest_chain} at most")
    say(f"Copies in one submission: {plan.copies}")
    rows = [("Calibration, if none is stored", "", f"{plan.calibration_seconds:,.2f}")]
    if plan.episodes:
        rows.append(("One episode", f"{plan.submissions_per_episode:,.0f}", f"{plan.qpu_seconds_per_episode:,.2f}"))
    whole = f"All {plan.episodes:,} episodes" if plan.episodes else "All problems"
    rows.append((whole, f"{plan.submissions:,}", f"{plan.qpu_seconds:,.2f}"))
    print_table([f"At most, with {plan.n_reads} reads", "Submissions", "Estimated QPU seconds"], rows)
    if plan.episodes:
        say("These bounds count every state as new. A state that repeats within a rollout is usually free.")
    if budget is not None:
        enough = plan.qpu_seconds + plan.calibration_seconds <= budget
        say(f"A budget of {budget:g} s {'covers this' if enough else 'may run out; the run can then be resumed'}.")
