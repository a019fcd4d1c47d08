"""Writes observations, compiled. `observations.Observations` describes the same entries in the same order."""

import numpy as np

from .. import codes as c
from .traffic import holds, slots_in_use, total
from .worlds import Record, Worlds, helper


@helper
def observe(w: Worlds, observations: np.ndarray) -> None:
    """Fills `observations`, which is flat and has room for every world but the reference."""
    size = len(observations) // (len(w.states) - 1)
    for world in range(1, len(w.states)):
        out, at = observations[(world - 1) * size : world * size], 0
        for entry in range(size):
            out[entry] = 0
        for component in w.components:
            if component.kind == c.TABLE:
                at = _write_table(w, world, out, at)
            elif component.kind == c.STATUSES:
                at = _write_statuses(w, world, component.one_hot, out, at)
            elif component.kind == c.LEVELS:
                at = _write_levels(w, world, component, out, at)
            elif component.kind == c.FIREWALL:
                at = _write_firewall(w, world, component.one_hot, out, at)
            else:
                at = _write_rules_in_force(w.firewalls[world], w.blue_rules, component.one_hot, out, at)


@helper
def _put(out: np.ndarray, at: int, one_hot: bool, value: int, n_values: int) -> int:
    """Writes one category, and returns where the next entry goes."""
    if one_hot:
        out[np.uint64(at + np.int64(value))] = 1  # unsigned, which spares the check for a negative index
        return at + n_values
    out[at] = value
    return at + 1


@helper
def _write_table(w: Worlds, world: int, out: np.ndarray, at: int) -> int:
    n_services = w.loads.shape[2]
    for node in range(len(w.nodes)):
        out[at] = w.nodes[node].id
        for column in range(3 + n_services):
            out[at + 1 + column] = w.states[world, node, c.HARDWARE + column]
        at += 4 + n_services
    for link in range(len(w.links)):
        out[at] = w.links[link].id
        for service in range(n_services):
            out[at + 4 + service] = int(w.loads[world, link, service])
        at += 4 + n_services
    return at


@helper
def _write_statuses(w: Worlds, world: int, one_hot: bool, out: np.ndarray, at: int) -> int:
    for node in range(len(w.nodes)):
        for part in range(c.HARDWARE, c.SERVICE + w.loads.shape[2]):
            at = _put(out, at, one_hot, w.states[world, node, part], 7 if part == c.HARDWARE else 6)
    return at


@helper
def _write_levels(w: Worlds, world: int, component: Record, out: np.ndarray, at: int) -> int:
    levels = component.levels
    for link in range(len(w.links)):
        bandwidth = w.links[link].bandwidth
        for service in range(1 if component.combined else w.loads.shape[2]):
            load = total(w.loads[world, link]) if component.combined else w.loads[world, link, service]
            level = 0  # the lowest level means idle, and the highest full
            if load > 0:
                level = levels - 1 if load >= bandwidth else int(load / bandwidth // (1 / (levels - 2))) + 1
            at = _put(out, at, component.one_hot, level, levels)
    return at


@helper
def _write_firewall(w: Worlds, world: int, one_hot: bool, out: np.ndarray, at: int) -> int:
    n_slots, n_ends = w.firewalls.shape[1], len(w.nodes) + 2
    for slot in range(n_slots):
        rule = w.firewalls[world, slot]
        permission = source = destination = protocol = port = position = 0
        if rule[0] != c.EMPTY:
            permission = c.ALLOW if w.setup[0].compat and slot < n_slots - 1 else rule[0]  # PrimAITE shows no DENY
            source = w.nodes[rule[1] - 1].shown_as_source if rule[1] else 1
            destination = w.nodes[rule[2] - 1].shown_as_destination if rule[2] else 1
            protocol, port, position = rule[3] + 1, rule[4] + 1, slot
        at = _put(out, at, one_hot, permission, 3)
        at = _put(out, at, one_hot, source, n_ends)
        at = _put(out, at, one_hot, destination, n_ends)
        at = _put(out, at, one_hot, protocol, w.loads.shape[2] + 2)
        at = _put(out, at, one_hot, port, w.setup[0].n_ports + 2)
        at = _put(out, at, one_hot, position, n_slots)
    return at


@helper
def _write_rules_in_force(firewall: np.ndarray, rules: np.ndarray, one_hot: bool, out: np.ndarray, at: int) -> int:
    n_slots = slots_in_use(firewall)
    for rule in range(len(rules)):
        in_force = False
        for slot in range(n_slots):
            in_force |= holds(firewall[slot], rules[rule])
        at = _put(out, at, one_hot, in_force, 2)
    return at
