"""Builds the arrays that describe a scenario's nodes, links and firewall at the start of an episode."""

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from . import codes, items, quirks
from .actions import check_position
from .scenario import Index, Scenario

_PERMISSIONS = {"DENY": codes.DENY, "ALLOW": codes.ALLOW}


def node_table(scenario: Scenario) -> np.ndarray:
    """One `codes.NODE` per node."""
    nodes = np.zeros(len(scenario.nodes), codes.NODE)
    nodes["id"] = _as_numbers(scenario.node_ids, first=1)
    nodes["needs_service"] = [node.node_type not in ("SWITCH", "ACTUATOR") for node in scenario.nodes]
    nodes["managed"] = [node.managed for node in scenario.nodes]
    nodes["address"] = [
        0 if node.node_class == "PASSIVE" else scenario.address_index.code(node.ip_address or "", node.where)
        for node in scenario.nodes
    ]
    nodes["acted_on"] = np.arange(len(nodes))
    nodes["shown_as_source"] = nodes["shown_as_destination"] = np.arange(len(nodes)) + 2
    if scenario.compat:
        # PrimAITE goes by id where it means position, and by the last node with an address where a rule ends there.
        positions = {node_id: position for position, node_id in enumerate(scenario.node_ids)}
        nodes["acted_on"] = [positions.get(str(number), -1) for number in range(1, len(nodes) + 1)]
        nodes["shown_as_source"] = nodes["id"] + 1
        last_holders = dict(zip(nodes["address"].tolist(), nodes["id"].tolist(), strict=True))
        nodes["shown_as_destination"] = [last_holders[address] + 1 for address in nodes["address"].tolist()]
    return nodes


def link_table(scenario: Scenario) -> np.ndarray:
    """One `codes.LINK` per link."""
    links = np.zeros(len(scenario.links), codes.LINK)
    links["id"] = _as_numbers(scenario.link_ids, first=len(scenario.nodes) + 1)
    links["bandwidth"] = [link.bandwidth for link in scenario.links]
    return links


def initial_states(scenario: Scenario) -> NDArray[np.uint8]:
    """Shape (nodes, parts)."""
    states = np.zeros((len(scenario.nodes), codes.SERVICE + len(scenario.all_services)), np.uint8)
    for parts, node in zip(states, scenario.nodes, strict=True):
        parts[codes.HARDWARE] = codes.STATE_NAMES[codes.HARDWARE].index(node.hardware_state)
        if node.node_class != "PASSIVE":
            parts[codes.OS] = codes.STATE_NAMES[codes.OS].index(node.software_state)
            parts[[codes.FILES, codes.FILES_SEEN]] = codes.STATE_NAMES[codes.FILES].index(node.file_system_state)
            parts[codes.SCAN] = codes.IDLE
        for service in node.hosted:
            part = codes.SERVICE + scenario.service_index.find(service.name, node.where)
            parts[part] = codes.STATE_NAMES[codes.SERVICE].index(service.state)
    return states


def initial_firewall(scenario: Scenario) -> NDArray[np.int32]:
    """Shape (max_number_acl_rules, 5)."""
    firewall = np.zeros((scenario.settings.max_number_acl_rules, 5), np.int32)
    firewall[-1, 0] = _PERMISSIONS[scenario.settings.implicit_acl_rule]
    listed_services = Index("service", ((name, position) for position, name in enumerate(scenario.services)))
    for rule in scenario.all(items.AclRule):
        if scenario.compat and not (0 <= rule.position < len(firewall) and firewall[rule.position, 0] == codes.EMPTY):
            quirks.pass_over(rule.where, f"position {rule.position} is not a free slot, so the rule is dropped")
            continue
        check_position(scenario, rule.position, rule.where)
        if firewall[rule.position, 0] != codes.EMPTY:
            raise InputError(f"{rule.where}: another rule already has position {rule.position}.")
        try:
            firewall[rule.position] = (
                _PERMISSIONS[rule.permission],
                scenario.address_index.code(rule.source, rule.where),
                scenario.address_index.code(rule.destination, rule.where),
                listed_services.code(rule.protocol, rule.where),
                scenario.port_index.code(rule.port, rule.where),
            )
        except InputError:
            if not scenario.compat or scenario.settings.observes("ACCESS_CONTROL_LIST"):  # PrimAITE stops there too
                raise
            quirks.pass_over(rule.where, "the rule names something that the file never declares, and has no effect")
    return firewall


def _as_numbers(ids: list[str], first: int) -> list[int]:
    """Ids as observations show them. One that is not a number of up to nine digits shows as its place in the file."""
    return [int(text) if text.isdecimal() and len(text) <= 9 else place for place, text in enumerate(ids, first)]
