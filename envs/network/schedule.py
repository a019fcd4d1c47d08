"""Turns IER and pattern-of-life items into flows of traffic and changes to nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError, suggest
from ...common.settings import fold
from . import codes, items, quirks
from .routes import Routes
from .scenario import Scenario

DRAWN = {"source": -1, "target": -2}  # in a campaign, these stand for the nodes that each episode draws

Draw = dict[int, int]  # the node for each code in `DRAWN`

_PARTS = {"OPERATING": codes.HARDWARE, "OS": codes.OS, "SERVICE": codes.SERVICE, "FILE": codes.FILES}
_TRIGGERS = {"DIRECT": codes.DIRECT, "IER": codes.BY_TRAFFIC, "SERVICE": codes.BY_SERVICE}


class Flow(NamedTuple):
    start: int
    end: int
    source: int
    destination: int
    service: int
    port: int
    load: float
    blocked_reward: float = 0.0


class Change(NamedTuple):
    start: int
    end: int
    node: int
    part: int
    state: int
    trigger: int = codes.DIRECT
    cause_node: int = 0
    cause_part: int = 0
    cause_state: int = 0


@dataclass
class Schedule:
    """What one side, green or Red, does in an episode."""

    flows: list[Flow] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    def write(self, flows: np.ndarray, changes: np.ndarray, routes: Routes) -> None:
        """Fills arrays of `codes.FLOW` and `codes.CHANGE`. Rows left over end at step 0, so they never act."""
        flows[:], changes[:] = 0, 0
        for row, flow in enumerate(self.flows):
            flows[row] = (*flow[:6], *routes.span(flow.source, flow.destination), False, *flow[6:])
        for row, change in enumerate(self.changes):
            changes[row] = (*change, False)


def read_schedule(
    scenario: Scenario, routes: Routes, entries: Iterable[items.Scheduled], draws: Sequence[Draw] = ({},)
) -> Schedule:
    """The schedule of some items. Given a campaign's possible `draws`, they may name SOURCE and TARGET."""
    by_island = {tuple(routes.islands[node] for node in draw.values()): draw for draw in draws}  # one stands for each

    def node(name: str, where: str) -> int:
        code = DRAWN.get(fold(name), 0)
        return code if code in draws[0] else scenario.node_index.find(name, where)

    schedule = Schedule()
    for item in entries:
        where = item.where
        if item.start_step > item.end_step:
            quirks.pass_over(where, "start_step is after end_step, so it never happens")
        if scenario.compat and not draws[0] and (fault := _why_idle(scenario, routes, item)):
            quirks.pass_over(where, f"{fault}, so it never happens")
            if isinstance(item, items.Ier):  # it keeps its place, since only Red's first flow can trigger a change
                schedule.flows.append(Flow(0, 0, 0, 0, 0, 0, 0.0))
        elif isinstance(item, items.Ier):
            source, destination = node(item.source, where), node(item.destination, where)
            for draw in by_island.values():
                routes.require(draw.get(source, source), draw.get(destination, destination), where)
            service, port = scenario.service_index.find(item.protocol, where), port_code(scenario, item.port)
            blocked_reward = scenario.settings.green_ier_blocked * item.mission_criticality
            schedule.flows.append(
                Flow(item.start_step, item.end_step, source, destination, service, port, item.load, blocked_reward)
            )
        elif isinstance(item, items.GreenPol):
            schedule.changes.append(_change(scenario, item, node(item.nodeId, where)))
        elif isinstance(item, items.RedPol):
            change = _change(scenario, item, node(item.targetNodeId, where))._replace(trigger=_TRIGGERS[item.initiator])
            if item.initiator == "SERVICE":
                change = change._replace(
                    cause_node=node(_needed(item, "sourceNodeId"), where),
                    cause_part=codes.SERVICE + scenario.service_index.find(_needed(item, "sourceNodeService"), where),
                    cause_state=_state_code(codes.SERVICE, _needed(item, "sourceNodeServiceState"), where),
                )
            schedule.changes.append(change)
    return schedule


def _why_idle(scenario: Scenario, routes: Routes, item: items.Scheduled) -> str | None:
    """A fault that PrimAITE runs with, since it looks at an item's nodes and route only when it needs them."""
    if scenario.settings.random_red_agent and isinstance(item, items.GreenIer):  # that agent floods its destination
        return None
    names = [getattr(item, key) for key in ("source", "destination", "nodeId", "targetNodeId") if hasattr(item, key)]
    nodes = [node for name in names if (node := scenario.node_index.get(name)) is not None]
    if len(nodes) == len(names):
        return "no route joins its ends" if len({routes.islands[node] for node in nodes}) > 1 else None
    is_due = max(item.start_step, 1) <= min(item.end_step, scenario.settings.episode_steps)
    return None if is_due else "it names an unknown node, but at no step of the episode"


def port_code(scenario: Scenario, port: str) -> int:
    """A flow's port as firewall rules hold it. An unlisted port matches only the rules for any port."""
    position = scenario.port_index.get(port)
    return -1 if position is None else position + 1


def _change(scenario: Scenario, item: items.Pol, node: int) -> Change:
    part = _PARTS[item.type]
    state = _state_code(part, item.state, item.where)
    if part == codes.SERVICE:
        part += scenario.service_index.find(_needed(item, "protocol"), item.where)
    return Change(item.start_step, item.end_step, node, part, state)


def _needed(item: items.Pol, name: str) -> str:
    """A field that only some patterns of life have."""
    if (value := getattr(item, name)) is None:
        raise InputError(f"{item.where}: {name} is missing.")
    return value


def _state_code(part: int, name: str, where: str) -> int:
    names = codes.STATE_NAMES[part][1:]
    if (spelt := fold(name).upper()) not in names:
        raise InputError(f"{where}: {name!r:.60} is not a state of this part of a node. {suggest(name, names)}")
    return names.index(spelt) + 1
