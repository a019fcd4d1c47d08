"""Moro and Prati's timing study: an RBM's negative phase by CD-k on this CPU, against QPU access time.

Both sides deliver the same number of samples. Whether k sweeps are as good as an anneal is another question.
"""

from contextlib import closing
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ...common.storage import write_file
from ...qsampling import Problem, gibbs_sweeps, qpu, set_threads
from ...qsampling.qpu.schedule import schedule
from ..pages import COLORS, figure_style, save_figure
from .measure import BenchOptions, Measurement, race

_PUBLISHED_SHAPES = [(85, 30), (156, 90)]
_SHAPES = [(16, 16), (32, 32), (85, 30), (64, 64), (156, 90), (170, 170)]
_READS = (10, 100, 1000)
_SWEEPS = [digit * 10**power for power in range(7) for digit in (1, 3)]


class _Case(NamedTuple):
    """One model and number of samples. `cd_seconds` is by k, and ends at the first k that is slower than the QPU."""

    shape: tuple[int, int]
    n_reads: int
    qpu_seconds: float
    cd_seconds: dict[int, float]

    @property
    def name(self) -> str:
        return "{}x{}".format(*self.shape)

    @property
    def break_even(self) -> float:
        """The k at which the two take as long, by interpolation between the last two measurements."""
        sweeps, seconds = np.log(list(self.cd_seconds.items())[-2:]).T
        return float(np.exp(np.interp(np.log(self.qpu_seconds), seconds, sweeps)))


def run(options: BenchOptions) -> list[Measurement]:
    """Writes negative-phase.png, .svg and .csv. With a QPU budget, access time is measured on the default solver."""
    shapes, reads = ([(8, 8), (16, 16)], _READS[:1]) if options.quick else (_SHAPES, _READS)
    if options.qpu_budget is None:
        solver = qpu.offline_solver("pegasus-4" if options.quick else "pegasus")
        peer = "QPU access time (Advantage timing model)"
        access = {
            (shape, n_reads): sum(each.seconds for each in schedule(qpu.embed(solver, shape), 1, n_reads))
            for shape, n_reads in product(shapes, reads)
        }
    else:
        peer, access = _measure_access(shapes, reads, options.qpu_budget)
    threads = set_threads(1)
    try:
        cases = [_Case(*key, seconds, _time_cd(*key, seconds)) for key, seconds in access.items()]
    finally:
        set_threads(threads)
    _write(cases, peer, options.out / "negative-phase")

    shown = [case for case in cases if case.shape in _PUBLISHED_SHAPES] or cases
    timings = [
        Measurement(f"CD-{k}, {case.name}, {case.n_reads} samples", "ms", 1e3 * seconds, peer, 1e3 * case.qpu_seconds)
        for case in shown
        for k, seconds in case.cd_seconds.items()
        if k in (1, 1000)
    ]
    return timings + [
        Measurement(
            f"Break-even k, {case.name}, {case.n_reads} samples", "sweeps", case.break_even, higher_is_better=True
        )
        for case in shown
    ]


def _model(shape: tuple[int, int]) -> Problem:
    return Problem(np.random.default_rng(0).normal(0, 0.1, shape), np.zeros((1, sum(shape))))


def _measure_access(
    shapes: list[tuple[int, int]], reads: tuple[int, ...], budget: float
) -> tuple[str, dict[tuple[tuple[int, int], int], float]]:
    access = {}
    with closing(qpu.QpuSampler(budget=budget, chain_strength=1.0)) as sampler:
        for shape in (shape for shape in shapes if qpu.fits(sampler.solver, shape)):
            sampler.sample(_model(shape), 1, seed=0)  # calibrates, which is no part of the negative phase
            for n_reads in reads:
                before = sampler.statistics()["qpu_seconds"]
                sampler.sample(_model(shape), n_reads, seed=0)
                access[shape, n_reads] = sampler.statistics()["qpu_seconds"] - before
        return f"QPU access time (measured on {sampler.solver.name})", access


def _time_cd(shape: tuple[int, int], n_chains: int, limit: float) -> dict[int, float]:
    problem, start = _model(shape), np.random.default_rng(0).integers(2, size=(1, n_chains, sum(shape)))
    seconds = {}
    for k in _SWEEPS:
        seconds[k] = race({"cd": lambda k=k: gibbs_sweeps(problem, start, k, seed=0)}, rounds=3)["cd"]
        if seconds[k] > limit:
            break
    return seconds


@figure_style()
def _write(cases: list[_Case], peer: str, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    rows = (
        f"{case.shape[0]},{case.shape[1]},{case.n_reads},{k},{seconds:.6g},{case.qpu_seconds:.6g}\n"
        for case in cases
        for k, seconds in case.cd_seconds.items()
    )
    write_file(stem.with_suffix(".csv"), "visible,hidden,samples,k,cd_seconds,qpu_seconds\n" + "".join(rows))

    figure = Figure(figsize=(8, 3.6))
    figure.suptitle(f"CD-k on one CPU thread against {peer}")
    times, even = figure.subplots(1, 2)
    reads = sorted({case.n_reads for case in cases})
    middle = reads[len(reads) // 2]
    for color, case in zip(COLORS, (case for case in cases if case.n_reads == middle), strict=False):
        times.loglog(list(case.cd_seconds), 1e3 * np.array([*case.cd_seconds.values()]), ".-", c=color, label=case.name)
        times.plot(case.break_even, 1e3 * case.qpu_seconds, "o", c=color, mec="black", zorder=3)
    times.set(xlabel="k (Gibbs sweeps)", ylabel="Time (ms)", title=f"{middle} samples; rings mark the QPU's time")
    times.legend(title="Units")
    for n_reads, style in zip(reads, ("-", "--", ":"), strict=False):
        line = [(case.shape[0] * case.shape[1], case.break_even) for case in cases if case.n_reads == n_reads]
        even.loglog(*np.transpose(line), style, marker="o", ms=4, c="black", label=f"{n_reads} samples")
    even.set(xlabel="Weights (visible x hidden)", ylabel="k", title="Break-even: the CPU is faster below the line")
    even.legend()
    save_figure(figure, stem)
