"""Gibbs sampling, in unit updates a second, from Python call to finished reads."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from ...qsampling import GibbsSampler, Problem, set_threads
from ...qsampling.gibbs_torch import gibbs_sweeps_torch, require_device
from . import _gibbs_peers as peers
from .measure import BenchOptions, Measurement, race

# A contender is a call, and the unit updates that it makes.
Contender = tuple[Callable[[], object], int]

UNIT = "million updates/s"
SWEEPS = GibbsSampler().sweeps
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(options: BenchOptions) -> list[Measurement]:
    with ExitStack() as restore:
        restore.callback(set_threads, set_threads(1))
        restore.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        restore.enter_context(threadpool_limits(1))
        if options.device != "cpu":
            require_device(options.device)
            return list(_on_device(options.device, options.quick))
        return [*_against_peers(options.quick), *_workloads(options.quick), *_thread_scaling(options.quick)]


def _against_peers(quick: bool) -> Iterator[Measurement]:
    for sides in [(8, 8)] if quick else [(64, 64), (85, 30), (156, 90), (512, 512)]:
        problem = _problem(sides, 1)
        contenders = {
            "qblue": _ours(sides, 1, 100, SWEEPS),
            "plain torch": _peer(peers.plain_torch, problem, 100, SWEEPS),
        }
        contenders["scikit-learn"] = _peer(peers.scikit_learn, problem, 100, SWEEPS)
        contenders["dwave-samplers"] = _peer(peers.dwave_samplers, problem, 100, SWEEPS, calls=1)
        if find_spec("dwave.plugins") and find_spec("dwave.plugins.torch"):  # in the `bench` extra
            # It is slow and has no cost per call to spread, so two sweeps show its rate.
            contenders["dwave-pytorch-plugin"] = _peer(peers.dwave_pytorch_plugin, problem, 100, 2, calls=1)
        yield from _compare(f"{_case(sides, 1, 100, SWEEPS)}, 1 thread", contenders)


def _workloads(quick: bool) -> Iterator[Measurement]:
    """The calls that a rollout, a PPO update and the detector make."""
    shapes = [((64, 64), 1, 16, 10), ((64, 64), 64, 100, 10), ((400, 128), 2000, 1, 10)]
    for sides, batch, n_reads, sweeps in shapes[:1] if quick else shapes:
        contenders = {
            "qblue": _ours(sides, batch, n_reads, sweeps),
            "plain torch": _peer(peers.plain_torch, _problem(sides, batch), n_reads, sweeps),
        }
        yield from _compare(f"{_case(sides, batch, n_reads, sweeps)}, 1 thread", contenders)


def _thread_scaling(quick: bool) -> Iterator[Measurement]:
    shape = (64, 64), 4 if quick else 256, 100, SWEEPS
    for threads in sorted({min(2, CORES), CORES} - {1}):
        contenders = {"qblue": _ours(*shape, threads=threads), "qblue, 1 thread": _ours(*shape)}
        yield from _compare(f"{_case(*shape)}, {threads} threads", contenders)


def _on_device(device: str, quick: bool) -> Iterator[Measurement]:
    """Tensors stay on the device. Reading one value waits for it to finish."""

    def finish(call: Callable[[], object]) -> object:
        return torch.as_tensor(call()).ravel()[0].item()

    for sides in [(8, 8)] if quick else [(64, 64), (512, 512)]:
        for batch in [2] if quick else [1, 16, 64, 256, 1024]:
            problem, updates = _problem(sides, batch), batch * 100 * SWEEPS * sum(sides)
            couplings, biases = (
                torch.tensor(weights, device=device) for weights in (problem.couplings, problem.biases)
            )
            start = torch.full((batch, 100, sum(sides)), 0.5, device=device)
            ours = partial(gibbs_sweeps_torch, couplings, biases, start, SWEEPS, torch.arange(batch, device=device))
            contenders = {
                "qblue": (partial(finish, ours), updates),
                f"plain torch, {device}": (partial(finish, peers.plain_torch(problem, 100, SWEEPS, device)), updates),
                f"qblue, {CORES} CPU threads": _ours(sides, batch, 100, SWEEPS, threads=CORES),
            }
            yield from _compare(f"{_case(sides, batch, 100, SWEEPS)}, {device}", contenders)


def _problem(sides: tuple[int, int], batch: int, seed: int = 0) -> Problem:
    rng = np.random.default_rng(seed)
    return Problem(rng.normal(0, 0.1, sides), rng.normal(0, 0.5, (batch, sum(sides))))


def _ours(sides: tuple[int, int], batch: int, n_reads: int, sweeps: int, threads: int = 1) -> Contender:
    """Takes turns among more matrices than the sampler remembers, so that every call pays for building its tables."""
    sampler, problems = GibbsSampler(sweeps), [_problem(sides, batch, seed) for seed in range(3)]
    updates, seeds = batch * n_reads * sweeps * sum(sides), np.arange(batch, dtype=np.uint64)
    problems *= _calls(updates)

    def sample() -> None:
        set_threads(threads)
        for problem in problems:
            sampler.sample(problem, n_reads, seed=seeds)

    return sample, len(problems) * updates


def _peer(
    prepare: Callable[[Problem, int, int], peers.Call], problem: Problem, n_reads: int, sweeps: int, calls: int = 0
) -> Contender:
    call, updates = prepare(problem, n_reads, sweeps), problem.biases.size * n_reads * sweeps
    calls = calls or _calls(updates)
    return lambda: [call() for _ in range(calls)], calls * updates


def _calls(updates: int) -> int:
    """Short calls are repeated, so that they are timed warm."""
    return min(1 + 4_000_000 // updates, 50)


def _case(sides: tuple[int, int], batch: int, n_reads: int, sweeps: int) -> str:
    return f"{sides[0]}x{sides[1]}, batch {batch}, reads {n_reads}, sweeps {sweeps}"


def _compare(case: str, contenders: dict[str, Contender]) -> Iterator[Measurement]:
    seconds = race({name: call for name, (call, _) in contenders.items()})
    rates = {name: updates / seconds[name] / 1e6 for name, (_, updates) in contenders.items()}
    ours = rates.pop("qblue")
    return (Measurement(case, UNIT, ours, peer, theirs, higher_is_better=True) for peer, theirs in rates.items())
