"""Blue's list of actions, as rows of PrimAITE's action table (see `codes`)."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from . import codes, items, quirks
from .scenario import Scenario, check_limit

MAX_ACTIONS = 1_000_000

_ADVICE = "List Blue's actions in NODE_ACTIONS and ACL_ACTIONS items, lower max_number_acl_rules, or set action_type."
_PERMISSIONS = {"DENY": 0, "ALLOW": 1}

# Every combination of these values of (decision, permission, source, destination, protocol, port, position).
RuleGrid = tuple[Sequence[int], ...]


def action_table(scenario: Scenario) -> NDArray[np.int32]:
    """Shape (actions, 7): doing nothing, then the firewall actions, then the node actions."""
    if scenario.all(items.NodeActions) or scenario.all(items.AclActions):
        if scenario.compat:
            raise InputError(f"{scenario.source}: PrimAITE has no NODE_ACTIONS or ACL_ACTIONS, so leave compat out.")
        grids, node_rows = _listed_rules(scenario), _listed_node_actions(scenario)
    elif scenario.compat:
        grids, node_rows = _primaite_rules(scenario), _primaite_node_actions(scenario)
    else:
        grids = _all_rules(scenario)
        node_rows = _node_actions(scenario, product(range(len(scenario.nodes)), codes.NODE_OPERATIONS))

    action_type = scenario.settings.action_type
    idle = (1, 0, 0, 0, -1, -1, -1) if action_type == "NODE" else (0,) * 7
    grids = [] if action_type == "NODE" else grids
    node_rows = [] if action_type == "ACL" else node_rows
    count = 1 + sum(prod(map(len, grid)) for grid in grids) + len(node_rows)
    check_limit(count, MAX_ACTIONS, "actions", scenario.source, _ADVICE)
    blocks = [[idle], *map(_combinations, grids), [(*row, -1, -1, -1) for row in node_rows]]
    table = np.concatenate([np.asarray(block, np.int32).reshape(-1, 7) for block in blocks])
    if scenario.all(items.AclActions):  # items may overlap
        table = table[np.sort(np.unique(table, axis=0, return_index=True)[1])]
    return table


def _combinations(grid: RuleGrid) -> NDArray[np.int32]:
    axes = np.meshgrid(*(np.asarray(values, np.int32) for values in grid), indexing="ij", copy=False)
    rows = np.stack(axes, axis=-1).reshape(-1, 7)
    return rows[(rows[:, 2] != rows[:, 3]) | (rows[:, 2] == codes.ANY)]  # no rule from a node to itself


def _primaite_rules(scenario: Scenario) -> list[RuleGrid]:
    ends = range(len(scenario.nodes) + 1)
    return [((codes.ADD_RULE, codes.REMOVE_RULE), [_PERMISSIONS["ALLOW"]], ends, ends, *_rule_details(scenario))]


def _all_rules(scenario: Scenario) -> list[RuleGrid]:
    ends = [codes.ANY, *(number for number, node in enumerate(scenario.nodes, 1) if node.node_class != "PASSIVE")]
    protocols, ports, positions = _rule_details(scenario)
    return _add_and_remove(list(_PERMISSIONS.values()), ends, ends, protocols, ports, positions)


def _rule_details(scenario: Scenario) -> tuple[range, range, range]:
    if not scenario.ports and scenario.settings.action_type != "NODE":
        fault = "no PORTS item lists a port, so Blue has no firewall actions"
        if not scenario.compat:
            raise InputError(f"{scenario.source}: {fault}. Add one, or set action_type to NODE.")
        quirks.pass_over(scenario.source, fault)
    positions = range(scenario.settings.max_number_acl_rules - 1)
    return range(1, len(scenario.services) + 1), range(1, len(scenario.ports) + 1), positions


def _listed_rules(scenario: Scenario) -> list[RuleGrid]:
    grids = []
    for item in scenario.all(items.AclActions):
        check_position(scenario, item.position, item.where)
        grids += _add_and_remove(
            [_PERMISSIONS[permission] for permission in item.permissions],
            [scenario.address_index.code(name, item.where) for name in item.sources],
            [scenario.address_index.code(name, item.where) for name in item.destinations],
            [scenario.service_index.code(name, item.where) for name in item.protocols],
            [scenario.port_index.code(name, item.where) for name in item.ports],
            [item.position],
        )
    return grids


def _add_and_remove(*fields: Sequence[int]) -> list[RuleGrid]:
    """A rule is removed wherever it stands, so removals need no position."""
    return [([codes.ADD_RULE], *fields), ([codes.REMOVE_RULE], *fields[:-1], [0])]


def check_position(scenario: Scenario, position: int, where: str) -> None:
    slots = scenario.settings.max_number_acl_rules - 1
    if not 0 <= position < slots:
        raise InputError(f"{where}: position {position} is outside the firewall's {slots} slots, which count from 0.")


def _primaite_node_actions(scenario: Scenario) -> list[tuple[int, ...]]:
    """PrimAITE lists each operation once per service, whatever the node has, and none on files."""
    operations = [operation for operation in codes.NODE_OPERATIONS.values() if operation[0] != codes.ON_FILES]
    combinations = product(range(1, len(scenario.nodes) + 1), operations, range(len(scenario.services)))
    return [(number, *operation, service) for number, operation, service in combinations]


def _listed_node_actions(scenario: Scenario) -> list[tuple[int, ...]]:
    pairs = {}
    for item in scenario.all(items.NodeActions):
        nodes = dict.fromkeys(scenario.node_index.find(name, item.where) for name in item.nodes)
        if outside := [scenario.node_names[node] for node in nodes if not scenario.nodes[node].managed]:
            raise InputError(f"{item.where}: Blue cannot act on {outside[0]!r}, which is not managed.")
        pairs |= dict.fromkeys(product(nodes, dict.fromkeys(item.operations)))
    return _node_actions(scenario, pairs)


def _node_actions(scenario: Scenario, pairs: Iterable[tuple[int, str]]) -> list[tuple[int, ...]]:
    """Those pairs of node and operation that have something to act on."""
    rows = []
    for position, name in pairs:
        node, (target, operation) = scenario.nodes[position], codes.NODE_OPERATIONS[name]
        if not node.managed or (node.node_class == "PASSIVE" and target != codes.ON_HARDWARE):
            continue
        services = [0]
        if target == codes.ON_SERVICE:
            services = [scenario.service_index.find(service.name, node.where) for service in node.hosted]
        rows += [(position + 1, target, operation, service) for service in services]
    return rows
