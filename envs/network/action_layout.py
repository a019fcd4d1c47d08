"""Names and fields for a PrimAITE 2 action table. It needs only NumPy, so the bridge to real PrimAITE shares it."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..layout import Layout
from . import codes

FIELDS = ("kind", "operation", "node", "service", "permission", "source", "destination", "protocol", "port", "position")

_NODE_PHRASES = {
    codes.NODE_OPERATIONS[operation]: phrase
    for operation, phrase in {
        "TURN_ON": "turn on {node}",
        "TURN_OFF": "turn off {node}",
        "RESET": "reset {node}",
        "PATCH_OS": "patch OS on {node}",
        "PATCH_SERVICE": "patch {service} on {node}",
        "SCAN_FILES": "scan files on {node}",
        "REPAIR_FILES": "repair files on {node}",
        "RESTORE_FILES": "restore files on {node}",
    }.items()
}


def layout_from_table(
    table: ArrayLike,
    node_names: Sequence[str],
    services: Sequence[str],
    ports: Sequence[str],
    episode_steps: int,
    *,
    node_ids: Sequence[str],
    observation_names: Sequence[str] = (),
) -> Layout:
    """Describes the actions in a table. Its `action_fields` have the columns named in `FIELDS`.

    Args:
        table: Shape (actions, 7). The four fields of a node action are padded with -1. Row 0 does nothing.
        node_names: In the order of the lay-down file, by which firewall actions count nodes.
        services: As the SERVICES item lists them.
        ports: As the PORTS item lists them.
        episode_steps: Steps in an episode.
        node_ids: In the same order as `node_names`. Node actions find their node by id.
        observation_names: One per entry of the flat observation.
    """
    rows = np.asarray(table, np.int64)
    names_by_id = dict(zip(map(str, node_ids), node_names, strict=True))
    name_rule = rule_namer(node_names, services, ports)

    def name(row: list[int]) -> str:
        if row[4] < 0:
            number, target, operation, service = row[:4]
            node = names_by_id.get(str(number), f"absent node {number}")
            phrase = _NODE_PHRASES[target, operation].format(node=node, service=services[service])
            return phrase if target == codes.ON_SERVICE else _numbered_copy(phrase, service)
        decision, rule, position = row[0], name_rule(*row[1:6]), row[6]
        return f"add {rule} at {position}" if decision == codes.ADD_RULE else _numbered_copy(f"remove {rule}", position)

    names = ["do nothing", *map(name, rows[1:].tolist())]
    return Layout(names, _fields(rows), 0, episode_steps, observation_names)


def rule_namer(node_names: Sequence[str], services: Sequence[str], ports: Sequence[str]) -> Callable[..., str]:
    """A function that writes a rule's five fields as, for example, "DENY PC1 -> SERVER TCP:80"."""
    ends, protocols, ports = ["ANY", *node_names], ["ANY", *services], ["ANY", *ports]

    def name(allows: int, source: int, destination: int, protocol: int, port: int) -> str:
        rule = f"{'ALLOW' if allows else 'DENY'} {ends[source]} -> {ends[destination]}"
        return f"{rule} {protocols[protocol]}:{ports[port]}" if protocol or port else rule

    return name


def _numbered_copy(name: str, copy: int) -> str:
    """PrimAITE lists some actions again for each value of a field that they ignore."""
    return f"{name} (copy {copy + 1})" if copy else name


def _fields(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    acts = np.arange(len(rows)) > 0
    on_node, on_rule = acts & (rows[:, 4] < 0), acts & (rows[:, 4] >= 0)
    columns = [  # a column's values, and the actions that have it
        (on_node + 2 * on_rule, np.ones_like(acts)),
        (np.where(on_node, 4 * rows[:, 1] + rows[:, 2], rows[:, 0]), acts),
        (rows[:, 0], on_node),
        (rows[:, 3], on_node & (rows[:, 1] == codes.ON_SERVICE)),
        *((rows[:, column], on_rule) for column in range(1, 6)),
        (rows[:, 6], on_rule & (rows[:, 0] == codes.ADD_RULE)),
    ]
    fields = np.full((len(rows), len(FIELDS)), -1, np.int64)
    for column, (values, present) in enumerate(columns):
        fields[present, column] = np.unique(values[present], return_inverse=True)[1]
    return fields
