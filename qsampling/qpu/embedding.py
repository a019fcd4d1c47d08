"""Finds, verifies and caches the embedding of a shape on a solver."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from .bicliques import Chains, Shape, has_biclique, pack_bicliques
from .errors import DoesNotFit
from .files import cache_path, locked, recall, store
from .search import search
from .solver import Solver
from .wiring import Wiring

SEARCH_SECONDS = 120.0
_PACKING = 2  # raised when the packing changes, so that results never depend on the age of the cache


def embed(solver: Solver, shape: Shape, search_seconds: float = SEARCH_SECONDS) -> Wiring:
    """As many copies of a model of `shape` (n_left, n_right) as fit on `solver`.

    Args:
        solver: Where to embed.
        shape: Units on each side.
        search_seconds: The time that minorminer gets if no copy fits as crossing lines.

    Raises:
        DoesNotFit: The message names a shape that does.
    """
    path = cache_path("embeddings", solver.name, solver.graph_id, "{}x{}".format(*shape), _PACKING)
    with locked(path, search_seconds + 600):
        cached = recall(path)
        with suppress(KeyError, TypeError, ValueError, OverflowError):  # absent, damaged, or made for another graph
            return Wiring(solver, shape, cached["copies"])
        failed_before = isinstance(tried := cached.get("failed_seconds"), float) and tried >= search_seconds
        if not failed_before and _has_room(solver, shape):
            if copies := _find(solver, shape, search_seconds):
                wiring = Wiring(solver, shape, copies)
                store(path, {"copies": copies})
                return wiring
            store(path, {"failed_seconds": float(search_seconds)})
    smaller = largest_fit(solver, shape)
    advice = " {}x{} does.".format(*smaller) if smaller else ""
    raise DoesNotFit(f"A model of {shape[0]}x{shape[1]} units does not fit on {solver.name}.{advice}")


def fits(solver: Solver, shape: Shape) -> bool:
    """Whether `shape` embeds without a search. It takes a fraction of a second."""
    return _has_room(solver, shape) and (0 in shape or has_biclique(solver, shape))


def largest_fit(
    solver: Solver,
    sizes: Sequence[int],
    shape_of: Callable[[Sequence[int]], Shape] = lambda sizes: (*sizes,),  # pyright: ignore[reportArgumentType]
) -> tuple[int, ...] | None:
    """`sizes` if they fit, or else the largest in the same proportions that do; None if none do.

    Args:
        solver: Where to embed.
        sizes: Units on each side, or in each layer.
        shape_of: The two sides that those layers make.
    """

    def scaled(largest: int) -> tuple[int, ...]:
        return tuple(size and max(1, size * largest // max(sizes)) for size in sizes)

    if fits(solver, shape_of(sizes)):
        return tuple(sizes)
    largest = bisect_left(range(1, max(sizes)), True, key=lambda size: not fits(solver, shape_of(scaled(size))))
    return scaled(largest) if largest else None


def _has_room(solver: Solver, shape: Shape) -> bool:
    return sum(shape) <= len(solver.qubits) and shape[0] * shape[1] <= len(solver.couplers)


def _find(solver: Solver, shape: Shape, search_seconds: float) -> list[Chains]:
    if 0 in shape:  # no couplings, so any qubits will do
        qubits = np.unique(solver.qubits)
        return qubits[len(qubits) % sum(shape) :].reshape(-1, sum(shape), 1).tolist()
    if copies := pack_bicliques(solver, shape):
        return copies
    return [chains] if search_seconds and (chains := search(solver, shape, search_seconds)) else []
