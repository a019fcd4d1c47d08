"""Trains many runs at once: in this process, in worker processes, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from joblib import cpu_count

from ... import qsampling
from ...agents import Run, RunSettings
from ...agents.blue.files import LEDGER
from ...common.errors import InputError
from ...envs import EnvSpec
from ...envs.settings import SCENARIO_SETTINGS
from .settings import Plan
from .worker import Progress, Task, Training, WorkerPool, run_here

_SPARE_RUNS = 64

AnyPlan = TypeVar("AnyPlan", bound=Plan)


@dataclass(frozen=True)
class PlannedRun:
    """A run that should exist at `path`, which is relative to the study."""

    path: str
    settings: RunSettings


@dataclass(frozen=True)
class Workers:
    """Does up to `slots` tasks at a time."""

    slots: int
    _run: Callable[[Any, Progress], Any] = run_here
    _threads: ThreadPoolExecutor | None = None

    def run(self, tasks: Mapping[Any, Task], progress: Callable[[Any, int], None]) -> Iterator[tuple[Any, Any]]:
        """Yields each task's key as it ends, with its result or `Failure`."""

        def attempt(key: Any) -> tuple[Any, Any]:
            return key, self._run(tasks[key], partial(progress, key))

        if self._threads is None:
            return map(attempt, tasks)
        return (future.result() for future in as_completed([self._threads.submit(attempt, key) for key in tasks]))


@dataclass(frozen=True)
class Runner:
    """Trains runs into the folder `root`, all on the content that `spec` had at the start."""

    root: Path
    spec: EnvSpec
    workers: Workers

    @property
    def slots(self) -> int:
        return self.workers.slots

    def run(self, jobs: Sequence[PlannedRun], progress: Progress) -> Iterator[tuple[PlannedRun, str | None]]:
        """Yields each job as it ends, with why it failed if it did. `progress` gets the episodes done in all."""
        done = [job.settings.episodes if is_done(self.root, job) else 0 for job in jobs]
        tasks = {
            index: Training(job.settings.resolved(), self.spec.inputs, self.root / job.path, self.root / LEDGER)
            for index, job in enumerate(jobs)
            if not done[index]
        }

        def advance(index: int, episodes: int) -> None:
            done[index] = min(episodes, jobs[index].settings.episodes)
            progress(sum(done))

        yield from [(job, None) for index, job in enumerate(jobs) if index not in tasks]
        for index, failure in self.workers.run(tasks, advance):
            advance(index, jobs[index].settings.episodes)
            yield jobs[index], failure and str(failure)


def is_done(root: Path, job: PlannedRun) -> bool:
    with suppress(InputError):  # training says what is wrong with a damaged run, or mends it
        run = Run(root / job.path)
        return (
            run.finished and len(run.rewards) >= job.settings.episodes and not run.settings.conflicts_with(job.settings)
        )
    return False


def carried_on(plan: AnyPlan, stored: dict[str, Any], earlier: Run | None) -> tuple[AnyPlan, EnvSpec]:
    """`plan` over a study's stored settings, and its environment: that of its `earlier` runs, if it has any."""
    stored = plan.from_store(stored)
    if earlier is None:
        plan = plan.over(stored)
        return plan, EnvSpec(plan.shared)
    scenario = earlier.carried_on(plan.shared).model_dump(include=SCENARIO_SETTINGS)
    plan = plan.model_copy(update={"shared": plan.shared.with_changes(**scenario)}).over(stored)
    return plan, EnvSpec(plan.shared, earlier.env_spec.inputs)


def check_plan(plan: Plan, spec: EnvSpec) -> None:
    """Refuses at once what would otherwise fail in every run."""
    if ignored := set(plan.shared.given).intersection(*(plan.run_settings(name).unused for name in plan.names)):
        warnings.warn(f"Every agent of this study ignores these settings: {', '.join(sorted(ignored))}.", stacklevel=3)
    for settings in (plan.run_settings(name).resolved() for name in plan.names):
        if settings.algorithm or settings.function:
            settings.load_code(settings.agent)
        if settings.sampler == "qpu" and settings.qpu_budget is None:
            raise InputError("The qpu sampler needs --qpu-budget: the most seconds that all runs together may spend.")
        if plan.cluster and (settings.sampler == "qpu" or (settings.sampler == "emulator" and settings.qpu_budget)):
            raise InputError("A QPU budget is counted in one file, which a cluster cannot share. Leave out --cluster.")
    for settings in (plan.shared, *map(plan.run_settings, plan.per_agent)):
        if settings.sampler_options or settings.solver:  # the sampler refuses a token, before the study could store it
            budget = {"budget": 0} if settings.sampler == "qpu" else {}
            qsampling.make_sampler(settings.sampler, **budget | settings.options()).close()
    if not plan.cluster or spec.family == "network":  # PrimAITE or a Gymnasium package may be on the cluster only
        spec.open_vec(1).close()


@contextmanager
def open_runner(plan: Plan, spec: EnvSpec, root: Path, most_jobs: int) -> Iterator[Runner]:
    with open_workers(plan, most_jobs) as workers:
        yield Runner(root, spec, workers)


@contextmanager
def open_workers(plan: Plan, most_tasks: int) -> Iterator[Workers]:
    """Workers for up to `most_tasks` at once. Leaving the block, also by Ctrl-C, stops their tasks."""
    slots = min(most_tasks, plan.workers or cpu_count() // plan.shared.threads)
    if slots <= 1 and not plan.cluster:
        yield Workers(1)
        return
    if plan.cluster:
        from .cluster import Cluster

        backend = Cluster(plan.cluster)
        slots = plan.workers or backend.n_threads
    else:
        backend = WorkerPool(plan.shared.threads)
    # The threads only wait for results. A cluster is offered spare runs, for workers that join later.
    threads = ThreadPoolExecutor(slots + _SPARE_RUNS if plan.cluster and not plan.workers else slots)
    try:
        yield Workers(slots, backend.run, threads)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        backend.close()
        threads.shutdown()
