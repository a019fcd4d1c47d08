"""PrimAITE 4's description of its simulation, made only where it is read.

Observations and rewards read a few values from a description of everything, which takes a third of a step to make.
Each part here still describes itself, and doing so changes nothing in it.
"""

from __future__ import annotations

from typing import Any, Callable  # noqa: UP035


class StateOnDemand:
    """Call it in place of `get_sim_state`. What it gives holds until the simulation moves on."""

    def __init__(self, network: Any) -> None:
        self._nodes = {node.config.hostname: node for node in network.nodes.values()}
        self._links = {f"{_end(link.endpoint_a)}<->{_end(link.endpoint_b)}": link for link in network.links.values()}

    def __call__(self) -> dict[str, Any]:
        return {"network": {"nodes": _Described(self._nodes, _Node), "links": _Described(self._links)}}


class _Described(dict):
    """By name, the descriptions of some parts."""

    def __init__(
        self, parts: dict[Any, Any], describe: Callable[[Any], Any] = lambda part: part.describe_state()
    ) -> None:
        self._parts, self._describe = parts, describe

    def __contains__(self, name: object) -> bool:
        return name in self._parts

    def __missing__(self, name: Any) -> Any:
        return self.setdefault(name, self._describe(self._parts[name]))


_NODE_PARTS: dict[str, Callable[[Any], Any]] = {
    "operating_state": lambda node: node.operating_state.value,
    "NICs": lambda node: _Described(node.network_interface),
    "services": lambda node: _Described({service.name: service for service in node.services.values()}),
    "applications": lambda node: _Described({program.name: program for program in node.applications.values()}),
    "file_system": lambda node: node.file_system.describe_state(),
    "acl": lambda node: node.acl.describe_state(),
}


class _Node(dict):
    """A node's description. For a key that is seldom read, the node describes all of itself."""

    def __init__(self, node: Any) -> None:
        self._node = node

    def __contains__(self, key: object) -> bool:
        if key in _NODE_PARTS:
            return key != "acl" or hasattr(self._node, "acl")
        return super().__contains__(key) or key in self._whole()

    def __missing__(self, key: str) -> Any:
        return self.setdefault(key, _NODE_PARTS[key](self._node)) if key in _NODE_PARTS else self._whole()[key]

    def _whole(self) -> dict[str, Any]:
        whole = self._node.describe_state()
        self.update(whole)
        return whole


def _end(interface: Any) -> str:
    return f"{interface._connected_node.config.hostname}:eth-{interface.port_num}"
