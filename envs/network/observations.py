"""What Blue observes: the space, the name of each entry, and the plan that `kernels.observing` follows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ...common.errors import InputError
from . import codes
from .action_layout import rule_namer
from .scenario import Scenario
from .settings import Component, ComponentOptions

MAX_OBSERVATIONS = 500_000

_PRIMAITE_HIGH = 10**9

# An entry's name; the names of its values, or none for a plain number; and what it is about, such as
# ("part", node, part), ("load", link), ("level", link), ("slot", slot, column) or ("rule", rule).
Subject = tuple[Any, ...]
Entry = tuple[str, Sequence[str], Subject]
# The entry of the flat observation that shows a value, and what that entry then holds.
Place = tuple[int, int]


class Observations:
    """One component keeps its own space. Several are joined into a flat Box, with each category one-hot.

    Attributes:
        space: As PrimAITE 2.0.0 has it.
        plan: One `COMPONENT` per component.
        blue_rules: Shape (rules, 5). The rules that RULES_IN_FORCE reports on.
    """

    def __init__(self, scenario: Scenario, nodes: np.ndarray, links: np.ndarray, actions: NDArray[np.int32]) -> None:
        self._scenario = scenario
        configured = scenario.settings.observation_space
        components = configured.components if configured else (Component(name="NODE_LINK_TABLE"),)
        self._one_hot = len(components) > 1
        watches_rules = scenario.settings.observes("RULES_IN_FORCE")
        self.blue_rules = _addable_rules(actions if watches_rules else actions[:0], nodes)

        high = _PRIMAITE_HIGH
        if not scenario.compat:
            high = int(
                max(scenario.settings.observation_space_high_value, *links["bandwidth"], *links["id"], *nodes["id"])
            )
        self.plan = np.zeros(len(components), codes.COMPONENT)
        self._describers: list[Callable[[], Iterator[Entry]]] = []
        highs: list[int] = []
        for index, component in enumerate(components):
            options = self._checked_options(component)
            self.plan[index] = (
                codes.COMPONENTS[component.name],
                self._one_hot,
                options.quantisation_levels,
                options.combine_service_traffic,
            )
            self._describers.append(partial(self._entries, component.name, options))
            for _, values, _ in self._describers[-1]():
                highs += [high] if not values else [1] * len(values) if self._one_hot else [len(values) - 1]
                if len(highs) > MAX_OBSERVATIONS:
                    raise InputError(
                        f"{scenario.source}: the observation passes the limit of {MAX_OBSERVATIONS:,} entries."
                    )
            if component.name == "ACCESS_CONTROL_LIST":
                self._check_shown_ids(nodes)
        if not highs:
            raise InputError(f"{scenario.source}: {components[0].name} finds nothing to observe in this network.")

        if self._one_hot:
            self.space = spaces.Box(0, np.array(highs), dtype=np.int64)
        elif components[0].name == "NODE_LINK_TABLE":
            self.space = spaces.Box(0, high, (len(nodes) + len(links), len(scenario.services) + 4), np.int64)
        else:
            self.space = spaces.MultiDiscrete(np.array(highs) + 1)

    def names(self) -> list[str]:
        """One name per entry of the flat observation."""
        return [
            name
            for describe in self._describers
            for entry, values, _ in describe()
            for name in ([f"{entry} = {value}" for value in values] if values and self._one_hot else [entry])
        ]

    def places(self) -> Iterator[tuple[Subject, int, list[Place]]]:
        """What each entry is about, where it starts, and where each of its values shows."""
        at = 0
        for describe in self._describers:
            for _, values, subject in describe():
                numbers = range(len(values))
                yield subject, at, [(at + code, 1) if self._one_hot else (at, code) for code in numbers]
                at += len(values) if values and self._one_hot else 1

    def _checked_options(self, component: Component) -> ComponentOptions:
        options = component.options or ComponentOptions()
        where = f"{self._scenario.source}: observation component {component.name}"
        if options.model_fields_set and component.name != "LINK_TRAFFIC_LEVELS":
            raise InputError(f"{where} takes no options.")
        if options.quantisation_levels >= 3:
            return options
        if not self._scenario.compat:
            raise InputError(f"{where}: quantisation_levels must be 3 or more.")
        return ComponentOptions(combine_service_traffic=options.combine_service_traffic)  # as PrimAITE does

    def _check_shown_ids(self, nodes: np.ndarray) -> None:
        """PrimAITE shows a rule's ends by node id. A large id spills into later entries, and at last off the end."""
        scenario = self._scenario
        room = len(nodes) + 2
        if self._one_hot:
            rest_of_rule = len(scenario.services) + len(scenario.ports) + 4 + scenario.settings.max_number_acl_rules
            room += rest_of_rule + (3 + 2 * room + rest_of_rule)  # the implicit rule follows the last that Blue edits
        addressed = nodes[nodes["address"] > 0]
        if addressed["shown_as_source"].max(initial=0) >= room:
            raise InputError(
                f"{scenario.source}: PrimAITE cannot show node_id {addressed['id'].max()} in ACCESS_CONTROL_LIST. "
                "Number the nodes from 1, or leave compat out."
            )

    def _entries(self, component: str, options: ComponentOptions) -> Iterator[Entry]:
        scenario = self._scenario
        services = scenario.services
        links = [link.name or f"{link.source}-{link.destination}" for link in scenario.links]
        parts = [("hardware", codes.HARDWARE), ("OS", codes.OS), ("files", codes.FILES_SEEN)]
        parts += [(service, part) for part, service in enumerate(services, codes.SERVICE)]
        if component == "NODE_LINK_TABLE":
            for number, node in enumerate(scenario.node_names):
                yield f"{node} id", (), ()
                yield from ((f"{node} {name}", (), ("part", number, part)) for name, part in parts)
            for number, link in enumerate(links):
                yield from ((f"{link} {column}", (), ()) for column in ["id", *(f"unused {n}" for n in "123")])
                yield from ((f"{link} {service} load", (), ("load", number)) for service in services)
        elif component == "NODE_STATUSES":
            for (number, node), (name, part) in product(enumerate(scenario.node_names), parts):
                states = codes.STATE_NAMES[min(part, codes.SERVICE)]
                unused = () if part == codes.FILES_SEEN else ("unused",)  # PrimAITE keeps one value too many
                yield f"{node} {name}", (*states, *unused), ("part", number, part)
        elif component == "LINK_TRAFFIC_LEVELS":
            levels = [str(level) for level in range(options.quantisation_levels)]
            columns = ["total"] if options.combine_service_traffic else services
            for (number, link), service in product(enumerate(links), columns):
                yield f"{link} {service} level", levels, ("level", number)
        elif component == "ACCESS_CONTROL_LIST":
            slots = [str(slot) for slot in range(scenario.settings.max_number_acl_rules)]
            by_id = dict(zip(scenario.node_ids, scenario.node_names, strict=True))
            ends = (
                [by_id.get(str(n), f"id {n}") for n in range(1, len(by_id) + 1)] if scenario.compat else by_id.values()
            )
            columns = {"source": ends, "destination": ends, "protocol": services, "port": scenario.ports}
            columns = {name: ["NONE", "ANY", *values] for name, values in columns.items()}
            columns = {"permission": ["NONE", "DENY", "ALLOW"], **columns, "position": slots}
            for slot, (name, values) in product(slots, columns.items()):
                yield f"rule {slot} {name}", values, ("slot", int(slot), name)
        else:
            name = rule_namer(scenario.node_names, services, scenario.ports)
            for number, (permission, *fields) in enumerate(self.blue_rules.tolist()):
                yield name(permission == codes.ALLOW, *fields), ("absent", "in force"), ("rule", number)


def _addable_rules(actions: NDArray[np.int32], nodes: np.ndarray) -> NDArray[np.int32]:
    """The distinct rules that Blue can add, as a firewall holds them."""
    rules = np.unique(actions[(actions[:, 4] >= 0) & (actions[:, 0] == codes.ADD_RULE), 1:6], axis=0)
    addresses = np.concatenate([[codes.ANY], np.where(nodes["address"] > 0, nodes["address"], -1)])
    rules[:, 0] += 1
    rules[:, 1:3] = addresses[rules[:, 1:3]]
    return rules[(rules >= 0).all(axis=1)]
