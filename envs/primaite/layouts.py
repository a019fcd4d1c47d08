"""Action names and structure, from what a worker says about its scenario."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...common.settings import fold
from ..layout import Layout
from ..network import layout_from_table
from .entities import Entry, find_entities

_IDLE_KINDS = ("do_nothing", "donothing")
# Each family of actions has its own word for the machine it acts on. One column lets a policy relate them.
_TARGET_WORDS = ("node_name", "node_id", "target_router", "target_router_nodename", "target_firewall_nodename")


def build_layout(description: Mapping[str, Any]) -> Layout:
    """The layout for a driver's `describe()`."""
    steps = description["episode_steps"]
    if "action_map" in description:
        return _from_action_map(description["action_map"], steps, description["entries"], description["nodes"])
    parts = (description[key] for key in ("action_table", "node_names", "services", "ports"))
    return layout_from_table(*parts, episode_steps=steps, node_ids=description["node_ids"])


def _from_action_map(
    action_map: Sequence[Any], episode_steps: int | None, entries: Sequence[Any], nodes: Mapping[str, Any]
) -> Layout:
    """PrimAITE 3 and 4: a column for the kind of action, and one for each option that any action has."""
    actions = [(kind, options) for kind, options, _ in action_map]
    entries = [Entry(*entry) for entry in entries]
    rows = [
        {None: kind} | {"node" if key in _TARGET_WORDS else key: value for key, value in options.items()}
        for kind, options in actions
    ]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    fields = np.full((len(rows), len(columns)), -1, np.int64)
    for column, key in enumerate(columns):
        codes: dict[str, int] = {}
        for action, row in enumerate(rows):
            if key in row:
                fields[action, column] = codes.setdefault(row[key], len(codes))
    names = [" ".join([kind, *(f"{key}={value}" for key, value in options.items())]) for kind, options in actions]
    idle = next((action for action, (kind, _) in enumerate(actions) if fold(kind) in _IDLE_KINDS), None)
    structure = find_entities(entries, [request for _, _, request in action_map], nodes)
    return Layout(names, fields, idle, episode_steps, [entry.name for entry in entries], *structure)
