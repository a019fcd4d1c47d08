"""Names and structure, from what a worker says about its scenario."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import InputError
from .. import network
from ..layout import Layout
from .defenders import Defender
from .entities import Entry, find_entities
from .insight import is_idle

# Each family of actions has its own word for the machine it acts on. One column lets a policy relate them.
_TARGET_WORDS = ("node_name", "node_id", "target_router", "target_router_nodename", "target_firewall_nodename")


def read_twin(lay_down: Path, training_config: Path) -> network.Scenario | None:
    """PrimAITE 2's files as the built-in simulator reads them, unless it refuses them."""
    with suppress(InputError):
        return network.load_scenario(lay_down, training_config, "primaite-2.0")
    return None


def lay_down_layout(defender: Defender, episode_steps: int, twin: network.Scenario | None) -> Layout:
    """PrimAITE 2: the layout that the built-in simulator gives the same files, so that agents move between the two.

    A scenario that the simulator refuses, or reads otherwise, has named actions but no entities.
    """
    with suppress(InputError):
        env = twin and network.NetworkEnv(twin)
        if env and (env.observation_space, env.action_space) == (defender.observation_space, defender.action_space):
            return env.layout
    parts = (defender.description[key] for key in ("action_table", "node_names", "services", "ports"))
    return network.layout_from_table(*parts, episode_steps=episode_steps, node_ids=defender.description["node_ids"])


def game_layout(defender: Defender, episode_steps: int | None, nodes: Mapping[str, Any]) -> Layout:
    """PrimAITE 3 and 4: a field for the kind of action, and one for each option that any action has."""
    actions = [(kind, options) for kind, options, _ in defender.description["actions"]]
    requests = [request for _, _, request in defender.description["actions"]]
    entries = [Entry(*entry) for entry in defender.description["entries"]]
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
    idle = next((action for action, (kind, _) in enumerate(actions) if is_idle(kind)), None)
    structure = find_entities(entries, requests, nodes)
    return Layout(names, fields, idle, episode_steps, [entry.name for entry in entries], *structure)
