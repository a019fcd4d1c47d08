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
    from ..experiments.qpu import Plan

app = typer.Typer(help="Plan and calibrate work on a D-Wave QPU.\n\nExample: qblue qpu plan", no_args_is_help=True)

Shape = Annotated[str | None, Option(help="An RBM's visible and hidden units, such as 85x30, in place of --hidden.")]

_CLASSES = "agents:RunSettings agents.detector.settings:DetectorSettings envs.nids:Reading"
_OF_A_RUN = ("agent", "episodes", *options.ENVIRONMENT, "learning_rate", "n_envs", "init_from")
_READING = ("label_column", "benign_label", "ignore_label", "assume_benign", "ignore_column", "keep_column")
_READING += ("column_names", "skip_torn")
_SETTINGS = (*options.SAMPLING, *options.MODEL, "seed", *_OF_A_RUN, "steps", *_READING)


@app.command(cls=options.from_settings(_CLASSES, *_SETTINGS))
def plan(
    context: typer.Context,
    evaluate: Annotated[Path | None, Option(help="Plan `qblue evaluate` of this run; 20 episodes by default.")] = None,
    study: Annotated[Path | None, Option(help="Plan `qblue compare` with this study file.")] = None,
    flows: Annotated[list[Path] | None, Option(help="Plan `qblue nids train` on this file. Repeatable.")] = None,
    shape: Shape = None,
    problems: Annotated[int | None, Option(help="With --shape: samplings, one after another. Default: 1.")] = None,
    rehearse: Annotated[int | None, Option(help="Episodes to rehearse. Default: 10; with --evaluate, 20.")] = None,
    episode_steps: Annotated[int | None, Option(help="Most steps in an episode. Default: the environment's.")] = None,
    config: options.Config = None,
    json: options.Json = False,
    _out: Annotated[Path | None, Option("--out", hidden=True)] = None,  # so that a training command can be pasted in
) -> None:
    """Say, offline, whether a job fits a QPU and what it would cost there. By default the job is training.

    Example: qblue qpu plan --env enterprise --episodes 30 --solver Advantage2_system1
    """
    from .. import agents, experiments
    from ..agents.detector.settings import DetectorSettings
    from ..experiments import qpu

    given = options.given(context)
    if sum(job is not None for job in (evaluate, study, flows, shape)) > 1 or (study and config):
        raise InputError("Give only one of --evaluate, --study, --flows and --shape, and no --config with --study.")
    if problems is not None and shape is None:
        raise InputError("--problems goes with --shape. For an agent, give --episodes.")
    _check_one_size(shape, given)
    with progress_bar("Rehearsing") as progress:
        how: dict[str, Any] = {"episode_steps": episode_steps, "progress": progress}
        how |= {} if rehearse is None else {"rehearse": rehearse}
        if study:
            whole = experiments.StudySettings.read(study, **given)
            settings, plans = whole.shared, qpu.plan_study(whole, **how)
        elif flows:
            reading = {name: given.pop(name) for name in _READING if name in given}
            settings = DetectorSettings.read(config, **{"sampler": None if config else "qpu"} | given)
            plans = {"Training": qpu.plan_detector(flows, settings, **reading)}
        else:
            settings = agents.RunSettings.read(config, **given)
            if evaluate:
                plans = {"Evaluation": qpu.plan_evaluation(evaluate, **how, **settings.given)}
            elif shape is not None:
                counts = {
                    "problems": 1 if problems is None else problems,
                    "n_reads": settings.given.get("n_reads", 100),
                }
                plans = {"All problems": qpu.plan_problems(qpu.parse_shape(shape), solver=settings.solver, **counts)}
            else:
                plans = {"Training": qpu.plan_training(settings, **how)}
    total = qpu.total_seconds(plans.values())
    if not json:
        _print_plans(plans, total, settings.qpu_budget, "--hidden" if shape is None else "--shape", bool(flows))
    elif study:
        print_json({"agents": {name: asdict(each) for name, each in plans.items()}, **total})
    else:
        print_json(asdict(*plans.values()) | total)


@app.command(cls=options.from_settings("agents:RunSettings", "solver", "qpu_budget", "preset", "hidden"))
def calibrate(
    context: typer.Context,
    sampler: Annotated[str | None, Option(help="qpu (default) or emulator.")] = None,
    shape: Shape = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Measure a solver's temperature and best chain strength for one size of model, and store them for later runs.

    Example: qblue qpu calibrate --hidden 16,16 --qpu-budget 2
    """
    from ..agents import RunSettings
    from ..experiments.qpu import calibrate_qpu, hidden_shape, parse_shape

    _check_one_size(shape, options.given(context))
    settings = RunSettings.read(config, sampler=sampler, **options.given(context))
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


def _check_one_size(shape: str | None, given: dict[str, Any]) -> None:
    if shape is not None and "hidden" in given:
        raise InputError("--shape sizes an RBM and --hidden an agent. Give only one.")


def _print_plans(
    plans: dict[str, "Plan"], total: dict[str, float | None], budget: float | None, size_option: str, detector: bool
) -> None:
    for line in dict.fromkeys(_describe(each, size_option, detector) for each in plans.values()):
        say(line)
    expected, most = total["expected_total_seconds"], total["total_seconds"]
    if expected is None:
        return
    rows = []
    for name, each in plans.items():
        counts = each.expected_submissions, each.expected_round_trips, each.expected_qpu_seconds
        job = f"{name}, {each.episodes:,} episodes" if each.episodes else name
        rows.append((job, *map(_figure, (*counts, each.submissions, each.qpu_seconds))))
    rows.append(("In all, with calibration", "", "", _figure(expected), "", _figure(most)))
    print_table(
        ["", "Expected: submissions", "round trips", "QPU seconds", "At most: submissions", "QPU seconds"], rows
    )
    if most is None:
        say("The environment sets no limit to an episode, so a bound needs --episode-steps.")
    elif any(each.episodes for each in plans.values()):
        say("The bound counts every state as new. Seconds follow D-Wave's timing model.")
    if any(each.solver.endswith("(stand-in)") for each in plans.values()):
        say("This solver's working graph is known only once it has been used, so the bound counts on just one copy.")
    if budget is not None:
        sure, likely = (seconds is not None and 1.1 * seconds <= budget for seconds in (most, expected))
        verdict = "covers this" if sure else "is likely to be enough" if likely else "is likely to run out"
        say(f"A budget of {budget:g} s {verdict}.")


def _describe(plan: "Plan", size_option: str, detector: bool) -> str:
    text = f"{plan.shape[0]}x{plan.shape[1]} units {'fit' if plan.fits else 'do not fit'} on {plan.solver}."
    if plan.fits:
        chains = f"Chains: {plan.mean_chain:.1f} on average, {plan.longest_chain} at most."
        return f"{text} Copies: {plan.copies}, of up to {plan.qubits:,} qubits. {chains} Reads: {plan.n_reads}."
    if not plan.sizes_that_fit:
        return text
    sizes = ("x" if detector or size_option == "--shape" else ",").join(map(str, plan.sizes_that_fit))
    return f"{text}\nThe largest model of these proportions that does: {'' if detector else f'{size_option} '}{sizes}"


def _figure(value: float | None) -> str:
    return "no bound" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
