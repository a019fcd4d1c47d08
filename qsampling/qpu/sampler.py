"""The `qpu` and `emulator` samplers: one path, over two devices."""

import hashlib
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ..errors import SamplerError
from ..gibbs import gibbs_sweeps
from ..problem import Floats, Problem
from ..sampler import Sampler, Seeds
from .bicliques import Shape
from .calibration import Calibration, Calibrator, Progress
from .descriptions import offline_solver
from .device import Device
from .dispatcher import Dispatcher, Usage, with_retries
from .embedding import embed
from .errors import SolverFault
from .ledger import Ledger
from .options import EmulatorOptions, Options, QpuOptions
from .program import Ising
from .scaling import AutoScaled, Calibrated
from .solver import Solver
from .wiring import Wiring


class EmbeddedSampler(Sampler):
    """Embeds, calibrates, programs, submits and reads. Nothing is contacted until it is needed."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.ledger = Ledger(options.ledger, options.budget)
        self._usage = Usage()
        self._connected: Dispatcher | None = None
        self._wirings: dict[Shape, Wiring] = {}
        self._scalings: dict[Shape, Calibrated] = {}
        self._temperature: dict[str, float] = {}
        self._rows = self._broken = self._shrunk = 0.0

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle leaves the connection, and so the token, behind."""
        return vars(self) | {"_connected": None, "_wirings": {}, "_scalings": {}}

    @abstractmethod
    def _connect(self) -> Device: ...

    @property
    def _dispatcher(self) -> Dispatcher:
        if self._connected is None:
            self._connected = Dispatcher(with_retries(self._connect), self.ledger, self._usage)
        return self._connected

    @property
    def solver(self) -> Solver:
        """The solver's graph and limits, for `fits` and `largest_fit`. Asking costs no QPU time."""
        return self._dispatcher.device.solver

    def capacity(self, shape: Shape) -> int:
        return self._wiring(shape).n_copies if sum(shape) else 1

    def calibrate(self, shape: Shape, *, progress: Progress | None = None) -> Calibration:
        """Measures and stores the temperature and chain strength for `shape`, in place of any stored before."""
        if self.options.auto_scale:
            raise SamplerError("With the sampler option auto_scale, nothing is calibrated.")
        return self._calibrated(shape, afresh=True, progress=progress).calibration

    def _wiring(self, shape: Shape) -> Wiring:
        if shape not in self._wirings:
            self._wirings[shape] = embed(self.solver, shape, self.options.search_seconds)
        return self._wirings[shape]

    def _calibrated(self, shape: Shape, *, afresh: bool = False, progress: Progress | None = None) -> Calibrated:
        if afresh or shape not in self._scalings:
            calibrator = Calibrator(self._dispatcher, self._wiring(shape), self.options.chain_strength)
            calibration = calibrator.get(afresh=afresh, progress=progress)
            self._scalings[shape] = Calibrated(calibrator, calibration, self.options.out_of_range == "shrink")
        return self._scalings[shape]

    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats:
        return self._sample_together([problem], n_reads, [seeds])[0]

    def _sample_together(self, problems: Sequence[Problem], n_reads: int, seeds: Sequence[Seeds]) -> list[Floats]:
        reads = [np.empty((problem.batch_size, n_reads, problem.n_units), np.float32) for problem in problems]
        shapes = {at: (problem.n_left, problem.n_right) for at, problem in enumerate(problems) if problem.biases.size}
        for shape in dict.fromkeys(shapes.values()):
            places = [at for at in shapes if shapes[at] == shape]
            # A QPU cannot share random numbers between problems, so neither gauges nor the emulator may.
            digest = hashlib.sha256()
            for at in places:
                digest.update(
                    b"".join(each.tobytes() for each in (problems[at].couplings, problems[at].biases, seeds[at]))
                )
            rng = np.random.default_rng(int.from_bytes(digest.digest()))
            distinct, repeats = zip(*(_distinct_rows(problems[at], seeds[at]) for at in places), strict=True)
            try:
                drawn = self._draw(shape, distinct, n_reads, rng)
            except SolverFault:
                self.close()  # the next call connects again, and so finds the solver as it is then
                raise
            for at, units, rows in zip(places, drawn, repeats, strict=True):
                reads[at] = units[rows]
        return reads

    def _draw(self, shape: Shape, problems: Sequence[Problem], n_reads: int, rng: np.random.Generator) -> list[Floats]:
        scaling = AutoScaled() if self.options.auto_scale else self._calibrated(shape)
        isings, shrunk = zip(*map(scaling.ising, problems), strict=True)
        units, broken = self._dispatcher.draw(
            Ising.join(isings), self._wiring(shape), scaling.chain_strength, n_reads, rng=rng
        )
        sizes = [problem.batch_size for problem in problems]
        sampled = list(zip(problems, np.split(units, np.cumsum(sizes)[:-1]), strict=True))
        scaling.observe([pair for pair, hot in zip(sampled, shrunk, strict=True) if not hot], broken, units.size)
        self._temperature = scaling.statistics()
        self._rows += len(units)
        self._broken += len(units) * broken
        self._shrunk += int(np.dot(sizes, shrunk))
        if sweeps := self.options.refine:
            return [gibbs_sweeps(problem, reads, sweeps, seed=rng.integers(2**63)) for problem, reads in sampled]
        return [reads for _, reads in sampled]

    def statistics(self) -> dict[str, float]:
        rows = max(1, self._rows)
        shares = {"chain_break_fraction": self._broken / rows, "shrunk_fraction": self._shrunk / rows}
        return asdict(self._usage) | shares | self._temperature

    def close(self) -> None:
        if self._connected:
            self._connected.device.close()
        self._connected, self._wirings, self._scalings = None, {}, {}


def _distinct_rows(problem: Problem, seeds: Seeds) -> tuple[Problem, list[int]]:
    """Rows with the same biases and seed are entitled to the same reads, so they are paid for once.

    Returns:
        The distinct rows, and the place of each row among them.
    """
    places: dict[bytes, int] = {}
    keys = (seed.tobytes() + row.tobytes() for seed, row in zip(seeds, problem.biases, strict=True))
    repeats = [places.setdefault(key, len(places)) for key in keys]
    return Problem(problem.couplings, problem.biases[np.unique(repeats, return_index=True)[1]]), repeats


class QpuSampler(EmbeddedSampler):
    """Samples on a D-Wave QPU. It takes the options in `QpuOptions`, of which `budget` is required."""

    name = "qpu"

    def __init__(self, **options: Any) -> None:
        self._options = QpuOptions.of(self.name, options)
        if self._options.budget is None:
            raise SamplerError("QPU time costs money, so the qpu sampler needs a budget: give --qpu-budget SECONDS.")
        super().__init__(self._options)

    def _connect(self) -> Device:
        from .leap import Leap  # Ocean takes a second to import, and the emulator does without it

        return Leap(self._options.solver, self._options.timeout)


class EmulatorSampler(EmbeddedSampler):
    """The same path over a classical thermal sampler. It takes the options in `EmulatorOptions`."""

    name = "emulator"

    def __init__(self, **options: Any) -> None:
        self._options = EmulatorOptions.of(self.name, options)
        super().__init__(self._options)

    def _connect(self) -> Device:
        from .emulator import Emulator

        options = self._options
        return Emulator(offline_solver(options.solver), options.beta, options.noise, options.sweeps)
