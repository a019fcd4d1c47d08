"""The entities of a PrimAITE 3 or 4 scenario, what the observation shows of each, and which of them each action names.

Features come from PrimAITE's own types and states, never from the names in a scenario. Counts and traffic are read
coarsely, so that entities of a kind are in few distinct states.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..layout import Entity, Sign
from .things import Thing, observed_thing, read_request, software_type

HEAVY_LOAD = 6  # of PrimAITE's levels from 0 to 10: more than half of the bandwidth

_SOFTWARE_HEALTH = {1: "good", 2: "fixing", 3: "compromised", 4: "overwhelmed"}
_FILE_HEALTH = {1: "good", 2: "compromised", 3: "corrupt", 4: "restoring", 5: "repairing"}
_STATES: dict[tuple[str, str], dict[int, str]] = {
    ("host", "operating_status"): {2: "off", 3: "booting", 4: "shutting down"},
    ("service", "operating_status"): dict(
        enumerate(["running", "stopped", "paused", "disabled", "installing", "restarting"], 1)
    ),
    ("service", "health_status"): _SOFTWARE_HEALTH,
    ("application", "operating_status"): {1: "running", 2: "closed", 3: "installing"},
    ("application", "health_status"): _SOFTWARE_HEALTH,
    ("folder", "health_status"): _FILE_HEALTH,
    ("file", "health_status"): _FILE_HEALTH,
    ("interface", "nic_status"): {2: "disabled"},
    ("interface", "operating_status"): {2: "disabled"},
    ("rule", "permission"): {0: "empty", 1: "permits", 2: "denies"},
    ("rule", "source_ip_id"): {1: "any source"},
    ("rule", "dest_ip_id"): {1: "any destination"},
}
_COUNTS = {  # on when above 0
    "num_file_creations": "files created",
    "num_file_deletions": "files deleted",
    "local_login": "local login",
    "remote_sessions": "remote sessions",
    "num_executions": "executed",
    "num_access": "accessed",
}
_RULE_ENDS = {"source_ip_id": "source of a rule", "dest_ip_id": "destination of a rule"}
_EVERYDAY = ("good", "executed", "accessed")  # a host does not show these of its parts


class Entry(NamedTuple):
    """One entry of the flat observation: it is 1 while the observation at `where`, under `keys`, is `value`."""

    name: str
    where: Sequence[Any]
    keys: Sequence[str]
    value: int | str


def find_entities(
    entries: Sequence[Entry], requests: Sequence[Sequence[Any]], nodes: Mapping[str, Mapping[str, Any]]
) -> tuple[list[Entity], list[str], dict[str, NDArray[np.int64]]]:
    """The `entities`, `operations` and `roles` of a `Layout`.

    Args:
        entries: The flat observation.
        requests: What each action asks of the simulation.
        nodes: By name, each node's `type`, `services`, and `addresses` by interface.
    """
    owners = {address: name for name, node in nodes.items() for address in node["addresses"].values()}

    def host_at(address: str) -> Thing:
        return Thing.at("host", owners.get(address, address))

    signs: dict[Thing, list[Sign]] = defaultdict(list)
    for number, entry in enumerate(entries):
        thing = observed_thing(entry.where, entry.keys)
        if thing is None or _is_absent_interface(thing, nodes):
            continue
        if isinstance(entry.value, str):
            if entry.keys[-1] in _RULE_ENDS and entry.value in owners:
                signs[host_at(entry.value)].append(Sign(_RULE_ENDS[entry.keys[-1]], number))
        elif feature := _feature(thing.kind, entry.keys, entry.value):
            signs[thing].append(Sign(feature, number))
            if pooled := _feature_of_host(thing, entry.keys, feature):
                signs[thing.host].append(Sign(pooled, number))

    read = [read_request(request) for request in requests]
    named = [_name_part(request.thing) | {role: host_at(end) for role, end in request.addresses} for request in read]
    things = dict.fromkeys([*signs, *(thing for by_role in named for thing in by_role.values())])
    positions = {thing: position for position, thing in enumerate(things)}
    roles = {
        role: np.array([positions[by_role[role]] if role in by_role else -1 for by_role in named], np.int64)
        for role in dict.fromkeys(role for by_role in named for role in by_role)
    }
    entities = [
        Entity(thing.kind, thing.name, signs[thing], _traits(thing, nodes) + ([] if signs[thing] else ["unobserved"]))
        for thing in things
    ]
    return entities, [request.operation for request in read], roles


def _feature(kind: str, keys: Sequence[str], value: int) -> str | None:
    if (kind, keys[-1]) in _STATES:
        return _STATES[kind, keys[-1]].get(value)
    if value == 0:
        return None
    match keys:
        case ["NMNE", direction]:
            return f"{direction} malicious events"
        case ["TRAFFIC", *_] | ["PROTOCOLS", *_] if value >= HEAVY_LOAD:
            return "heavy traffic"
        case ["TRAFFIC", *channel, _]:
            return f"{' '.join(channel)} traffic"
    return _COUNTS.get(keys[-1])


def _feature_of_host(part: Thing, keys: Sequence[str], feature: str) -> str | None:
    """What a host shows while one of its parts has `feature`."""
    light_traffic = keys[0] == "TRAFFIC" and feature != "heavy traffic"
    if part.kind in ("host", "link", "rule") or feature in _EVERYDAY or light_traffic:
        return None
    if part.kind in ("service", "application") and keys[-1] == "operating_status":
        return f"{software_type(part.path[1])}: {feature}"  # that something runs says little until it says what
    return f"{part.kind}: {feature}"


def _name_part(thing: Thing | None) -> dict[str, Thing]:
    if thing is None:
        return {}
    if thing.kind == "host":
        return {"target": thing}
    return {"rule" if thing.kind == "rule" else "target": thing, "host": thing.host}


def _traits(thing: Thing, nodes: Mapping[str, Mapping[str, Any]]) -> list[str]:
    if thing.kind in ("service", "application"):
        return [software_type(thing.path[1])]
    if thing.kind == "rule" and thing.path[1] != "acl":
        return [thing.path[1]]  # which of a firewall's six tables
    if thing.kind != "host" or thing.name not in nodes:
        return []
    # Applications are left out: which hosts have Red's tools installed is not for Blue to know.
    node = nodes[thing.name]
    served = [name for name in map(software_type, node["services"]) if name.endswith(("server", "service"))]
    return [node["type"].lower(), *(f"has {name}" for name in sorted(served))]


def _is_absent_interface(thing: Thing, nodes: Mapping[str, Mapping[str, Any]]) -> bool:
    """PrimAITE pads every host to the same number of interfaces."""
    return thing.kind == "interface" and thing.path[1] not in nodes.get(thing.path[0], {}).get("addresses", ())
