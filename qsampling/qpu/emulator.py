"""A classical stand-in for a QPU: thermal samples of the embedded problem, at a temperature of its own."""

import zlib
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from .device import Answer, Device
from .program import Program
from .solver import Solver
from .thermal import Indices, draw_chains
from .wiring import Wiring

_BLOCK = 64  # reads that run together, and whose spins stay in cache


class Emulator(Device):
    """Takes the programs that a QPU would, and charges what D-Wave's timing model says.

    Args:
        solver: The graph, limits and timing.
        beta: The inverse temperature, in the units of h. With None it lies from 4 to 9, the span of real solvers.
        noise: The standard deviation of the error added to every programmed value, anew for each submission.
        sweeps: Sweeps per read. The first half cools the model.
    """

    def __init__(self, solver: Solver, beta: float | None, noise: float, sweeps: int) -> None:
        self.solver, self.drifts = solver, False
        self._beta = beta or 4 + 5 * zlib.crc32(solver.name.encode()) / 2**32
        self._noise, self._betas = noise, np.linspace(0, 2, sweeps + 1, dtype=np.float32)[1:].clip(max=1)
        self.physics = f"emulator_{zlib.crc32(repr((self._beta, noise, sweeps)).encode()):08x}"

    def submit(self, program: Program, seed: int) -> Callable[[], Answer]:
        return partial(self._run, program, np.random.default_rng(seed))

    def _run(self, program: Program, rng: np.random.Generator) -> Answer:
        wiring, h, j = program.wiring, program.h, program.j
        if self._noise:
            h, j = rng.normal(h, self._noise), rng.normal(j, self._noise)
        starts, parents, neighbours, edges, n_links = _layout(wiring)
        # Turning a spin from -1 to +1 changes the energy by twice its field.
        biases, log_odds = (np.float32(-2 * self._beta) * values.astype(np.float32) for values in (h, np.append(j, 0)))
        break_odds = np.ones(wiring.n_qubits, np.float32)
        break_odds[wiring.parents >= 0] = np.exp(-log_odds[wiring.n_links : -1].clip(-41, 41))
        arguments = starts, parents, break_odds, biases, neighbours, log_odds[edges], n_links, self._betas

        ups = np.empty((wiring.n_qubits, program.n_reads), bool)
        for first in range(0, program.n_reads, _BLOCK):
            count = min(_BLOCK, program.n_reads - first)
            keys = rng.integers(2**32, size=(len(self._betas), wiring.n_qubits), dtype=np.uint32)
            ups[:, first : first + count] = draw_chains(*arguments, keys, -(-count // 8) * 8)[:, :count] > 0
        return Answer(ups, self.solver.access_seconds(wiring.n_qubits, program.n_reads))


@lru_cache(maxsize=64)
def _layout(wiring: Wiring) -> tuple[Indices, ...]:
    """Chains and links as `draw_chains` takes them, with each link's edge; padding names one edge past the last."""
    ends = wiring.edges[: wiring.n_links].ravel()
    order = np.argsort(ends, kind="stable")
    n_links = np.bincount(ends, minlength=wiring.n_qubits)
    filled = np.arange(-(-n_links.max() // 4) * 4) < n_links[:, None]
    neighbours, edges = np.zeros(filled.shape, int), np.full(filled.shape, len(wiring.edges))
    neighbours[filled], edges[filled] = ends[order ^ 1], order // 2
    parents = np.where(wiring.parents < 0, np.arange(wiring.n_qubits), wiring.parents)
    return tuple(array.astype(np.uint32) for array in (wiring.starts, parents, neighbours, edges, n_links))
