"""Writes the lay-down of `office:N`: sites like the one of `enterprise`, which share an edge and a core switch."""

from dataclasses import dataclass, field
from itertools import chain, cycle, islice
from typing import Any

MIN_NODES = 10

Entry = dict[str, Any]

_STEPS = 256
_BANDWIDTH = 1e9
_PORTS = {"HTTP": 80, "SMTP": 25, "SMB": 445, "SQL": 5432}
_SERVERS = {
    "WEB": ("HTTP", "SQL"),
    "MAIL": ("SMTP",),
    "DATABASE": ("SQL",),
    "FILES": ("SMB",),
    "INTRANET": ("HTTP", "SQL"),
    "BACKUP": ("SMB",),
}
# A site of n nodes has the first n of these roles. The first 23 are those of `enterprise`.
_FIRST_ROLES = (
    *("WEB", "MAIL", "DATABASE", "FILES", "PARTNER", "PARTNER", "PC", "PC"),
    *("PC", "PARTNER", "DMZ", "SERVER_ROOM", "DEPARTMENT", "INTRANET", "BACKUP"),
)
_LATER_ROLES = ("PC", "PC", "DEPARTMENT", "PC")
_SITE_NODES = 23


@dataclass
class _Office:
    """The items so far, and the pairs of source and server that each kind of attack can take."""

    items: list[Entry] = field(default_factory=list)
    attacks: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: {"HTTP": [], "SMTP": [], "SMB": []})
    n_nodes: int = 0

    def node(self, name: str, node_type: str, uplink: str | None, *services: str, managed: bool = True) -> None:
        self.n_nodes += 1
        self.add(
            "NODE",
            name=name,
            node_type=node_type,
            node_class="SERVICE" if services else "ACTIVE",
            ip_address=f"10.0.{self.n_nodes // 250}.{self.n_nodes % 250 + 1}",
            services=[{"name": service, "port": _PORTS[service]} for service in services],
            managed=managed,
        )
        if uplink:
            self.add("LINK", source=name, destination=uplink, bandwidth=_BANDWIDTH)

    def green(self, source: str, destination: str, service: str, criticality: int, **others: float) -> None:
        fields = _flow(source, destination, service, 1, _STEPS, 1e7) | others
        self.items.append(fields | {"item_type": "GREEN_IER", "mission_criticality": criticality})

    def exposed(self, source: str, server: str, service: str, criticality: int) -> None:
        """Green traffic that Red can imitate and Blue can deny."""
        self.green(source, server, service, criticality)
        self.attacks[service].append((source, server))
        self.add("ACL_ACTIONS", permissions=["DENY"], sources=[source], destinations=[server])

    def campaign(self, service: str, earliest: int, latest: int, moves: list[Entry]) -> None:
        sources, targets = map(list, zip(*self.attacks[service], strict=True))
        self.add(
            "RED_CAMPAIGN", sources=sources, targets=targets, earliest_start=earliest, latest_start=latest, moves=moves
        )

    def add(self, item_type: str, **fields: Any) -> None:
        self.items.append({"item_type": item_type, **fields})


def office_items(n_nodes: int) -> list[Entry]:
    """The items of a lay-down file with `n_nodes` nodes, which must be `MIN_NODES` or more."""
    office, n_sites = _Office(), max(1, round((n_nodes - 2) / _SITE_NODES))
    office.add("SERVICES", service_list=[{"name": name} for name in _PORTS])
    office.add("PORTS", ports_list=[{"port": port} for port in _PORTS.values()])
    office.node("EDGE", "SWITCH", None)
    office.node("CORE", "SWITCH", None)
    office.add("LINK", source="CORE", destination="EDGE", bandwidth=n_sites * _BANDWIDTH)
    for site in range(n_sites):
        _add_site(office, site + 1, size=len(range(site, n_nodes - 2, n_sites)))
    office.add("ACL_ACTIONS", permissions=["DENY"], sources=["ANY"], destinations=["ANY"])

    for service, earliest, latest in [("HTTP", 5, 60), ("HTTP", 130, 200), ("SMTP", 60, 160)]:
        office.campaign(service, earliest, latest, _flood(service))
    for earliest, latest in [(10, 90), (110, 200)]:
        office.campaign("SMB", earliest, latest, _phishing())

    n_rules = sum(map(len, office.attacks.values())) + 1
    levels = {"name": "LINK_TRAFFIC_LEVELS", "options": {"combine_service_traffic": True}}
    office.add(
        "SETTINGS",
        num_train_steps=_STEPS,
        implicit_acl_rule="ALLOW",
        max_number_acl_rules=min(n_rules, _STEPS) + 1,  # Blue can never fill the firewall
        red_ier_running=-0.003,
        observation_space={"components": [{"name": "NODE_STATUSES"}, levels, {"name": "RULES_IN_FORCE"}]},
    )
    return office.items


def _add_site(office: _Office, site: int, size: int) -> None:
    roles = list(islice(chain(_FIRST_ROLES, cycle(_LATER_ROLES)), size))
    the = {role: f"{role}_{site}" for role in roles}

    def each(role: str) -> list[str]:
        return [f"{role}_{site}_{number}" for number in range(1, roles.count(role) + 1)]

    for switch, uplink in [("DMZ", "EDGE"), ("SERVER_ROOM", "CORE")]:
        if switch in the:
            office.node(the[switch], "SWITCH", uplink)
    for server in (server for server in _SERVERS if server in the):
        uplink = the.get("DMZ", "EDGE") if server in ("WEB", "MAIL") else the.get("SERVER_ROOM", "CORE")
        office.node(the[server], "SERVER", uplink, *_SERVERS[server])
        if server != "BACKUP":
            office.add("NODE_ACTIONS", nodes=[the[server]], operations=["PATCH_SERVICE", "RESET"])
        if server in ("WEB", "INTRANET"):
            office.green(the[server], the["DATABASE"], "SQL", 3)
    office.add("NODE_ACTIONS", nodes=[the["FILES"]], operations=["SCAN_FILES", "REPAIR_FILES", "RESTORE_FILES"])

    for partner in each("PARTNER"):
        office.node(partner, "COMPUTER", "EDGE", "HTTP", "SMTP", managed=False)
        office.exposed(partner, the["WEB"], "HTTP", 2)
        office.exposed(partner, the["MAIL"], "SMTP", 1)
    for department in each("DEPARTMENT"):
        office.node(department, "SWITCH", "CORE")
    for number, (pc, uplink) in enumerate(zip(each("PC"), cycle(each("DEPARTMENT") or ["CORE"]))):
        browses = "INTRANET" in the and number % 3 == 1
        office.node(pc, "COMPUTER", uplink, *(["SMB", "HTTP"] if browses else ["SMB"]))
        office.exposed(pc, the["FILES"], "SMB", 1)
        if browses:
            office.green(pc, the["INTRANET"], "HTTP", 1)
    office.add("NODE_ACTIONS", nodes=each("PC"), operations=["PATCH_SERVICE"])

    if "BACKUP" in the:
        office.green(the["FILES"], the["BACKUP"], "SMB", 2, start_step=200, end_step=230, load=2e8)
    if "INTRANET" in the:
        office.add("GREEN_POL", start_step=60, end_step=60, nodeId=the["INTRANET"], type="OS", state="PATCHING")


def _flood(service: str) -> list[Entry]:
    return [
        _change("SOURCE", service, "COMPROMISED", 0, 49),
        _flow("SOURCE", "TARGET", service, 1, 49, 4.5e8),
        _change("TARGET", service, "OVERWHELMED", 5, 49, "IER"),
        _change("SOURCE", service, "GOOD", 50, 50),
    ]


def _phishing() -> list[Entry]:
    cause = {"sourceNodeId": "TARGET", "sourceNodeService": "SMB", "sourceNodeServiceState": "COMPROMISED"}
    return [
        _change("SOURCE", "SMB", "COMPROMISED", 0, 0),
        _flow("SOURCE", "TARGET", "SMB", 4, 40, 3.5e8),
        _change("TARGET", "SMB", "COMPROMISED", 12, 40, "IER"),
        _change("TARGET", "SMB", "CORRUPT", 30, 30, "SERVICE") | {"type": "FILE"} | cause,
    ]


def _flow(source: str, destination: str, service: str, start: int, end: int, load: float) -> Entry:
    route = {"source": source, "destination": destination, "protocol": service, "port": _PORTS[service]}
    return {"item_type": "RED_IER", "start_step": start, "end_step": end, "load": load} | route


def _change(node: str, service: str, state: str, start: int, end: int, initiator: str = "DIRECT") -> Entry:
    what = {"targetNodeId": node, "type": "SERVICE", "protocol": service, "state": state}
    return {"item_type": "RED_POL", "start_step": start, "end_step": end, "initiator": initiator} | what
