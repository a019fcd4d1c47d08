"""Reads a lay-down file and its settings, and looks up what their items refer to."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from ...common.errors import InputError, suggest
from ...common.settings import fold
from ...common.yaml_files import read_yaml
from . import items, quirks
from .built_in import COMPAT, MAX_NODES, built_in_items, built_in_name, own_compat
from .settings import TrainingConfig

MAX_SERVICES = 64
MAX_PORTS = 256
MAX_ITEMS = 10_000

# What PrimAITE's packaged training file observes. The rest of that file repeats the defaults.
_PACKAGED_COMPONENTS = ("NODE_LINK_TABLE", "NODE_STATUSES", "LINK_TRAFFIC_LEVELS", "ACCESS_CONTROL_LIST")
_SETTING_NAMES = set(TrainingConfig.model_fields)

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
        links: The links that Blue observes.
        cables: Each LINK item, with the position in `links` of the one that carries its load.
        all_services: `services`, then any that compatibility mode lets items use unlisted, which Blue cannot see.
        node_index: Finds a node by its id or, where that is unambiguous, its name.
        address_index: Finds, by address or node name, the first node that has the address.
    """

    def __init__(self, source: str, entries: Sequence[items.Item], settings: TrainingConfig, compat: bool) -> None:
        self.source, self.settings, self.compat = source, settings, compat
        self._entries = quirks.without_overridden(entries) if compat else entries
        self.nodes, cables = self.all(items.Node), self.all(items.Link)
        self.links, carriers = quirks.merged_links(cables) if compat else (_named_apart(cables), range(len(cables)))
        self.cables = list(zip(cables, carriers, strict=True))
        self.services = [service.name for item in self.all(items.Services) for service in item.service_list]
        self.ports = [port.port for item in self.all(items.Ports) for port in item.ports_list]
        self.node_ids = [node.node_id or str(number) for number, node in enumerate(self.nodes, 1)]
        self.link_ids = [link.id or str(number) for number, link in enumerate(self.links, len(self.nodes) + 1)]
        self.all_services = self.services + (self._unlisted_services() if compat else [])
        self._check_counts()
        self._check_unique()

        uses = Counter(node.name.casefold() for node in self.nodes)
        self.node_names = [
            node.name if uses[node.name.casefold()] == 1 else f"{node.name} ({node_id})"
            for node, node_id in zip(self.nodes, self.node_ids, strict=True)
        ]
        self.node_index = Index("node", [*_numbered(self.node_names), *_numbered(self.node_ids)])
        self.service_index = Index("service", _numbered(self.all_services))
        self.port_index = Index("port", _numbered(self.ports))
        self.address_index = Index("address", self._addresses())

    def all(self, kind: type[ItemT]) -> list[ItemT]:
        """The items of one type, in the file's order."""
        return [item for item in self._entries if isinstance(item, kind)]

    def _unlisted_services(self) -> list[str]:
        uses = [(service.name, node) for node in self.nodes for service in node.hosted]
        uses += [(flow.protocol, flow) for flow in self.all(items.Ier)]
        uses += [(change.protocol, change) for change in self.all(items.Pol) if change.type == "SERVICE"]
        uses += [
            (change.sourceNodeService, change) for change in self.all(items.RedPol) if change.initiator == "SERVICE"
        ]
        known, unlisted = {name.casefold() for name in self.services}, []
        for name, item in uses:
            if name and self.services and (folded := name.strip().casefold()) not in known:
                quirks.pass_over(item.where, f"{name!r:.60} is not in SERVICES, so Blue cannot see or patch it")
                known.add(folded)
                unlisted.append(name.strip())
        return unlisted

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
        check_limit(len(self.all_services), MAX_SERVICES, "services", self.source)
        check_limit(len(self.ports), MAX_PORTS, "ports", self.source)

    def _check_unique(self) -> None:
        """Other items refer to these. Link names and the ids of IERs and POLs may repeat, since nothing does."""
        _refuse_repeats("service", [(name.casefold(), self.source) for name in self.services])
        _refuse_repeats("port", [(name.casefold(), self.source) for name in self.ports])
        _refuse_repeats("node_id", zip(self.node_ids, (node.where for node in self.nodes), strict=True))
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
        entries = _read_lay_down(Path(spec))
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
        elif (fields := quirks.known_fields(kind, fields, where) if compat else fields) is not None:
            parsed.append(items.parse_item(kind, fields, where))
    if training_config is not None:
        settings |= _given_settings(read_yaml(training_config), str(training_config))
    return Scenario(source, parsed, TrainingConfig.parse(settings, source), compat is not None)


def check_limit(count: int, limit: int, what: str, where: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{where}: {count:,} {what} pass the limit of {limit:,}. {advice}".rstrip())


def _read_lay_down(path: Path) -> list[Any]:
    if (path / "schedule.yaml").is_file():
        raise InputError(f"{path} is an episode schedule of PrimAITE 3 or 4. To play it there, give primaite:{path}.")
    if isinstance(entries := read_yaml(path), list):
        return entries
    keys = set(map(fold, entries)) if isinstance(entries, Mapping) else set()
    if keys & {"simulation", "game", "agents"}:
        raise InputError(f"{path} is a scenario of PrimAITE 3 or 4. To play it there, give primaite:{path}.")
    hint = " This looks like a training file: give it as --training-config." if keys & _SETTING_NAMES else ""
    raise InputError(f"{path}: a lay-down file is a list of items, each starting with `- item_type:`.{hint}")


def _given_settings(fields: Any, where: str) -> dict[str, Any]:
    if not isinstance(fields, Mapping):
        raise InputError(f"{where}: a training file has lines of `setting: value`.")
    foreign = [key for key in fields if fold(key) not in _SETTING_NAMES]
    if foreign and not get_close_matches(fold(foreign[0])[:100], _SETTING_NAMES, cutoff=0.8):  # not a slip of the hand
        raise InputError(
            f"{where}: PrimAITE 2.0.0 has no setting {' or '.join(map(repr, foreign)):.300}. If a fork added this for "
            "its own agent, delete it from a copy of the file, and set up the agent with --preset or --config."
        )
    settings = TrainingConfig.parse(fields, where)
    return {name: getattr(settings, name) for name in settings.model_fields_set}


def _named_apart(links: list[items.Link]) -> list[items.Link]:
    """Observations are named after links, so a repeated name gains a number."""
    uses, apart = Counter(), []
    for link in links:
        uses[link.name] += 1
        repeated = link.name and uses[link.name] > 1
        apart.append(link.model_copy(update={"name": f"{link.name} ({uses[link.name]})"}) if repeated else link)
    return apart


def _numbered(names: Iterable[str]) -> list[tuple[str, int]]:
    return [(name, position) for position, name in enumerate(names)]


def _refuse_repeats(what: str, names: Iterable[tuple[str, str]]) -> None:
    seen = set()
    for name, where in names:
        if name in seen:
            raise InputError(f"{where}: the {what} {name!r} is used twice.")
        seen.add(name)
