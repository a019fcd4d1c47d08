"""The firewall, and the traffic that crosses the network in one step."""

from typing import Any

import numpy as np

from .. import codes as c
from .worlds import Record, Worlds, helper


@helper
def edit_firewall(w: Worlds, firewall: np.ndarray, action: np.ndarray) -> None:
    source = np.int32(w.nodes[action[2] - 1].address if action[2] else c.ANY)
    destination = np.int32(w.nodes[action[3] - 1].address if action[3] else c.ANY)
    if action[0] == 0 or (action[2] and not source) or (action[3] and not destination):
        return
    rule = (np.int32(action[1] + 1), source, destination, action[4], action[5])
    compat, slots, position = w.setup[0].compat, len(firewall) - 1, action[6]
    if action[0] == c.REMOVE_RULE:
        _remove(firewall, rule)
        return
    # PrimAITE needs the slot to be free. Otherwise the rules in the way move down, and an equal rule gives way.
    free = position
    while free < slots and firewall[free, 0] != c.EMPTY and (compat or not holds(firewall[free], rule)):
        free += 1
    if free == slots or (compat and free != position):
        return
    if not compat:
        _remove(firewall, rule)
    for column in range(5):
        for slot in range(free, position, -1):
            firewall[slot, column] = firewall[slot - 1, column]
        firewall[position, column] = rule[column]


@helper
def _remove(firewall: np.ndarray, rule: Any) -> None:
    for slot in range(len(firewall) - 1):
        if holds(firewall[slot], rule):
            firewall[slot, 0] = c.EMPTY


@helper
def holds(slot: np.ndarray, rule: Any) -> bool:
    return (
        slot[0] == rule[0] and slot[1] == rule[1] and slot[2] == rule[2] and slot[3] == rule[3] and slot[4] == rule[4]
    )


@helper
def slots_in_use(firewall: np.ndarray) -> int:
    """Every slot from this one to the implicit rule is empty."""
    count = len(firewall) - 1
    while count > 0 and firewall[count - 1, 0] == c.EMPTY:
        count -= 1
    return count


@helper
def run_flows(w: Worlds, world: int, step: int) -> float:
    """Sends each flow that can run, in order, and returns the reward for traffic."""
    for link in range(w.loads.shape[1]):
        for service in range(w.loads.shape[2]):
            w.loads[world, link, service] = 0
    reward = 0.0
    n_rules = 0 if w.setup[0].compat else slots_in_use(w.firewalls[world])  # in PrimAITE only the implicit rule acts
    for index in range(w.flows.shape[1]):
        flow, red = w.flows[world, index], index >= w.setup[0].n_green_flows
        flow.running = (
            flow.start <= step <= flow.end
            and _is_allowed(w, w.firewalls[world], n_rules, flow)
            and _ends_are_ready(w, world, flow, red)
            and _route_is_open(w, world, flow, red)
        )
        if flow.running:
            listed = flow.service < w.loads.shape[2]  # PrimAITE counts no other service's load
            for hop in range(flow.first_hop, flow.end_hop if listed else 0):
                w.loads[world, w.hops[hop].link, flow.service] += flow.load
            reward += w.setup[0].red_flow_reward if red else 0.0
        elif w.flows[0, index].running:
            reward += flow.blocked_reward
    return reward


@helper
def _is_allowed(w: Worlds, firewall: np.ndarray, n_rules: int, flow: Record) -> bool:
    source, destination = w.nodes[flow.source].address, w.nodes[flow.destination].address
    for slot in range(n_rules):
        rule = firewall[slot]
        if (
            rule[0] != c.EMPTY
            and (rule[1] == c.ANY or rule[1] == source)
            and (rule[2] == c.ANY or rule[2] == destination)
            and (rule[3] == c.ANY or rule[3] == flow.service + 1)
            and (rule[4] == c.ANY or rule[4] == flow.port)
        ):
            return rule[0] == c.ALLOW
    return firewall[len(firewall) - 1, 0] == c.ALLOW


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
