"""minorminer's embedders, in a process of their own: busclique has no time limit, and `find_embedding` overruns its."""

import json
import subprocess
import sys
import tempfile
import time
from itertools import product

from ..errors import SamplerError
from .bicliques import Chains, Shape
from .solver import Solver

_RUNS = 3


def search(solver: Solver, shape: Shape, seconds: float) -> Chains | None:
    """One copy from busclique, or else the best of three `find_embedding` runs, as far as `seconds` allow."""
    with tempfile.TemporaryDirectory() as scratch:
        request = json.dumps([solver.model_dump(), shape, time.time() + seconds, scratch]).encode()
        try:
            child = subprocess.run(
                [sys.executable, "-P", "-m", __name__], input=request, capture_output=True, timeout=seconds, check=True
            )
        except subprocess.TimeoutExpired as stopped:
            child = stopped
        except subprocess.CalledProcessError as error:
            raise SamplerError(f"The embedding search failed: {error.stderr[-300:]!r}") from None
    found = [json.loads(line) for line in (child.stdout or b"").split(b"\n")[:-1]]
    return min(found, key=lambda chains: (max(map(len, chains)), sum(map(len, chains))), default=None)


def _print_embeddings(solver: Solver, shape: Shape, deadline: float, scratch: str) -> None:
    import dwave.graphs
    import minorminer
    from minorminer.busclique import busgraph_cache  # pyright: ignore[reportAttributeAccessIssue]

    def printed(embedding: object) -> bool:
        if embedding and isinstance(embedding, dict):
            print(json.dumps([embedding[unit] for unit in range(sum(shape))]), flush=True)
        return bool(embedding)

    build = getattr(dwave.graphs, f"{solver.topology.type}_graph")
    graph = build(solver.topology.shape[0], node_list=solver.qubits, edge_list=solver.couplers)
    # busclique would leave over 100 MB in the virtual environment.
    busgraph_cache.cache_rootdir = staticmethod(lambda: scratch)
    if printed(busgraph_cache(graph).find_biclique_embedding(*shape)):
        return
    pairs = list(product(range(shape[0]), range(shape[0], sum(shape))))
    for run in range(_RUNS):
        share = max(1, int((deadline - time.time()) / (_RUNS - run + 0.5)))
        printed(minorminer.find_embedding(pairs, solver.couplers, random_seed=run, timeout=share))


if __name__ == "__main__":
    description, *arguments = json.load(sys.stdin)
    _print_embeddings(Solver.model_validate(description), *arguments)
