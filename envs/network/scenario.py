"""Reads a lay-down file and its settings, and looks up what their items refer to."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ...common.errors import InputError, suggest
from ...common.settings import fold
from ...common.yaml_files import read_yaml
from . import items
from .built_in import COMPAT, MAX_NODES, built_in_items, built_in_name, own_compat
from .training import TrainingConfig

MAX_SERVICES = 64
MAX_PORTS = 256
MAX_ITEMS = 10_000

# What PrimAITE's packaged training file observes. The rest of that file repeats the defaults.
_PACKAGED_COMPONENTS = ("NODE_LINK_TABLE", "NODE_STATUSES", "LINK_TRAFFIC_LEVELS", "ACCESS_CONTROL_LIST")

ItemT = TypeVar("ItemT", bound=items.Item)


class Index:
    """Finds the position of a name that was typed in any letter case."""

    def __init__(self, what: str, names: Iterable[tuple[str, int]]) -> None:
        self._what = what
        self._names = dict(names)
        self._folded = {name.casefold(): position for name, position in self._names.items()}

    def get(self, name: str) -> int | None:
        return self._names.get(name, self._folded.get(name.strip().casefold()))

    def find(self, name: str, where: str) -> int:
        if (position := self.get(name)) is None:
            raise InputError(f"{where}: unknown {self._what} {name!r:.60}. {suggest(name, self._names)}")
        return position

    def code(self, name: str, where: str) -> int:
        """The name as a firewall rule holds it: 0 for ANY, else its position counted from 1."""
        return 0 if fold(name) == "any" else self.find(name, where) + 1


class Scenario:
    """A network, its schedule and its settings.

    Attributes:
        source: The file or built-in name, for messages.
        compat: Whether PrimAITE 2.0.0's faults are reproduced.
        node_index: Finds a node by its id or, where that is unambiguous, its name.
        address_index: Finds, by address or node name, the first node that has the address.
    """

    def __init__(self, source: str, entries: Sequence[items.Item], settings: TrainingConfig, compat: bool) -> None:
        self.source, self._entries, self.settings, self.compat = source, entries, settings, compat
        self.nodes, self.links = self.all(items.Node), self.all(items.Link)
        self.services = [service.name for item in self.all(items.Services) for service in item.service_list]
        self.ports = [port.port for item in self.all(items.Ports) for port in item.ports_list]
        self.node_ids = [node.node_id or str(number) for number, node in enumerate(self.nodes, 1)]
        self.link_ids = [link.id or str(number) for number, link in enumerate(self.links, len(self.nodes) + 1)]
        self._check_counts()
        self._check_unique()

        uses = Counter(node.name.casefold() for node in self.nodes)
        self.node_names = [
            node.name if uses[node.name.casefold()] == 1 else f"{node.name} ({node_id})"
            for node, node_id in zip(self.nodes, self.node_ids, strict=True)
        ]
        self.node_index = Index("node", [*_numbered(self.node_names), *_numbered(self.node_ids)])
        self.service_index = Index("service", _numbered(self.services))
        self.port_index = Index("port", _numbered(self.ports))
        self.address_index = Index("address", self._addresses())

    def all(self, kind: type[ItemT]) -> list[ItemT]:
        """The items of one type, in the file's order."""
        return [item for item in self._entries if isinstance(item, kind)]

    def _addresses(self) -> Iterable[tuple[str, int]]:
        first_holders: dict[str, int] = {}
        for position, node in enumerate(self.nodes):
            if node.node_class == "PASSIVE":
                continue
            if node.ip_address is None:
                raise InputError(f"{node.where}: a node of class {node.node_class} needs an ip_address.")
            yield self.node_names[position], first_holders.setdefault(node.ip_address, position)
        yield from first_holders.items()

    def _check_counts(self) -> None:
        if not self.nodes or not self.services:
            raise InputError(f"{self.source}: needs at least one NODE, and a SERVICES item that lists a service.")
        check_limit(len(self.nodes), MAX_NODES, "nodes", self.source)
        check_limit(len(self.services), MAX_SERVICES, "services", self.source)
        check_limit(len(self.ports), MAX_PORTS, "ports", self.source)

    def _check_unique(self) -> None:
        """PrimAITE lets the later of two namesakes replace the earlier in silence, which nobody intends."""
        _refuse_repeats("service", [(name.casefold(), self.source) for name in self.services])
        _refuse_repeats("port", [(name.casefold(), self.source) for name in self.ports])
        _refuse_repeats("node_id", zip(self.node_ids, (node.where for node in self.nodes), strict=True))
        _refuse_repeats("name", [(link.name, link.where) for link in self.links])
        for kind in (items.GreenIer, items.GreenPol, items.RedIer, items.RedPol):
            _refuse_repeats("id", [(item.id, item.where) for item in self.all(kind)])
        for node in self.nodes:
            _refuse_repeats("service", [(service.name.casefold(), node.where) for service in node.hosted])


def load_scenario(spec: str | Path, training_config: str | Path | None = None, compat: str | None = None) -> Scenario:
    """Reads a built-in scenario or a lay-down file.

    Args:
        spec: A name in `BUILT_IN`, `office:N`, or the path of a lay-down file.
        training_config: A PrimAITE 2 training file. Its keys override the scenario's own SETTINGS item.
        compat: "primaite-2.0" reproduces PrimAITE 2.0.0 step for step, faults included.

    Raises:
        InputError: A file is unreadable or wrong.
    """
    if compat is not None and fold(compat) != fold(COMPAT):
        raise InputError(f"Unknown compatibility mode {compat!r:.60}. {suggest(compat, [COMPAT])}")
    source = str(spec)
    if name := built_in_name(spec):
        entries, compat = built_in_items(name), compat or own_compat(name)
    else:
        entries = read_yaml(spec)
    if not isinstance(entries, list):
        raise InputError(f"{source}: a lay-down file is a list of items, each starting with `- item_type:`.")
    check_limit(len(entries), MAX_ITEMS, "items", source)

    settings: dict[str, Any] = {}
    if training_config is None:
        settings["observation_space"] = {"components": [{"name": name} for name in _PACKAGED_COMPONENTS]}
    parsed = []
    for number, entry in enumerate(entries, 1):
        where = f"{source}: item {number}"
        kind, fields = items.split_entry(entry, where)
        if kind == "SETTINGS":
            settings |= _given_settings(fields, f"{where} (SETTINGS)")
        else:
            parsed.append(items.parse_item(kind, fields, where))
    if training_config is not None:
        settings |= _given_settings(read_yaml(training_config), str(training_config))
    return Scenario(source, parsed, TrainingConfig.parse(settings, source), compat is not None)


def check_limit(count: int, limit: int, what: str, where: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{where}: {count:,} {what} pass the limit of {limit:,}. {advice}".rstrip())


def _given_settings(fields: Any, where: str) -> dict[str, Any]:
    if not isinstance(fields, Mapping):
        raise InputError(f"{where}: a training file has lines of `setting: value`.")
    settings = TrainingConfig.parse(fields, where)
    return {name: getattr(settings, name) for name in settings.model_fields_set}


def _numbered(names: Iterable[str]) -> list[tuple[str, int]]:
    return [(name, position) for position, name in enumerate(names)]


def _refuse_repeats(what: str, names: Iterable[tuple[str | None, str]]) -> None:
    seen = set()
    for name, where in names:
        if name is not None and name in seen:
            raise InputError(f"{where}: the {what} {name!r} is used twice.")
        seen.add(name)
