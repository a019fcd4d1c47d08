"""The fixed route that traffic takes between two nodes."""

from itertools import pairwise

import networkx as nx
import numpy as np

from ...common.errors import InputError
from .codes import HOP
from .scenario import Scenario


class Routes:
    """Shortest routes, found on demand and kept end to end in one array.

    PrimAITE asks networkx too, so routes of equal length are chosen alike. Nothing is rerouted around a dead node.

    Attributes:
        islands: For each node, a number that it shares with the nodes it can reach.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._names = scenario.node_names
        find = scenario.node_index.find
        self._graph = nx.empty_graph(len(scenario.nodes))
        for cable, link in scenario.cables:
            ends = find(cable.source, cable.where), find(cable.destination, cable.where)
            if not self._graph.has_edge(*ends):  # of parallel links, only the first carries traffic
                self._graph.add_edge(*ends, link=link)
        self.islands = {node: n for n, island in enumerate(nx.connected_components(self._graph)) for node in island}
        self._spans: dict[tuple[int, int], tuple[int, int]] = {}
        self._hops = np.zeros(0, HOP)
        self._new_hops: list[tuple[int, int]] = []

    def require(self, source: int, destination: int, where: str) -> None:
        if self.islands[source] != self.islands[destination]:
            raise InputError(f"{where}: no route leads from {self._names[source]!r} to {self._names[destination]!r}.")

    def span(self, source: int, destination: int) -> tuple[int, int]:
        """Where in `hops()` the route starts and ends."""
        if (source, destination) not in self._spans:
            first = len(self._hops) + len(self._new_hops)
            path = nx.bidirectional_shortest_path(self._graph, source, destination)
            self._new_hops += [(self._graph.edges[node, onward]["link"], onward) for node, onward in pairwise(path)]
            self._spans[source, destination] = first, first + len(path) - 1
        return self._spans[source, destination]

    def hops(self) -> np.ndarray:
        """Every hop of every route so far: the link that it crosses and the node that it reaches."""
        if self._new_hops:
            self._hops = np.concatenate([self._hops, np.array(self._new_hops, HOP)])
            self._new_hops = []
        return self._hops
