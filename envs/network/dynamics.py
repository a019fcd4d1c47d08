"""The rules of the game, compiled. Each step advances a batch of worlds that share one network and one clock.

World 0 is the reference: the network as it would be without Red or Blue. Rewards measure the others against it.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from . import codes as c

# The kernels allocate nothing, so counting references to their arrays would be wasted time.
kernel = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
helper = njit(error_model="numpy", _nrt=False, forceinline=True)

Record = Any  # one element of a structured array


class Worlds(NamedTuple):
    """All that a step reads and writes. Indices in these arrays were checked when they were built."""

    setup: np.ndarray  # (1,) of SETUP
    nodes: np.ndarray  # (nodes,) of NODE
    links: np.ndarray  # (links,) of LINK
    hops: np.ndarray  # (hops,) of HOP
    actions: np.ndarray  # (actions, 7)
    states: np.ndarray  # (worlds, nodes, parts)
    timers: np.ndarray  # (worlds, nodes, parts): steps until a passing state ends
    loads: np.ndarray  # (worlds, links, services)
    firewalls: np.ndarray  # (worlds, rules, 5)
    flows: np.ndarray  # (worlds, flows) of FLOW, the green ones first
    changes: np.ndarray  # (worlds, changes) of CHANGE, the green ones first


@kernel
def advance(w: Worlds, step: int, chosen: np.ndarray, rewards: np.ndarray) -> bool:
    """Plays `chosen[i]` in world i + 1 and writes `rewards[i]`. Does nothing, and says so, if an action is unknown."""
    for action in chosen:
        if not 0 <= action < len(w.actions):
            return False
    for world in range(len(w.states)):
        if world > 0:
            _act(w, world, w.actions[chosen[world - 1]])
        _pass_time(w, world)
        _run_green_changes(w, world, step)
        reward = _run_flows(w, world, step)
        if world > 0:
            _run_red_changes(w, world, step)
            rewards[world - 1] = reward + _state_reward(w, world)
    return True


@kernel
def restore_nodes(w: Worlds, initial: np.ndarray) -> None:
    """Asks each part to take its initial state, as PrimAITE does. `_set` may decline, which leaves the old state."""
    for world in range(len(w.states)):
        for node in range(len(initial)):
            _set(w, world, node, c.HARDWARE, initial[node, c.HARDWARE])
            for part in range(initial.shape[1]):
                if part != c.HARDWARE and part != c.FILES_SEEN:
                    _set(w, world, node, part, initial[node, part])


@kernel
def _set(w: Worlds, world: int, node: int, part: int, state: int) -> None:
    parts = w.states[world, node]
    if part != c.HARDWARE and (parts[part] == 0 or parts[c.HARDWARE] == c.OFF):
        return
    if part >= c.SERVICE and state == c.COMPROMISED and parts[part] == c.PATCHING:
        return
    parts[part] = state
    if part != c.HARDWARE or not w.setup[0].compat:  # PrimAITE times only the resets that Blue orders
        w.timers[world, node, part] = w.setup[0].durations[min(part, c.SERVICE), state]
    if part == c.FILES and state != c.CORRUPT and state != c.DESTROYED:  # damage stays unseen until a scan
        parts[c.FILES_SEEN] = state


@helper
def _act(w: Worlds, world: int, action: np.ndarray) -> None:
    if action[4] >= 0:
        _edit_firewall(w, w.firewalls[world], action)
        return
    node, target, operation = w.nodes[action[0] - 1].acted_on, action[1], action[2]
    if node < 0 or target == 0 or not w.nodes[node].managed:
        return
    parts = w.states[world, node]
    if target == c.ON_HARDWARE:
        part, state = c.HARDWARE, (c.BOOTING, c.OFF, c.RESETTING)[operation - 1]
        if operation != c.TURN_OFF and parts[part] != (c.OFF if operation == c.TURN_ON else c.ON):
            return
        if operation == c.RESET:
            w.timers[world, node, part] = w.setup[0].durations[part, state]
    elif target == c.ON_FILES:
        part, state = ((c.SCAN, c.SCANNING), (c.FILES, c.REPAIRING), (c.FILES, c.RESTORING))[operation - 1]
        if operation == c.REPAIR and parts[part] == c.DESTROYED:
            return
    else:
        part, state = c.OS if target == c.ON_OS else c.SERVICE + action[3], c.PATCHING
    _set(w, world, node, part, state)


@helper
def _edit_firewall(w: Worlds, firewall: np.ndarray, action: np.ndarray) -> None:
    source = np.int32(w.nodes[action[2] - 1].address if action[2] else c.ANY)
    destination = np.int32(w.nodes[action[3] - 1].address if action[3] else c.ANY)
    if action[0] == 0 or (action[2] and not source) or (action[3] and not destination):
        return
    rule = (np.int32(action[1] + 1), source, destination, action[4], action[5])
    compat, slots, position = w.setup[0].compat, len(firewall) - 1, action[6]
    if action[0] == c.REMOVE_RULE or not compat:  # adding a rule again moves it
        for slot in range(slots):
            if holds(firewall[slot], rule):
                firewall[slot] = 0
    if action[0] == c.ADD_RULE:
        free = position
        while free < slots and firewall[free, 0] != c.EMPTY:
            free += 1
        if free == slots or (compat and free != position):
            return
        for column in range(5):
            for slot in range(free, position, -1):
                firewall[slot, column] = firewall[slot - 1, column]
            firewall[position, column] = rule[column]


@helper
def holds(slot: np.ndarray, rule: Any) -> bool:
    return (
        slot[0] == rule[0] and slot[1] == rule[1] and slot[2] == rule[2] and slot[3] == rule[3] and slot[4] == rule[4]
    )


@helper
def _pass_time(w: Worlds, world: int) -> None:
    for node in range(len(w.nodes)):
        parts, timers = w.states[world, node], w.timers[world, node]
        hardware = parts[c.HARDWARE]
        passing = hardware == c.RESETTING or (hardware > c.RESETTING and not w.setup[0].compat)
        if passing and _ends(timers, c.HARDWARE):
            parts[c.HARDWARE] = c.OFF if hardware == c.SHUTTING_DOWN else c.ON
            for part in range(len(parts) if hardware != c.SHUTTING_DOWN else 0):
                if parts[part] and (part == c.FILES or part == c.OS or part >= c.SERVICE):
                    parts[part] = c.GOOD
        if parts[c.FILES] >= c.REPAIRING and _ends(timers, c.FILES):
            parts[c.FILES] = parts[c.FILES_SEEN] = c.GOOD
        if parts[c.SCAN] == c.SCANNING and _ends(timers, c.SCAN):
            parts[c.SCAN], parts[c.FILES_SEEN] = c.IDLE, parts[c.FILES]
        for part in range(c.OS, len(parts)):
            if parts[part] == c.PATCHING and part != c.FILES_SEEN and _ends(timers, part):
                parts[part] = c.GOOD


@helper
def _ends(timers: np.ndarray, part: int) -> bool:
    timers[part] = max(timers[part] - 1, 0)
    return timers[part] == 0


@helper
def _run_green_changes(w: Worlds, world: int, step: int) -> None:
    """Routine changes never undo Red's damage."""
    for index in range(w.setup[0].n_green_changes):
        change = w.changes[world, index]
        if change.start <= step <= change.end:
            now = w.states[world, change.node, change.part]
            damaged = (now == c.CORRUPT or now == c.DESTROYED) if change.part == c.FILES else now == c.COMPROMISED
            if change.part == c.HARDWARE or not damaged:
                _set(w, world, change.node, change.part, change.state)


@helper
def _run_red_changes(w: Worlds, world: int, step: int) -> None:
    for index in range(w.setup[0].n_green_changes, w.changes.shape[1]):
        change = w.changes[world, index]
        change.happened = change.start <= step <= change.end and _is_triggered(w, world, change)
        if change.happened:
            _set(w, world, change.node, change.part, change.state)


@helper
def _is_triggered(w: Worlds, world: int, change: Record) -> bool:
    if change.trigger == c.BY_SERVICE:
        return w.states[world, change.cause_node, change.cause_part] == change.cause_state
    if change.trigger == c.DIRECT:
        return True
    for index in range(w.setup[0].n_green_flows, w.flows.shape[1]):
        flow = w.flows[world, index]
        if flow.running and flow.destination == change.node:
            way_in = w.states[world, change.node, c.SERVICE + flow.service]
            if change.part < c.SERVICE or (way_in != 0 and way_in != c.PATCHING):
                return True
        if w.setup[0].compat:  # PrimAITE looks at Red's first flow only
            break
    return False


@helper
def _run_flows(w: Worlds, world: int, step: int) -> float:
    """Sends each flow that can run, in order, and returns the reward for traffic."""
    w.loads[world] = 0
    reward = 0.0
    for index in range(w.flows.shape[1]):
        flow, red = w.flows[world, index], index >= w.setup[0].n_green_flows
        flow.running = (
            flow.start <= step <= flow.end
            and _is_allowed(w, w.firewalls[world], flow)
            and _ends_are_ready(w, world, flow, red)
            and _route_is_open(w, world, flow, red)
        )
        if flow.running:
            for hop in range(flow.first_hop, flow.end_hop):
                w.loads[world, w.hops[hop].link, flow.service] += flow.load
            reward += w.setup[0].red_flow_reward if red else 0.0
        elif w.flows[0, index].running:
            reward += flow.blocked_reward
    return reward


@helper
def _is_allowed(w: Worlds, firewall: np.ndarray, flow: Record) -> bool:
    source, destination = w.nodes[flow.source].address, w.nodes[flow.destination].address
    for slot in range(0 if w.setup[0].compat else len(firewall) - 1):  # in PrimAITE only the implicit rule acts
        rule = firewall[slot]
        if (
            rule[0] != c.EMPTY
            and (rule[1] == c.ANY or rule[1] == source)
            and (rule[2] == c.ANY or rule[2] == destination)
            and (rule[3] == c.ANY or rule[3] == flow.service + 1)
            and (rule[4] == c.ANY or rule[4] == flow.port)
        ):
            return rule[0] == c.ALLOW
    return firewall[-1, 0] == c.ALLOW


@helper
def _ends_are_ready(w: Worlds, world: int, flow: Record, red: bool) -> bool:
    sender = w.states[world, flow.source, c.SERVICE + flow.service]
    receiver = w.states[world, flow.destination, c.SERVICE + flow.service]
    sends = sender == c.COMPROMISED or (sender == c.GOOD and not red)
    receives = receiver != 0 if red else (receiver == c.GOOD or receiver == c.COMPROMISED)
    return (sends or not w.nodes[flow.source].needs_service) and (
        receives or not w.nodes[flow.destination].needs_service
    )


@helper
def _route_is_open(w: Worlds, world: int, flow: Record, red: bool) -> bool:
    for index in range(flow.first_hop, flow.end_hop):
        hop = w.hops[index]
        full = total(w.loads[world, hop.link]) + flow.load > w.links[hop.link].bandwidth
        if full or not _carries(w.states[world, hop.node], red):
            return False
    return _carries(w.states[world, flow.source], red)


@helper
def _carries(parts: np.ndarray, red: bool) -> bool:
    return parts[c.HARDWARE] == c.ON and (red or parts[c.OS] != c.PATCHING)


@helper
def total(loads: np.ndarray) -> float:
    summed = 0.0
    for service in range(len(loads)):
        summed += loads[service]
    return summed


@helper
def _state_reward(w: Worlds, world: int) -> float:
    rewards, reward = w.setup[0].state_rewards, 0.0
    for node in range(len(w.nodes)):
        if w.nodes[node].managed:
            of_node = 0.0
            for part in range(w.states.shape[2]):
                of_node += rewards[min(part, c.SERVICE), w.states[0, node, part], w.states[world, node, part]]
            reward += of_node
    return reward
