"""Whether a job fits a QPU and what it will cost there, from a rehearsal on the CPU."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ... import agents, envs
from ...agents.blue.loading import for_use
from ...agents.blue.run import Run
from ...agents.blue.settings import ROLLOUTS_IN_AN_UPDATE, RunSettings
from ...agents.detector.settings import DetectorSettings
from ...common.errors import InputError
from ...envs.nids.sources import Paths
from ...qsampling import SamplerSettings, qpu
from ...qsampling.registry import standing_in
from ...qsampling.sampler import require_count
from .. import nids
from ..study.settings import StudySettings
from . import bounds
from .costs import Calls, Plan, price
from .rehearsal import Progress, Rehearsal, Stretch
from .shapes import Shape, hidden_shape

_REHEARSING: dict[str, Any] = {"sampler": "emulator", "sampler_options": {}, "qpu_budget": None, "device": "cpu"}


def plan_training(
    settings: RunSettings,
    *,
    runs: int = 1,
    rehearse: int = 10,
    episode_steps: int | None = None,
    progress: Progress | None = None,
) -> Plan:
    """The plan for `agents.train(settings, ...)` on a QPU.

    Args:
        settings: The run. The solver is its `solver`.
        runs: How many such runs, on different seeds.
        rehearse: Episodes to train for. Later ones are expected to cost what the second half of these did.
        episode_steps: The most steps in an episode, for the bound. By default the environment is asked.
        progress: Called with the episodes rehearsed and to rehearse.
    """
    rehearsal, episodes = _agent_rehearsal(settings, rehearse), settings.episodes
    limit, team_size = _episode_limit_and_team(envs.EnvSpec(settings), episode_steps)
    if refusal := _refusal(rehearsal, settings.hidden, settings.n_reads):
        return refusal
    every_epoch = {"target_kl": 0} if settings.samples_afresh else {}  # stopping early would leave reads uncounted
    rollouts = 2 * ROLLOUTS_IN_AN_UPDATE if settings.aids else 0  # so that the replay is full in the second half
    with tempfile.TemporaryDirectory() as out, rehearsal.of_agent(rehearse, progress, rollouts) as report:
        agents.train(settings.with_changes(**_REHEARSING, **every_epoch), out, progress=report)
    most = bounds.in_training(rehearsal, settings, limit, team_size) if limit else None
    return _price(rehearsal, _carried_on(rehearsal.stretches, episodes), most, episodes, runs)


def plan_evaluation(
    run: Run | str | Path,
    *,
    episodes: int = 20,
    rehearse: int = 20,
    episode_steps: int | None = None,
    progress: Progress | None = None,
    **changes: Any,
) -> Plan:
    """The plan for `agents.evaluate(run, episodes=episodes, **changes)` on a QPU. The rest is as for training."""
    run = run if isinstance(run, Run) else Run(run)
    if not run.settings.is_embedded:
        changes = {"sampler": "qpu"} | changes
    settings, spec = for_use(run, changes | {"episodes": episodes})
    rehearsal, (limit, team_size) = _agent_rehearsal(settings, rehearse), _episode_limit_and_team(spec, episode_steps)
    if refusal := _refusal(rehearsal, settings.hidden, settings.n_reads):
        return refusal
    with rehearsal.of_agent(rehearse, progress) as report:
        agents.evaluate(run, episodes=episodes, do_nothing=False, progress=report, **changes | _REHEARSING)
    if not rehearsal.stretches[0].calls:
        raise InputError(f"`{settings.agent}` samples only for its values, so playing it needs no QPU.")
    most = bounds.in_playing(rehearsal, episodes, limit, team_size, n_heads=1) if limit else None
    return _price(rehearsal, _carried_on(rehearsal.stretches, episodes), most, episodes)


def plan_study(settings: StudySettings, **options: Any) -> dict[str, Plan]:
    """The plan for all the runs of each agent that would use the QPU. It takes the `options` of `plan_training`.

    Those are the agents whose sampler is `qpu` or `emulator`, or else all that sample.
    """
    chosen = {name: settings.run_settings(name) for name in settings.names}
    sampled = {name: own for name, own in chosen.items() if own.kind.is_sampled}
    if not sampled:
        raise InputError("No agent of this study samples anything, so it needs no QPU.")
    embedded = {name: own for name, own in sampled.items() if own.is_embedded} or sampled
    return {
        name: plan_training(own.with_changes(seed=settings.first_seed), runs=settings.seeds, **options)
        for name, own in embedded.items()
    }


def plan_detector(files: Paths, settings: DetectorSettings | None = None, **reading: Any) -> Plan:
    """The plan for `nids.train(files, ..., settings, **reading)` on a QPU. It trains the whole detector to find out."""
    settings = settings or DetectorSettings()
    rehearsal = Rehearsal(settings)
    try:
        with tempfile.TemporaryDirectory() as out, standing_in(rehearsal):
            nids.train(files, out, settings.with_changes(**_REHEARSING), **reading)
    except qpu.DoesNotFit:
        if refusal := _refusal(rehearsal, rehearsal.shape, rehearsal.n_reads):
            return refusal
        raise
    return _price(rehearsal, rehearsal.stretches[0].calls, rehearsal.stretches[0].calls)


def plan_problems(shape: Shape, *, problems: int = 1, n_reads: int = 100, solver: str | None = None) -> Plan:
    """The plan for `problems` samplings of an RBM, one after another."""
    calls, rehearsal = {1: require_count("problems", problems)}, Rehearsal(SamplerSettings(solver=solver))
    rehearsal.shape, rehearsal.n_reads = shape, require_count("reads", n_reads)
    return _refusal(rehearsal, shape, n_reads) or _price(rehearsal, calls, calls)


def _agent_rehearsal(settings: RunSettings, episodes: int) -> Rehearsal:
    require_count("episodes to rehearse", episodes)
    if not settings.kind.is_sampled:
        raise InputError(f"`{settings.agent}` samples nothing, so it needs no QPU.")
    return Rehearsal(settings)


def _refusal(rehearsal: Rehearsal, sizes: Sequence[int], n_reads: int) -> Plan | None:
    """The plan for layers of `sizes`, if they do not fit."""
    solver, shape = rehearsal.solver, hidden_shape(sizes)
    try:
        rehearsal.capacity(shape)
    except qpu.DoesNotFit:
        return Plan(
            solver.name, shape, n_reads, fits=False, sizes_that_fit=qpu.largest_fit(solver, sizes, hidden_shape)
        )
    return None


def _episode_limit_and_team(spec: envs.EnvSpec, given: int | None) -> tuple[int | None, int]:
    """The most steps in an episode, and the number of defenders."""
    with closing(spec.open_vec(1)) as venv:
        registered = venv.get_attr("spec")[0] if venv.has_attr("spec") else None
        limit = envs.layout_of(venv).episode_steps or (registered and registered.max_episode_steps)
        return limit if given is None else require_count("steps", given), venv.num_envs


def _carried_on(stretches: Sequence[Stretch], episodes: int) -> Calls:
    """The calls of `episodes` episodes, if those that were not rehearsed go as the rehearsal's second half did."""
    done, calls = stretches[-1].episodes, defaultdict(float)
    half = max(stretch.episodes for stretch in stretches if stretch.episodes <= done // 2)
    for stretch in stretches:
        again = max(0, episodes - done) / (done - half) if stretch.episodes >= half else 0
        for n_rows, count in stretch.calls.items():
            calls[n_rows] += count * (1 + again)
    return calls


def _price(rehearsal: Rehearsal, expected: Calls, most: Calls | None, episodes: int = 0, runs: int = 1) -> Plan:
    wiring = qpu.embed(rehearsal.solver, rehearsal.shape, rehearsal.options.search_seconds)

    def of_all_runs(calls: Calls) -> Calls:
        return {n_rows: runs * count for n_rows, count in calls.items()}

    return price(
        wiring, rehearsal.options, rehearsal.n_reads, of_all_runs(expected), most and of_all_runs(most), runs * episodes
    )
