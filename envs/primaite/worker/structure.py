"""Says what in the simulation each observation entry and action of PrimAITE 3 and 4 is about."""

from __future__ import annotations

from collections import Counter
from typing import Any, Iterator, Sequence, Tuple  # noqa: UP035

Keys = Tuple[Any, ...]  # noqa: UP006

_NUMBERED_NODES = {"hosts": "HOST", "routers": "ROUTER", "firewalls": "FIREWALL"}
_NUMBERED_PARTS = {
    "services": ("SERVICES",),
    "applications": ("APPLICATIONS",),
    "folders": ("FOLDERS",),
    "files": ("FILES",),
    "nics": ("NICS",),
    "ports": ("PORTS",),
    "links": (),
}
_ID_TABLES = {"_ip_id": "ip_to_id", "_wildcard_id": "wildcard_to_id", "_port_id": "port_to_id"}
_ID_TABLES["protocol_id"] = "protocol_to_id"


def describe_entries(observation: Any, entries: Sequence[tuple[Keys, int]]) -> list[list[Any]]:
    """For each entry of the flat observation: its name, `where` in the simulation, the keys below that, and its value.

    Args:
        observation: The root of an agent's observation objects.
        entries: The keys and value that each entry stands for.
    """
    owners = {keys: (words, owner) for keys, words, owner in _walk(observation, (), ())}
    described, seen = [], Counter()
    for keys, number in entries:
        depth = max(depth for depth in range(len(keys) + 1) if keys[:depth] in owners)
        words, owner = owners[keys[:depth]]
        value = _meaning(owner, keys[-1], number) if keys else number
        name = f"{'/'.join(map(str, words + keys[depth:]))}={value}"
        seen[name] += 1
        name = name if seen[name] == 1 else f"{name} ({seen[name]})"
        described.append([name, list(getattr(owner, "where", None) or ()), list(map(str, keys[depth:])), value])
    return described


def describe_actions(manager: Any) -> list[list[Any]]:
    """For each action: its kind, its options, and the request that it makes of the simulation."""
    described = []
    for number in range(len(manager.action_map)):
        kind, options = manager.action_map[number]
        arguments = {str(key): str(value) for key, value in options.items()}
        if "node_id" in options:  # 3.x numbers the nodes
            arguments["node_id"] = dict(enumerate(manager.node_names)).get(options["node_id"], arguments["node_id"])
        try:
            request = [str(word) for word in manager.form_request(kind, options)]
        except Exception:  # PrimAITE runs a scenario with a faulty action until that action is picked
            request = [kind, *arguments.values()]
        described.append([kind, arguments, request])
    return described


def describe_nodes(game: Any) -> dict[str, dict[str, Any]]:
    """Each node's type, services, and addresses by interface."""
    states = game.get_sim_state()["network"]["nodes"]
    return {
        name: {
            "type": type(game.simulation.network.get_node_by_hostname(name)).__name__,
            "services": list(state["services"]),
            "addresses": {str(number): nic.get("ip_address") for number, nic in state["NICs"].items()},
        }
        for name, state in states.items()
    }


def _walk(observation: Any, keys: Keys, words: Keys) -> Iterator[tuple[Keys, Keys, Any]]:
    """Every observation object, with its keys in PrimAITE's space and the words that replace them in names."""
    yield keys, words, observation
    for label, inner in getattr(observation, "components", {}).items():
        yield from _walk(inner, (*keys, label), (*words, label))
    for attribute, prefix in _NUMBERED_NODES.items():
        for number, inner in enumerate(getattr(observation, attribute, ())):
            yield from _walk(inner, (*keys, f"{prefix}{number}"), (*words, inner.where[-1]))
    for attribute, group in _NUMBERED_PARTS.items():
        for number, inner in enumerate(getattr(observation, attribute, ()), 1):
            word = inner.where[-1] if inner.where else f"unused {number}"
            yield from _walk(inner, (*keys, *group, number), (*words, *group, word))
    for attribute, inner in vars(observation).items():
        if attribute.endswith("acl"):  # a firewall's internal_inbound_acl is at ACL/INTERNAL/INBOUND
            group = ("ACL", *attribute.upper().split("_")[:-1])
            yield from _walk(inner, keys + group, words + group)


def _meaning(owner: Any, key: Any, number: int) -> int | str:
    """A rule shows an address, port or protocol by its place in a list, which differs from agent to agent."""
    for ending, table in _ID_TABLES.items():
        if str(key).endswith(ending):
            return next((str(value) for value, code in getattr(owner, table).items() if code == number), number)
    return number
