"""The CPU work around a QPU submission, and the time to find and to load an embedding.

No QPU is contacted. Both contenders get their answers at once from a recording, so only their own work is timed.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dimod
import numpy as np
from dwave.cloud.coders import encode_problem_as_qp
from dwave.cloud.solver import StructuredSolver
from dwave.system import FixedEmbeddingComposite

from ...qsampling import Problem, qpu
from ...qsampling.qpu.bicliques import pack_bicliques
from ...qsampling.qpu.device import Answer, Device
from ...qsampling.qpu.emulator import Emulator
from ...qsampling.qpu.program import Program
from ...qsampling.qpu.search import search
from ...qsampling.qpu.wiring import Wiring
from .measure import BenchOptions, Measurement, race

_READS = 100


class _Recording(Emulator):
    """Emulates each submission once, and answers its repeats from memory."""

    def __init__(self, solver: qpu.Solver) -> None:
        super().__init__(solver, beta=None, noise=0.0, sweeps=30)
        self._answers: dict[int, Answer] = {}

    def submit(self, program: Program, seed: int) -> Callable[[], Answer]:
        if seed not in self._answers:
            self._answers[seed] = super().submit(program, seed)()
        return lambda: self._answers[seed]


class _RecordedSampler(qpu.EmulatorSampler):
    def _connect(self) -> Device:
        return _Recording(qpu.offline_solver(self.options.solver))


class _InstantChild(dimod.Sampler, dimod.Structured):
    """What Ocean's composite needs of a QPU. Its chains are unbroken."""

    nodelist: Any = None
    edgelist: Any = None
    parameters: Any = None
    properties: Any = None

    def __init__(self, solver: qpu.Solver) -> None:
        self.nodelist, self.edgelist = solver.qubits, list(map(tuple, solver.edges.tolist()))
        self.parameters, self.properties = {}, {}

    def sample(self, bqm: Any, **parameters: Any) -> dimod.SampleSet:
        spins = np.ones((_READS, bqm.num_variables), np.int8), bqm.variables
        return dimod.SampleSet.from_samples(spins, dimod.SPIN, np.zeros(_READS), sort_labels=False)


def run(options: BenchOptions) -> list[Measurement]:
    spec, shapes = ("pegasus-4", [(8, 8)]) if options.quick else ("pegasus", [(64, 64), (85, 30), (156, 90)])
    solver, measurements = qpu.offline_solver(spec), []
    for shape in shapes:
        wiring = qpu.embed(solver, shape)
        name = f"{shape[0]}x{shape[1]} on {solver.name}"
        measurements += _submission(spec, wiring, name, rounds=2 if options.quick else 15)
        loading = race({"load": lambda shape=shape: qpu.embed(solver, shape)})["load"]
        measurements.append(Measurement(f"Load and verify a cached embedding, {name}", "ms", 1e3 * loading))
    if not options.quick:
        measurements.append(_first_embedding(solver, shapes[0]))
    return measurements


def _submission(spec: str, wiring: Wiring, name: str, rounds: int) -> list[Measurement]:
    rng, n_left = np.random.default_rng(0), wiring.shape[0]
    couplings = rng.normal(0, 0.25, wiring.shape)
    biases = rng.normal(0, 1, (wiring.n_copies, wiring.n_units)) - np.append(couplings.sum(1), couplings.sum(0)) / 2
    composite = FixedEmbeddingComposite(_InstantChild(wiring.solver), dict(enumerate(wiring.copies[0])))
    left, right = np.indices(wiring.shape).reshape(2, -1)

    def ocean() -> None:
        quadratic = (left, n_left + right, -couplings.ravel() / 5)
        model = dimod.BQM.from_numpy_vectors(-biases[0] / 5, quadratic, 0, dimod.BINARY)
        composite.sample(model, chain_strength=2.0).resolve()

    # After either contender's work, Ocean's client encodes the problem. That is timed alone.
    properties = {
        "qubits": wiring.solver.qubits,
        "couplers": wiring.solver.couplers,
        "supported_problem_types": ["ising"],
    }
    remote = StructuredSolver(None, {"identity": {"name": name}, "properties": properties})
    h = dict.fromkeys(wiring.labels.tolist(), 0.1)
    j: Any = dict.fromkeys(map(tuple, wiring.labels[wiring.edges].tolist()), 0.1)
    with tempfile.TemporaryDirectory() as folder:
        sampler = _RecordedSampler(solver=spec, ledger=Path(folder, "ledger"))
        contenders = {
            "ours": lambda: sampler.sample(Problem(couplings, biases), _READS, seed=0),
            "ocean": ocean,
            "client": lambda: encode_problem_as_qp(remote, h, j),
        }
        ms = {contender: 1e3 * seconds for contender, seconds in race(contenders, rounds).items()}
    case = f"{name}, {_READS} reads of {wiring.n_copies} {'states' if wiring.n_copies > 1 else 'state'}"
    return [
        Measurement(
            f"Own work per submission, {case}", "ms", ms["ours"], "FixedEmbeddingComposite, 1 state", ms["ocean"]
        ),
        Measurement(f"Encoding by Ocean's client, {case}", "ms", ms["client"]),
    ]


def _first_embedding(solver: qpu.Solver, shape: tuple[int, int]) -> Measurement:
    seconds = []
    for embedder in (lambda: pack_bicliques(solver, shape), lambda: search(solver, shape, 120)):
        start = time.perf_counter()
        embedder()
        seconds.append(time.perf_counter() - start)
    case = f"Find all copies of {shape[0]}x{shape[1]} on {solver.name}"
    return Measurement(case, "s", seconds[0], "busclique, 1 copy, with process start", seconds[1])
