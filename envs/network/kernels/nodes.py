"""One step of the game, and how nodes change in it."""

import numpy as np

from .. import codes as c
from .traffic import edit_firewall, run_flows
from .worlds import Record, Worlds, helper


@helper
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
        reward = run_flows(w, world, step)
        if world > 0:
            _run_red_changes(w, world, step)
            rewards[world - 1] = reward + _state_reward(w, world)
    return True


@helper
def restore_nodes(w: Worlds, initial: np.ndarray) -> None:
    """Asks each part to take its initial state, as PrimAITE does. One that declines keeps the old state."""
    for world in range(len(w.states)):
        for node in range(len(initial)):
            _set(w, world, node, c.HARDWARE, initial[node, c.HARDWARE])
            for part in range(initial.shape[1]):
                if part != c.HARDWARE and part != c.FILES_SEEN:
                    _set_unless_patching(w, world, node, part, initial[node, part])


@helper
def _set(w: Worlds, world: int, node: int, part: int, state: int) -> None:
    parts = w.states[world, node]
    if part != c.HARDWARE and (parts[part] == 0 or parts[c.HARDWARE] == c.OFF):
        return
    parts[part] = state
    if part != c.HARDWARE or not w.setup[0].compat:  # PrimAITE times only the resets that Blue orders
        w.timers[world, node, part] = w.setup[0].durations[min(part, c.SERVICE), state]
    if part == c.FILES and state != c.CORRUPT and state != c.DESTROYED:  # damage stays unseen until a scan
        parts[c.FILES_SEEN] = state


@helper
def _set_unless_patching(w: Worlds, world: int, node: int, part: int, state: int) -> None:
    """A service that is being patched cannot be compromised, except by a green change."""
    if part < c.SERVICE or state != c.COMPROMISED or w.states[world, node, part] != c.PATCHING:
        _set(w, world, node, part, state)


@helper
def _act(w: Worlds, world: int, action: np.ndarray) -> None:
    if action[4] >= 0:
        edit_firewall(w, w.firewalls[world], action)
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
def _pass_time(w: Worlds, world: int) -> None:
    for node in range(len(w.nodes)):
        parts, timers = w.states[world, node], w.timers[world, node]
        hardware = parts[c.HARDWARE]
        passing = hardware == c.RESETTING if w.setup[0].compat else hardware >= c.RESETTING
        if passing and _ends(timers, c.HARDWARE):
            if hardware == c.SHUTTING_DOWN:
                parts[c.HARDWARE] = c.OFF
            else:
                _start_clean(parts)
        if parts[c.FILES] >= c.REPAIRING and _ends(timers, c.FILES):
            parts[c.FILES] = parts[c.FILES_SEEN] = c.GOOD
        if parts[c.SCAN] == c.SCANNING and _ends(timers, c.SCAN):
            parts[c.SCAN], parts[c.FILES_SEEN] = c.IDLE, parts[c.FILES]
        for part in range(c.OS, len(parts)):
            if parts[part] == c.PATCHING and part != c.FILES_SEEN and _ends(timers, part):
                parts[part] = c.GOOD


@helper
def _start_clean(parts: np.ndarray) -> None:
    parts[c.HARDWARE] = c.ON
    for part in range(len(parts)):
        if parts[part] and (part == c.FILES or part == c.OS or part >= c.SERVICE):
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
        change.happened = False
        if change.start <= step <= change.end and _is_triggered(w, world, change):
            _set_unless_patching(w, world, change.node, change.part, change.state)
            change.happened = w.states[world, change.node, change.part] == change.state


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
def _state_reward(w: Worlds, world: int) -> float:
    rewards, reward = w.setup[0].state_rewards, 0.0
    for node in range(len(w.nodes)):
        if w.nodes[node].managed:
            of_node = 0.0
            for part in range(w.states.shape[2]):
                of_node += rewards[min(part, c.SERVICE), w.states[0, node, part], w.states[world, node, part]]
            reward += of_node
    return reward
