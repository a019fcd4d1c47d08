"""Whether a model fits a QPU and what it will cost there, worked out offline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...agents.blue.settings import RunSettings
from ...qsampling import qpu
from ...qsampling.qpu.calibration import calibration_cost
from ...qsampling.qpu.options import EmulatorOptions, Options, QpuOptions
from ...qsampling.qpu.schedule import schedule
from ...qsampling.sampler import require_count
from .workload import Shape, episode_length, hidden_shape, sampled_settings, sampler_calls


@dataclass(frozen=True)
class Plan:
    """Costs are upper bounds, in which no state repeats. Those from `qubits` on are None if the model does not fit.

    Attributes:
        solver: The graph that was planned on. It is an ideal one if the real solver has not been used yet.
        shape: Units on each side.
        sizes_that_fit: If it does not fit, the largest layer sizes in the same proportions that do.
        qubits: In the largest copy.
        copies: States that one submission carries.
        submissions: For the whole job, without calibration; likewise `qpu_seconds`.
        calibration_seconds: The most that calibration takes, if none is stored.
    """

    solver: str
    shape: Shape
    n_reads: int
    fits: bool
    sizes_that_fit: tuple[int, ...] | None = None
    qubits: int | None = None
    mean_chain: float | None = None
    longest_chain: int | None = None
    copies: int | None = None
    submissions: int | None = None
    qpu_seconds: float | None = None
    calibration_seconds: float | None = None
    episodes: int | None = None
    submissions_per_episode: float | None = None
    qpu_seconds_per_episode: float | None = None


def plan_training(settings: RunSettings, *, episode_steps: int | None = None) -> Plan:
    """The plan for `agents.train(settings, ...)` on a QPU.

    Args:
        settings: The run. The solver is its `solver`.
        episode_steps: Steps in an episode. By default the environment is opened and asked.
    """
    settings = sampled_settings(settings)
    steps = episode_length(settings) if episode_steps is None else require_count("steps", episode_steps)
    options = settings.options() if settings.is_embedded else {"solver": settings.solver}
    calls = sampler_calls(settings, steps)
    plan = _plan(settings.hidden, calls, settings.n_reads, _parse(settings.sampler, options))
    if plan.submissions is None or plan.qpu_seconds is None:
        return plan
    return replace(
        plan,
        episodes=settings.episodes,
        submissions_per_episode=plan.submissions / settings.episodes,
        qpu_seconds_per_episode=plan.qpu_seconds / settings.episodes,
    )


def plan_problems(shape: Shape, *, problems: int = 1, n_reads: int = 100, solver: str | None = None) -> Plan:
    """The plan for `problems` samplings of an RBM, one after another: one for each update of a detector."""
    calls = {1: require_count("problems", problems)}
    return _plan(shape, calls, require_count("reads", n_reads), _parse("qpu", {"solver": solver}))


def _parse(sampler: str, options: Mapping[str, Any]) -> Options:
    return (EmulatorOptions if sampler == "emulator" else QpuOptions).of(sampler, options)


def _plan(sizes: Sequence[int], calls: Mapping[int, int], n_reads: int, options: Options) -> Plan:
    solver, shape = qpu.offline_solver(options.solver), hidden_shape(sizes)
    try:
        wiring = qpu.embed(solver, shape, options.search_seconds)
    except qpu.DoesNotFit:
        return Plan(
            solver.name, shape, n_reads, fits=False, sizes_that_fit=qpu.largest_fit(solver, sizes, hidden_shape)
        )
    batches = [(schedule(wiring, n_rows, n_reads), count) for n_rows, count in calls.items()]
    return Plan(
        solver.name,
        shape,
        n_reads,
        fits=True,
        qubits=int(wiring.lengths.sum(1).max()),
        mean_chain=float(wiring.lengths.mean()),
        longest_chain=int(wiring.lengths.max()),
        copies=wiring.n_copies,
        submissions=sum(count * len(jobs) for jobs, count in batches),
        qpu_seconds=sum(count * job.seconds for jobs, count in batches for job in jobs),
        calibration_seconds=calibration_cost(wiring, options.chain_strength),
    )
