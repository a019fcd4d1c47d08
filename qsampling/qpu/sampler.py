"""The `qpu` and `emulator` samplers: one path, over two devices."""

import hashlib
import warnings
from abc import abstractmethod
from dataclasses import asdict, dataclass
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
from .errors import OutOfRange, SolverFault
from .ledger import Ledger
from .options import EmulatorOptions, Options, QpuOptions
from .program import Ising
from .solver import Solver
from .temperature import Thermostat
from .wiring import Wiring

_BREAKING = (
    "Far more chains break than in calibration, so reads are less exact. The weights may have outgrown the chains: "
    "try the sampler options `refine` and `chain_strength`, or `qblue qpu calibrate`."
)


@dataclass
class _Setup:
    """What is known about sampling one shape."""

    wiring: Wiring
    calibrator: Calibrator
    calibration: Calibration
    thermostat: Thermostat


class EmbeddedSampler(Sampler):
    """Embeds, calibrates, programs, submits and reads. Nothing is contacted until it is needed."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.ledger = Ledger(options.ledger, options.budget)
        self._usage = Usage()
        self._connected: Dispatcher | None = None
        self._setups: dict[Shape, _Setup] = {}
        self._latest: Thermostat | None = None
        self._rows = self._broken = self._shrunk = 0.0

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle leaves the connection, and so the token, behind."""
        return vars(self) | {"_connected": None, "_setups": {}}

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

    def calibrate(self, shape: Shape, *, progress: Progress | None = None) -> Calibration:
        """Measures and stores the temperature and chain strength for `shape`, in place of any stored before."""
        return self._set_up(shape, afresh=True, progress=progress).calibration

    def _set_up(self, shape: Shape, *, afresh: bool = False, progress: Progress | None = None) -> _Setup:
        if afresh or shape not in self._setups:
            wiring = embed(self.solver, shape, self.options.search_seconds)
            calibrator = Calibrator(self._dispatcher, wiring, self.options.chain_strength)
            calibration = calibrator.get(afresh=afresh, progress=progress)
            thermostat = Thermostat(calibration.chosen.beta, calibration.tracked_beta)
            self._setups[shape] = _Setup(wiring, calibrator, calibration, thermostat)
        return self._setups[shape]

    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats:
        if not problem.biases.size:
            return np.empty((problem.batch_size, n_reads, problem.n_units), np.float32)
        # Rows with the same biases and seed are entitled to the same reads, so they are paid for once.
        keys = [seed.tobytes() + row.tobytes() for seed, row in zip(seeds, problem.biases, strict=True)]
        rows = {key: row for row, key in enumerate(keys)}
        distinct = Problem(problem.couplings, problem.biases[list(rows.values())])
        # A QPU cannot share random numbers between problems, so neither gauges nor the emulator may.
        digest = hashlib.sha256(b"".join([problem.couplings.tobytes(), *rows])).digest()
        rng = np.random.default_rng(int.from_bytes(digest))
        try:
            reads = self._draw(distinct, n_reads, rng)
        except SolverFault:
            self.close()  # the next call connects again, and so finds the solver as it is then
            raise
        if self.options.refine:
            reads = gibbs_sweeps(distinct, reads, self.options.refine, seed=rng.integers(2**63))
        place = {key: index for index, key in enumerate(rows)}
        return reads if len(rows) == len(keys) else reads[[place[key] for key in keys]]

    def _draw(self, problem: Problem, n_reads: int, rng: np.random.Generator) -> Floats:
        setup = self._set_up((problem.n_left, problem.n_right))
        thermostat = self._latest = setup.thermostat
        beta, strength = thermostat.beta, setup.calibration.chosen.chain_strength
        ising = Ising.of(problem, beta)
        excess = 1.000001 * ising.range_used(setup.wiring, strength)
        if excess > 1:
            self._allow_shrinking(excess)
            ising = Ising.of(problem, beta * excess)
        reads, broken = self._dispatcher.draw(ising, setup.wiring, strength, n_reads, rng=rng)
        self._rows += problem.batch_size
        self._broken += problem.batch_size * broken
        self._shrunk += problem.batch_size if excess > 1 else 0
        if excess <= 1:
            thermostat.observe(problem, reads)
        # Broken chains look hot too, but answering them with larger values would only break more.
        if broken <= 3 * setup.calibration.chosen.chain_break_fraction + 0.005:
            thermostat.adjust()
        elif broken * reads.size > 50:
            warnings.warn(_BREAKING, stacklevel=1)
        if thermostat.beta != beta and self._dispatcher.device.drifts:
            setup.calibrator.keep(setup.calibration.model_copy(update={"tracked_beta": thermostat.beta}))
        return reads

    def _allow_shrinking(self, excess: float) -> None:
        if self.options.out_of_range == "stop":
            raise OutOfRange(
                f"The weights need {excess:.3g} times the range of {self.solver.name}. Use a lower learning rate or "
                "another sampler, or accept hotter reads with the sampler option `out_of_range: shrink`."
            )
        warnings.warn("The weights outgrew the solver's ranges and were shrunk, so reads are too hot.", stacklevel=1)

    def statistics(self) -> dict[str, float]:
        figures = asdict(self._usage) | {
            "chain_break_fraction": self._broken / max(1, self._rows),
            "shrunk_fraction": self._shrunk / max(1, self._rows),
        }
        if self._latest:
            figures |= {"effective_beta": self._latest.beta * self._latest.ratio, "beta_ratio": self._latest.ratio}
        return figures

    def close(self) -> None:
        if self._connected:
            self._connected.device.close()
        self._connected, self._setups = None, {}


class QpuSampler(EmbeddedSampler):
    """Samples on a D-Wave QPU. It takes the options in `QpuOptions`, of which `budget` is required."""

    name = "qpu"

    def __init__(self, **options: Any) -> None:
        self._options = QpuOptions.parse(self.name, options)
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
        self._options = EmulatorOptions.parse(self.name, options)
        super().__init__(self._options)

    def _connect(self) -> Device:
        from .emulator import Emulator

        options = self._options
        return Emulator(offline_solver(options.solver), options.beta, options.noise, options.sweeps)
