"""A scenario as entities: what the observation shows of each, and which of them each action names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..layout import Entity, Layout, Sign
from . import codes
from .action_layout import rule_namer
from .observations import Observations, Place
from .scenario import Scenario

_PARTS = {codes.HARDWARE: "hardware", codes.OS: "OS", codes.FILES_SEEN: "files", codes.SERVICE: "service"}
_LOAD_LEVELS = 5  # loads read as LINK_TRAFFIC_LEVELS gives them by default, so that weights carry from one to the other
_OPERATION_NAMES = {code: name.lower().replace("_", " ") for name, code in codes.NODE_OPERATIONS.items()}

Key = tuple[str, int] | tuple[str, int, int]  # a kind, and which one of it


def with_entities(
    layout: Layout, scenario: Scenario, observations: Observations, nodes: np.ndarray, actions: NDArray[np.int32]
) -> Layout:
    """`layout` with entities, operations and roles.

    Args:
        layout: The names.
        scenario: The network.
        observations: What Blue observes.
        nodes: One `codes.NODE` per node.
        actions: PrimAITE's action table, shape (actions, 7).
    """
    entities = _Network(scenario, observations, nodes).entities()
    positions = {key: position for position, key in enumerate(entities)}
    roles = _roles(positions, scenario, nodes, actions.astype(np.int64), observations.blue_rules)
    return replace(layout, entities=list(entities.values()), operations=_operations(actions), roles=roles)


class _Network:
    """Gathers signs. An entity also shows what it touches, since an action sees little beyond the entities it names."""

    def __init__(self, scenario: Scenario, observations: Observations, nodes: np.ndarray) -> None:
        self.scenario, self.rules = scenario, observations.blue_rules.tolist()
        find = scenario.service_index.find
        hosted = [[find(service.name, node.where) for service in node.hosted] for node in scenario.nodes]
        self.hosted = [[service for service in own if service < len(scenario.services)] for own in hosted]
        self.signs: dict[Key, list[Sign]] = defaultdict(list)
        self.parts: dict[tuple[int, int], list[Sign]] = defaultdict(list)
        self.shown = {end: nodes[f"shown_as_{end}"].tolist() for end in ("source", "destination")}
        for subject, entry, places in observations.places():
            if subject:
                getattr(self, f"_read_{subject[0]}")(*subject[1:], entry, places)

    def entities(self) -> dict[Key, Entity]:
        scenario, entities = self.scenario, {}
        for number, (node, name) in enumerate(zip(scenario.nodes, scenario.node_names, strict=True)):
            traits = [node.node_type.lower(), *([] if node.managed else ["not managed"])]
            own = [sign for part in _PARTS if part != codes.SERVICE for sign in self.parts[number, part]]
            signs = own + self._services(number, self.hosted[number]) + self.signs["node", number]
            entities["node", number] = Entity("node", name, signs, traits)
            for service in self.hosted[number]:
                label = f"{name} {scenario.services[service]}"
                entities["service", number, service] = Entity(
                    "service", label, self._services(number, [service]), traits
                )
        link_names, taken = {}, set()
        for number, link in enumerate(scenario.links):
            name = link.name or f"{link.source}-{link.destination}"
            link_names[number] = f"{name} ({number + 1})" if name in taken else name
            taken.add(name)
        names = {"link": link_names.get, "slot": "slot {}".format}
        for key, signs in self.signs.items():
            if key[0] in names:
                entities[key] = Entity(key[0], names[key[0]](key[1]), signs)
        if len(scenario.ports) > 1:
            entities |= {("port", number): Entity("port", port) for number, port in enumerate(scenario.ports)}
        name_rule = rule_namer(scenario.node_names, scenario.services, scenario.ports)
        for number, (permission, *fields) in enumerate(self.rules):
            signs = self.signs["rule", number] + self._carried(*fields[:3])
            entities["rule", number] = Entity("rule", name_rule(permission == codes.ALLOW, *fields), signs)
        return entities

    def _services(self, node: int, services: Iterable[int]) -> list[Sign]:
        return [sign for service in services for sign in self.parts[node, codes.SERVICE + service]]

    def _carried(self, source: int, destination: int, protocol: int) -> list[Sign]:
        """The state, at each end of a rule, of the services whose traffic it decides."""
        ends = {role: end - 1 for role, end in (("source", source), ("destination", destination)) if end != codes.ANY}
        services = set(range(len(self.scenario.services)) if protocol == codes.ANY else [protocol - 1])
        services.intersection_update(*(self.hosted[node] for node in ends.values() if self.hosted[node]))
        return [
            sign._replace(feature=f"{role} {sign.feature}")
            for role, node in ends.items()
            for sign in self._services(node, sorted(services))
        ]

    def _read_part(self, node: int, part: int, entry: int, places: Sequence[Place]) -> None:
        states = codes.STATE_NAMES[min(part, codes.SERVICE)]
        places = places or [(entry, code) for code in range(len(states))]
        name = _PARTS[min(part, codes.SERVICE)]
        self.parts[node, part] += [_sign(f"{name} = {states[code]}", places[code]) for code in range(2, len(states))]

    def _read_level(self, link: int, entry: int, places: Sequence[Place]) -> None:
        self._add_traffic(link, [_sign(_traffic(level, len(places)), places[level]) for level in range(1, len(places))])

    def _read_load(self, link: int, entry: int, places: Sequence[Place]) -> None:
        starts = np.ceil(np.linspace(0, self.scenario.links[link].bandwidth, _LOAD_LEVELS - 1)).clip(min=1).tolist()
        spans = enumerate(pairwise([*starts, 1e30]), 1)
        self._add_traffic(link, [Sign(_traffic(n, _LOAD_LEVELS), entry, low, stop - 1) for n, (low, stop) in spans])

    def _add_traffic(self, number: int, signs: list[Sign]) -> None:
        link = self.scenario.links[number]
        self.signs["link", number] += signs
        for end in (link.source, link.destination):
            self.signs["node", self.scenario.node_index.find(end, link.where)] += signs

    def _read_slot(self, slot: int, column: str, entry: int, places: Sequence[Place]) -> None:
        if column == "permission":
            self.signs["slot", slot] += [_sign("DENY", places[codes.DENY]), _sign("ALLOW", places[codes.ALLOW])]
        for node, code in enumerate(self.shown.get(column, ())):
            if code < len(places):
                self.signs["node", node].append(_sign(f"{column} of a rule", places[code]))

    def _read_rule(self, rule: int, entry: int, places: Sequence[Place]) -> None:
        self.signs["rule", rule].append(_sign("in force", places[1]))


def _sign(feature: str, place: Place) -> Sign:
    return Sign(feature, place[0], place[1], place[1])


def _traffic(level: int, n_levels: int) -> str:
    return f"traffic level {level} of {n_levels - 1}"


def _operations(actions: NDArray[np.int32]) -> list[str]:
    def name(row: list[int]) -> str:
        if row[4] < 0:
            return _OPERATION_NAMES[row[1], row[2]]
        words = ["add" if row[0] == codes.ADD_RULE else "remove", "ALLOW" if row[1] else "DENY"]
        return " ".join(words + ["from ANY"] * (row[2] == codes.ANY) + ["to ANY"] * (row[3] == codes.ANY))

    return ["do nothing", *map(name, actions[1:].tolist())]


def _roles(
    positions: dict[Key, int], scenario: Scenario, nodes: np.ndarray, actions: np.ndarray, rules: np.ndarray
) -> dict[str, NDArray[np.int64]]:
    def table(kind: str, *shape: int) -> np.ndarray:
        """Positions by number. One more row and column hold -1, which index -1 finds."""
        found = np.full([size + 1 for size in shape], -1, np.int64)
        for key, position in positions.items():
            if key[0] == kind:
                found[key[1:]] = position
        return found

    node_at, service_at = table("node", len(nodes)), table("service", len(nodes), len(scenario.services))
    acts = np.arange(len(actions)) > 0
    on_node, on_rule = acts & (actions[:, 4] < 0), acts & (actions[:, 4] >= 0)
    target = np.append(nodes["acted_on"], -1)[np.where(on_node, actions[:, 0] - 1, -1)]
    service = np.where(on_node & (actions[:, 1] == codes.ON_SERVICE), actions[:, 3], -1)
    source, destination, protocol, port = np.where(on_rule[:, None], actions[:, 2:6] - 1, -1).T
    slot = np.where(on_rule & (actions[:, 0] == codes.ADD_RULE), actions[:, 6], -1)

    rule = np.full(len(actions), -1, np.int64)
    if len(rules):
        numbers = {tuple(fields): positions["rule", number] for number, fields in enumerate(rules.tolist())}
        addresses = np.append(nodes["address"], codes.ANY)
        held = np.column_stack([actions[:, 1] + 1, addresses[source], addresses[destination], protocol + 1, port + 1])
        rule[on_rule] = [numbers.get(tuple(fields), -1) for fields in held[on_rule].tolist()]
    roles = {
        "target": node_at[target],
        "service": service_at[target, service],
        "source": node_at[source],
        "destination": node_at[destination],
        "source service": service_at[source, protocol],
        "destination service": service_at[destination, protocol],
        "port": table("port", len(scenario.ports))[port],
        "slot": table("slot", scenario.settings.max_number_acl_rules)[slot],
        "rule": rule,
    }
    return {role: named for role, named in roles.items() if (named >= 0).any()}
