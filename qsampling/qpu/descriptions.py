"""Solvers without a connection: ideal graphs, description files, solvers used before, and D-Wave's list."""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from ...common.errors import suggest
from ..errors import SamplerError
from .files import cache_path, locked, store
from .lattice import MAX_SIZE
from .solver import Solver

MAX_BYTES = 2**25  # a real description holds about 1 MB

# Limits and timing of Advantage_system4 and Advantage2_system1: size, properties, programming and delay in
# microseconds, and readout microseconds by number of qubits.
_IDEAL = {
    "pegasus": (
        16,
        {"h_range": (-4, 4), "per_qubit_coupling_range": (-18, 15)},
        (14073, 20.5),
        {1: 34.6, 6: 75, 53: 134, 515: 215, 1459: 235},
    ),
    "zephyr": (
        12,
        {"h_range": (-6, 6), "per_group_coupling_range": (-13, 10)},
        (33637, 60.6),
        {1: 23.3, 7: 44.5, 43: 61, 338: 97.8},
    ),
}


class _Listed(NamedTuple):
    """One solver in D-Wave's per-QPU solver properties of July 2026. Times are in microseconds."""

    family: str
    size: int
    n_qubits: int
    n_couplers: int
    programming: float
    delay: float
    longest_readout: float


_LISTED = {
    "Advantage_system4": _Listed("pegasus", 16, 5627, 40279, 14100, 20.5, 235),
    "Advantage_system6": _Listed("pegasus", 16, 5612, 40088, 14200, 20.5, 173),
    "Advantage2_system1": _Listed("zephyr", 12, 4577, 41515, 33600, 60.6, 101),
    "Advantage2_system2": _Listed("zephyr", 12, 4514, 40409, 24500, 20.6, 95),
    "Advantage2_system4": _Listed("zephyr", 6, 1202, 10537, 8000, 20.6, 45),
    "Advantage2_research2": _Listed("zephyr", 6, 1202, 10537, 8000, 20.6, 45),
}
STAND_IN = "stand-in"  # the `graph_id` of a listed solver whose working graph has not been seen


def offline_solver(spec: str | Path | None = None) -> Solver:
    """The solver that `spec` stands for.

    Args:
        spec: `pegasus` (the default) or `zephyr`, with a size if wanted (`pegasus-4`); a description file in JSON,
            gzipped if it ends in `.gz`; or a real solver's name. Until the `qpu` sampler has connected to it, a
            stand-in has its listed size, yield and timing.
    """
    spec = str(spec or "pegasus").strip()
    if ideal := re.fullmatch(r"(pegasus|zephyr)(?:[-_](\d{1,9}))?", spec.casefold()):
        return _ideal(ideal[1], int(ideal[2] or _IDEAL[ideal[1]][0]))
    for path in (Path(spec).expanduser(), cache_path("solvers", spec)):
        if path.is_file():
            return _read(path)
    if name := {name.casefold(): name for name in _LISTED}.get(spec.casefold()):
        return _stand_in(name)
    raise SamplerError(
        f"The solver {spec!r:.200} is not pegasus, zephyr, a description file, one in D-Wave's list or one that was "
        f"used before. {suggest(spec, _LISTED)}"
    )


def parse_description(description: Any, source: object) -> Solver:
    """A solver from the service's description of it (`identity` and `properties`), or from its properties alone."""
    properties = description.get("properties", description) if isinstance(description, Mapping) else None
    if not isinstance(properties, Mapping):
        raise SamplerError(f"{source} is not a solver description: expected a JSON object of solver properties.")
    match description:
        case {"identity": {"name": name, "version": {"graph_id": str(graph_id)}}}:
            identity = {"name": name, "graph_id": graph_id}
        case _:
            graph = json.dumps([properties.get("qubits"), properties.get("couplers")]).encode()
            identity = {"name": properties.get("chip_id", "solver"), "graph_id": hashlib.sha256(graph).hexdigest()[:10]}
    try:
        return Solver.model_validate({**identity, **properties})
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")]))
        raise SamplerError(f"{source} does not describe a Pegasus or Zephyr QPU: {cause}.") from None


def remember(solver: Solver) -> None:
    """Keeps a real solver's description, so that plans and the emulator can use it by name."""
    with locked(path := cache_path("solvers", solver.name), 60):
        store(path, solver.model_dump())


def _read(path: Path) -> Solver:
    try:
        with (gzip.open if path.suffix.casefold() == ".gz" else open)(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it holds more than {MAX_BYTES >> 20} MiB")
        description = json.loads(content)
    except (ValueError, RecursionError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise SamplerError(f"{path} is not a solver description in JSON: {error}.") from None
    return parse_description(description, path)


@lru_cache(maxsize=4)
def _stand_in(name: str) -> Solver:
    """D-Wave lists how many qubits and couplers work, but not which. So the missing ones are drawn at random."""
    listed, rng = _LISTED[name], np.random.default_rng(0)
    ideal = _ideal(listed.family, listed.size)
    qubits = np.sort(rng.permutation(ideal.qubits)[: listed.n_qubits])
    couplers = rng.permutation(ideal.edges[np.isin(ideal.edges, qubits).all(1)])[: listed.n_couplers]
    readout = _IDEAL[listed.family][3]
    readout = {size: time * listed.longest_readout / max(readout.values()) for size, time in readout.items()}
    own = {
        "name": f"{name} ({STAND_IN})",
        "graph_id": STAND_IN,
        "qubits": qubits.tolist(),
        "couplers": couplers.tolist(),
    }
    timing = _timing(listed.programming, listed.delay, readout)
    return Solver.model_validate(ideal.model_dump() | own | {"problem_timing_data": timing})


@lru_cache(maxsize=4)
def _ideal(family: str, size: int) -> Solver:
    import dwave.graphs

    if not 2 <= size <= MAX_SIZE:
        raise SamplerError(f"The size of an ideal {family} graph is 2 to {MAX_SIZE}, not {size}.")
    graph = getattr(dwave.graphs, f"{family}_graph")(size, data=False)
    _, limits, (programming, delay), readout = _IDEAL[family]
    properties = {
        "name": f"{family}-{size}",
        "graph_id": "ideal",
        "topology": {"type": family, "shape": [size]},
        "qubits": sorted(graph),
        "couplers": list(graph.edges),
        "j_range": (-1, 1),
        "extended_j_range": (-2, 1),
        "num_reads_range": (1, 10_000),
        "problem_run_duration_range": (0, 1e6),
        "problem_timing_data": _timing(programming, delay, readout),
    }
    return Solver.model_validate(properties | limits)


def _timing(programming: float, delay: float, readout: Mapping[int, float]) -> dict[str, Any]:
    return {
        "typical_programming_time": programming,
        "default_programming_thermalization": 1000,
        "default_annealing_time": 20,
        "default_readout_thermalization": 0,
        "qpu_delay_time_per_sample": delay,
        "readout_time_model": "pwl_log_log",
        "readout_time_model_parameters": np.log10([*readout, *readout.values()]).tolist(),
    }
