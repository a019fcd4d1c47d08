"""Embeds complete bipartite graphs as crossing lines of qubits, and packs copies of them.

One side's units take vertical lines through a rectangle of cells and the other's take horizontal ones, so that every
pair crosses. Unlike minorminer's busclique, this gives each side chains only as long as it needs, and takes about a
second on a damaged graph.
"""

import heapq
from collections.abc import Iterator
from copy import copy
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .lattice import Ints
from .solver import Solver

Shape = tuple[int, int]
Chains = list[list[int]]  # the qubits of each unit of one copy

_DIRECTIONS = ((1, 1), (1, 0), (0, 1))


class _Patch(NamedTuple):
    """One copy. Each side has shape (units, cells), and holds the qubit that covers each cell."""

    sides: tuple[Ints, ...]
    start: tuple[int, int, bool]  # the corner that it grew from, and whether its sides are swapped
    far_corner: tuple[int, int]
    longest_chain: int

    def qubits(self) -> Ints:
        return np.concatenate(self.sides, axis=None)

    def chains(self) -> Chains:
        return [list(dict.fromkeys(cells)) for side in self.sides for cells in side.tolist()]


class _Grid:
    """The lines that a solver's free qubits form."""

    def __init__(self, solver: Solver) -> None:
        lattice, qubits = solver.topology, np.array(solver.qubits)
        self.n_cells = lattice.n_cells
        lines = np.arange(lattice.n_lines)
        self.position = lattice.position(lines)
        self.covering = np.full((2, lattice.n_lines, self.n_cells), -1)
        direction, line, first_cell = lattice.sites(qubits)
        for step in range(lattice.span):
            self.covering[direction, line, first_cell + step] = qubits

        here, ahead = self.covering[..., :-1], self.covering[..., 1:]
        continues = (here >= 0) & ((here == ahead) | solver.joins(here, ahead))
        # The last cell that each line reaches unbroken from each cell; -1 where it has no qubit.
        self.reach = np.where(self.covering >= 0, np.arange(self.n_cells), -1)
        for cell in reversed(range(self.n_cells - 1)):
            np.copyto(self.reach[..., cell], self.reach[..., cell + 1], where=continues[..., cell])
        self.uncoupled = ~solver.joins(self.covering[0][:, self.position], self.covering[1][:, self.position].T)

    def without(self, patch: _Patch) -> "_Grid":
        rest, cells = copy(self), np.arange(self.n_cells)
        taken = np.where(np.isin(self.covering, patch.qubits(), kind="table"), cells, self.n_cells)
        rest.reach = np.minimum(self.reach, np.minimum.accumulate(taken[..., ::-1], axis=-1)[..., ::-1] - 1)
        rest.reach[rest.reach < cells] = -1
        return rest

    def patches(self, shape: Shape) -> Iterator[_Patch]:
        """The smallest patch at each corner that has one, in both orientations."""
        crossed = (self.position == np.arange(self.n_cells)[:, None]) @ (self.covering >= 0)  # in each direction
        corners = np.argwhere(crossed[0] & crossed[1].T).tolist()
        for (x, y), turned in product(corners, {False, shape[0] != shape[1]}):
            if patch := self.patch(shape, x, y, turned):
                yield patch

    def patch(self, shape: Shape, x: int, y: int, turned: bool) -> _Patch | None:
        if not (lines := self._lines(x, y, (shape[1], shape[0]) if turned else shape)):
            return None
        (left, right), (top, bottom) = (self.position[chosen[[0, -1]]].tolist() for chosen in lines)
        sides = self.covering[0, lines[0], top : bottom + 1], self.covering[1, lines[1], left : right + 1]
        longest = max((side[:, 1:] != side[:, :-1]).sum(1).max() + 1 for side in sides)
        return _Patch(sides[::-1] if turned else sides, (x, y, turned), (right, bottom), int(longest))

    def _lines(self, x: int, y: int, shape: Shape) -> tuple[Ints, Ints] | None:
        """Vertical and horizontal lines that all cross, in a rectangle grown from (x, y) until it has enough."""
        far, wanted = [x, y], list(shape)
        reach = (
            np.where(self.position >= x, self.reach[0, :, y], -1),
            np.where(self.position >= y, self.reach[1, :, x], -1),
        )
        while True:
            before, lines = far.copy(), []
            for side in (0, 1):
                whole = np.flatnonzero(reach[side] >= far[1 - side])
                if len(whole) < wanted[side]:
                    return None
                far[side] = max(far[side], int(self.position[whole[wanted[side] - 1]]))
                lines.append(whole[self.position[whole] <= far[side]])
            if far != before:
                continue
            spare = [len(lines[side]) - shape[side] for side in (0, 1)]
            if kept := _drop_uncoupled(self.uncoupled[lines[0]][:, lines[1]], spare):
                return lines[0][kept[0]][: shape[0]], lines[1][kept[1]][: shape[1]]
            short = int(spare[1] * shape[0] < spare[0] * shape[1])
            wanted[short] = len(lines[short]) + 1


def _drop_uncoupled(uncoupled: NDArray[np.bool_], spare: list[int]) -> list[NDArray[np.bool_]] | None:
    """Which rows and columns to keep so that no fault is left, dropping at most `spare` of each, worst first."""
    kept, spare = [np.ones(size, bool) for size in uncoupled.shape], spare.copy()
    faults = np.array(np.nonzero(uncoupled))
    while faults.size:
        if not any(spare):
            return None
        counts = [np.bincount(lines) for lines in faults]
        side = max((side for side in (0, 1) if spare[side]), key=lambda side: (counts[side].max(), spare[side]))
        worst = counts[side].argmax()
        kept[side][worst] = False
        spare[side] -= 1
        faults = faults[:, faults[side] != worst]
    return kept


def has_biclique(solver: Solver, shape: Shape) -> bool:
    return any(_Grid(solver).patches(shape))


def pack_bicliques(solver: Solver, shape: Shape) -> list[Chains]:
    """As many disjoint copies as a greedy packing finds. For more copies, chains may grow by a quarter."""
    grid = _Grid(solver)
    if not (patches := list(grid.patches(shape))):
        return []
    shortest = min(patch.longest_chain for patch in patches)
    limits = range(shortest, shortest + (shortest + 2) // 4 + 1)
    packings = (_pack(grid, shape, patches, limit, direction) for limit, direction in product(limits, _DIRECTIONS))
    return [patch.chains() for patch in sorted(max(packings, key=len), key=lambda patch: patch.longest_chain)]


def _pack(grid: _Grid, shape: Shape, patches: list[_Patch], limit: int, direction: tuple[int, int]) -> list[_Patch]:
    """Sweeps the chip in `direction`, always taking the patch that ends first. One that loses a qubit is regrown."""

    def entry(patch: _Patch) -> tuple[object, ...]:
        progress = direction[0] * patch.far_corner[0] + direction[1] * patch.far_corner[1]
        return progress, len(set(patch.qubits().tolist())), patch.far_corner, patch.start, patch

    queue: list[Any] = sorted(entry(patch) for patch in patches if patch.longest_chain <= limit)
    taken, packed = set[int](), []
    while queue:
        patch = heapq.heappop(queue)[-1]
        if taken.isdisjoint(qubits := patch.qubits().tolist()):
            taken.update(qubits)
            packed.append(patch)
            grid = grid.without(patch)
        if (regrown := grid.patch(shape, *patch.start)) and regrown.longest_chain <= limit:
            heapq.heappush(queue, entry(regrown))
    return packed
