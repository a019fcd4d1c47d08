"""An embedding as index arrays, so that programming and reading need no Python loops."""

from functools import lru_cache
from itertools import chain

import numpy as np
from scipy.sparse import csgraph, csr_array

from .bicliques import Chains, Shape
from .lattice import Ints
from .solver import Solver


class Wiring:
    """Disjoint copies of a complete bipartite graph on a solver. Making one verifies the embedding.

    Qubits are numbered chain by chain and copy by copy. Each chain is a tree, listed parents first.

    Attributes:
        labels: The solver's name for each qubit, shape (n_qubits,).
        owners: Each qubit's chain, counted through all copies.
        parents: Each qubit's parent in its chain, or -1 for the first.
        edge_copies: The copy that each edge belongs to.
        lengths: Shape (n_copies, n_units).
        starts: Each chain's first qubit, then `n_qubits`.
        members: Which qubits each chain has, sparse, shape (n_chains, n_qubits).
        edges: Pairs of qubits: `n_links` links between a left chain and a right one, then each (child, parent).
        link_weights: The flat index in the coupling matrix of the weight that each link carries.
        link_shares: The part of that weight that it carries.
        groups: For each end of each edge, the group of couplers whose sum the solver limits.

    Raises:
        ValueError: `copies` is not an embedding of `shape` on this solver.
    """

    def __init__(self, solver: Solver, shape: Shape, copies: list[Chains]) -> None:
        self.solver, self.shape, self.copies = solver, shape, copies
        self.n_copies, self.n_units = len(copies), sum(shape)
        self.lengths = np.array([list(map(len, chains)) for chains in copies], int).reshape(-1, self.n_units)
        labels = np.array(list(chain.from_iterable(chain.from_iterable(copies))), int)
        self.n_qubits = len(labels)
        if len(self.lengths) != self.n_copies or self.lengths.min() < 1:
            raise ValueError("a unit has no chain")
        if len(np.unique(labels)) < self.n_qubits or not np.isin(labels, solver.qubits).all():
            raise ValueError("a qubit is missing or is used twice")
        self.starts = np.append(0, self.lengths.cumsum())
        self.owners = np.repeat(np.arange(self.lengths.size), self.lengths.ravel())
        self.members = csr_array((np.ones(self.n_qubits, np.int16), np.arange(self.n_qubits), self.starts))

        index = np.full(solver.topology.n_sites, -1)
        index[labels] = np.arange(self.n_qubits)
        pairs = index[solver.edges]
        pairs = np.sort(pairs[(pairs[:, 0] >= 0) & (pairs[:, 1] >= 0)], axis=1)
        order, parents = self._trees(pairs[self.owners[pairs[:, 0]] == self.owners[pairs[:, 1]]])
        renumbered = np.append(np.argsort(order), -1)
        self.labels, self.parents = labels[order], renumbered[parents[order]]

        links, self.link_weights, self.link_shares = self._links(renumbered[pairs])
        self.n_links = len(links)
        children = np.flatnonzero(self.parents >= 0)
        self.edges = np.concatenate([links, np.column_stack([children, self.parents[children]])])
        self.edge_copies = self.owners[self.edges[:, 0]] // self.n_units
        self.groups = 2 * self.edges
        if solver.per_group_coupling_range:
            self.groups += solver.topology.in_far_half(self.labels[self.edges], self.labels[self.edges[:, ::-1]])
        self._first = lru_cache(maxsize=64)(lambda n_copies: Wiring(solver, shape, copies[:n_copies]))

    def first(self, n_copies: int) -> "Wiring":
        """The wiring of the first copies alone. Unused qubits are left out, which shortens readout."""
        return self if n_copies == self.n_copies else self._first(n_copies)

    def _trees(self, pairs: Ints) -> tuple[Ints, Ints]:
        """The qubits in order, and their parents, from one search that starts at an extra node above all chains."""
        root = self.n_qubits
        ends = np.concatenate([pairs, np.column_stack([np.full(self.lengths.size, root), self.starts[:-1]])])
        graph = csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(root + 1, root + 1))
        visited, parents = csgraph.breadth_first_order(graph, root, directed=False)
        if len(visited) <= root:
            raise ValueError("a chain is not connected")
        return visited[1:][np.argsort(self.owners[visited[1:]], kind="stable")], parents

    def _links(self, pairs: Ints) -> tuple[Ints, Ints, np.ndarray]:
        n_left, n_right = self.shape
        (copy, other_copy), (left, right) = np.divmod(self.owners[pairs].T, self.n_units)
        across = (copy == other_copy) & (left < n_left) & (right >= n_left)
        weights = (left * n_right + right - n_left)[across]
        in_copy = copy[across] * n_left * n_right + weights
        counts = np.bincount(in_copy, minlength=self.n_copies * n_left * n_right)
        if not counts.all():
            raise ValueError("two units are not coupled")
        return pairs[across], weights, 1 / counts[in_copy]
