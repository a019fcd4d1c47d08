"""The items of a lay-down file: PrimAITE 2's, under its own field names, and qblue's additions."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from ...common.errors import InputError, suggest
from ...common.settings import Settings, fold
from .settings import MAX_RULES, MAX_STEPS


def _printable(name: str) -> str:
    if any(unicodedata.category(character) == "Cc" for character in name):  # names reach terminals and plots
        raise ValueError(f"{name!r} has a character that cannot be printed")
    return name


Step = Annotated[int, Field(ge=0, le=1000 * MAX_STEPS)]
Bits = Annotated[float, Field(ge=0, le=1e15)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), AfterValidator(_printable)
]
Names = Annotated[tuple[Name, ...], Field(min_length=1)]
Position = Annotated[int, Field(ge=0, le=MAX_RULES)]
Permission = Literal["DENY", "ALLOW"]
SoftwareState = Literal["GOOD", "PATCHING", "COMPROMISED", "OVERWHELMED"]
Operation = Literal[
    "TURN_ON", "TURN_OFF", "RESET", "PATCH_OS", "PATCH_SERVICE", "SCAN_FILES", "REPAIR_FILES", "RESTORE_FILES"
]


class Item(Settings):
    """One entry of a lay-down file. `where` names it in error messages."""

    _where: str = ""

    @property
    def where(self) -> str:
        return self._where


class Port(Settings):
    port: Name


class Ports(Item):
    ports_list: tuple[Port, ...]


class Service(Settings):
    name: Name


class Services(Item):
    service_list: tuple[Service, ...]


class NodeService(Settings):
    name: Name
    port: Name
    state: SoftwareState = "GOOD"


class Node(Item):
    node_id: Name | None = None
    name: Name
    node_class: Literal["PASSIVE", "ACTIVE", "SERVICE"]
    node_type: Literal["CCTV", "SWITCH", "COMPUTER", "LINK", "MONITOR", "PRINTER", "LOP", "RTU", "ACTUATOR", "SERVER"]
    priority: Literal["P1", "P2", "P3", "P4", "P5"] = "P5"
    hardware_state: Literal["ON", "OFF", "RESETTING", "SHUTTING_DOWN", "BOOTING"] = "ON"
    ip_address: Name | None = None
    software_state: SoftwareState = "GOOD"
    file_system_state: Literal["GOOD", "CORRUPT", "DESTROYED", "REPAIRING", "RESTORING"] = "GOOD"
    services: tuple[NodeService, ...] = ()
    managed: bool = True

    @property
    def hosted(self) -> tuple[NodeService, ...]:
        return self.services if self.node_class == "SERVICE" else ()


class Numbered(Item):
    id: Name | None = None


class Link(Numbered):
    name: Name | None = None
    bandwidth: Bits
    source: Name
    destination: Name


class Scheduled(Numbered):
    start_step: Step
    end_step: Step


class Ier(Scheduled):
    """An information exchange requirement: a flow of traffic."""

    load: Bits
    protocol: Name
    port: Name
    source: Name
    destination: Name
    mission_criticality: Annotated[float, Field(ge=0, le=1e9)] = 1


class GreenIer(Ier):
    pass


class RedIer(Ier):
    pass


class Pol(Scheduled):
    """A pattern of life: a change to one part of a node."""

    type: Literal["OPERATING", "OS", "SERVICE", "FILE"]
    protocol: str | None = None
    state: Name


class GreenPol(Pol):
    nodeId: Name


class RedPol(Pol):
    targetNodeId: Name
    initiator: Literal["DIRECT", "IER", "SERVICE"]
    sourceNodeId: str | None = None
    sourceNodeService: str | None = None
    sourceNodeServiceState: str | None = None


class AclRule(Numbered):
    permission: Permission
    source: Name
    destination: Name
    protocol: Name
    port: Name
    position: int


class RedCampaign(Item):
    """Red items whose source and start are drawn anew in each episode."""

    sources: Names
    targets: Names | None = None  # one for each source
    earliest_start: Step
    latest_start: Step
    moves: tuple[Any, ...]


class NodeActions(Item):
    nodes: Names
    operations: tuple[Operation, ...]


class AclActions(Item):
    """Blue may add, and remove, every combination of these values."""

    permissions: tuple[Permission, ...]
    sources: Names
    destinations: Names
    protocols: Names = ("ANY",)
    ports: Names = ("ANY",)
    position: Position = 0


ITEM_TYPES: dict[str, type[Item]] = {
    "PORTS": Ports,
    "SERVICES": Services,
    "NODE": Node,
    "LINK": Link,
    "GREEN_IER": GreenIer,
    "GREEN_POL": GreenPol,
    "RED_IER": RedIer,
    "RED_POL": RedPol,
    "ACL_RULE": AclRule,
    "RED_CAMPAIGN": RedCampaign,
    "NODE_ACTIONS": NodeActions,
    "ACL_ACTIONS": AclActions,
}


def split_entry(entry: Any, where: str) -> tuple[str, dict[Any, Any]]:
    """An entry's type, in capitals, and its other fields."""
    if not isinstance(entry, Mapping):
        raise InputError(f"{where}: expected lines of `field: value`, starting with `item_type`.")
    kinds = [value for key, value in entry.items() if fold(key) == "item_type"]
    if len(kinds) != 1:
        raise InputError(f"{where}: needs exactly one `item_type`.")
    return fold(kinds[0]).upper(), {key: value for key, value in entry.items() if fold(key) != "item_type"}


def parse_item(kind: str, fields: dict[Any, Any], where: str) -> Item:
    if kind not in ITEM_TYPES:
        raise InputError(f"{where}: unknown item_type {kind!r:.60}. {suggest(kind, [*ITEM_TYPES, 'SETTINGS'])}")
    folded = {fold(key): value for key, value in fields.items()}
    label = folded.get("name", folded.get("id"))
    where = f"{where} ({kind})" if label is None else f"{where} ({kind} {label!r:.40})"
    item = ITEM_TYPES[kind].parse(fields, where)
    item._where = where
    return item
