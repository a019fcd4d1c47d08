"""The scripted defender: a reference that knows which attacks a scenario can make, and sees only the observation."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError
from . import codes
from .action_layout import rule_namer
from .schedule import Flow
from .simulator import Simulator

Test = tuple[int, int]  # an entry of the flat observation, and the value that it must have
Rule = tuple[int, ...]  # a DENY rule's source, destination, protocol and port, as the action table holds them

_DAMAGE = (codes.COMPROMISED, codes.OVERWHELMED)


class _Block(NamedTuple):
    """A rule that stops an attack. Each way for it to be in force is a list of tests that must all pass."""

    add: int
    remove: int
    in_force: list[list[Test]]


def scripted_defender(env: gymnasium.Env | VecEnv) -> Callable[[ArrayLike], NDArray[np.int64]]:
    """A function from a batch of observations to one action for each; a single observation gives a batch of one.

    In order of urgency it denies the traffic of a compromised host that it cannot clean, repairs any damage that it
    sees, and lifts a rule whose host is clean again. It keeps no state, and never learns what Red drew.

    Args:
        env: The built-in simulator, from `make` or `make_vec`.

    Raises:
        InputError: The environment is another, or its observation shows no node's state.
    """
    simulator = getattr(env.unwrapped, "simulator", None)
    if not isinstance(simulator, Simulator):
        raise InputError("The scripted defender needs the built-in simulator, since it reads the scenario's structure.")
    return _Defender(simulator)


class _Defender:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._scenario = simulator, simulator.scenario
        self._entries = {name: entry for entry, name in enumerate(simulator.layout.observation_names)}
        self._size = len(simulator.layout.observation_names)
        if not self._shows(0, codes.HARDWARE, codes.ON):
            raise InputError(
                f"{self._scenario.source}: the scripted defender needs to observe NODE_STATUSES or NODE_LINK_TABLE."
            )
        self._node_actions: dict[tuple[int, ...], int] = {}  # by node, target, operation and service
        self._rule_actions: dict[int, dict[Rule, int]] = {codes.ADD_RULE: {}, codes.REMOVE_RULE: {}}
        acted_on = simulator.worlds.nodes["acted_on"].tolist()
        for action, row in enumerate(simulator.worlds.actions[1:].tolist(), 1):
            if row[4] < 0:
                self._node_actions.setdefault((acted_on[row[0] - 1], *row[1:4]), action)
            elif row[1] == 0:
                self._rule_actions[row[0]].setdefault(tuple(row[2:6]), action)

        repairs = list(self._repairs())
        alarms: dict[Rule, dict[Test, None]] = defaultdict(dict)
        curable = {tests[0] for tests, _ in repairs}
        for alarm, flow in self._threats():
            if alarm not in curable and (rule := self._narrowest_rule(flow)):
                alarms[rule][alarm] = None
        blocks = {rule: block for rule in alarms if (block := self._block(rule)).in_force}

        self._needs_repair = _AnyOf([[tests] for tests, _ in repairs])
        self._alarmed = _AnyOf([[[alarm] for alarm in alarms[rule]] for rule in blocks])
        self._in_force = _AnyOf([block.in_force for block in blocks.values()])
        adds, removals = [block.add for block in blocks.values()], [block.remove for block in blocks.values()]
        self._responses = np.array([*adds, *(action for _, action in repairs), *removals, 0], np.int64)

    def __call__(self, observations: ArrayLike) -> NDArray[np.int64]:
        flat = np.reshape(observations, (-1, self._size))
        alarmed, in_force = self._alarmed(flat), self._in_force(flat)
        due = [alarmed & ~in_force, self._needs_repair(flat), in_force & ~alarmed, np.ones((len(flat), 1), bool)]
        return self._responses[np.hstack(due).argmax(axis=1)]

    def _shows(self, node: int, part: int, state: int) -> Test | None:
        labels = {codes.HARDWARE: "hardware", codes.OS: "OS", codes.FILES_SEEN: "files"}
        name = (
            f"{self._scenario.node_names[node]} {labels.get(part) or self._scenario.all_services[part - codes.SERVICE]}"
        )
        one_hot = f"{name} = {codes.STATE_NAMES[min(part, codes.SERVICE)][state]}"
        if one_hot in self._entries:
            return self._entries[one_hot], 1
        return (self._entries[name], state) if name in self._entries else None

    def _repairs(self) -> Iterator[tuple[list[Test], int]]:
        """The tests that show some damage, and the mildest action that mends it."""
        cures = [(codes.OS, codes.COMPROMISED, [("PATCH_OS", 0), ("RESET", 0)])]
        for service, state in product(range(len(self._scenario.services)), _DAMAGE):
            cures.append((codes.SERVICE + service, state, [("PATCH_SERVICE", service), ("RESET", 0)]))
        cures.append((codes.FILES_SEEN, codes.CORRUPT, [("REPAIR_FILES", 0), ("RESTORE_FILES", 0), ("RESET", 0)]))
        cures.append((codes.FILES_SEEN, codes.DESTROYED, [("RESTORE_FILES", 0), ("RESET", 0)]))
        if not self._scenario.compat:  # in PrimAITE a node never finishes booting
            cures.append((codes.HARDWARE, codes.OFF, [("TURN_ON", 0)]))
        green = self._simulator.green.changes
        meant_off = {change.node for change in green if change.part == codes.HARDWARE and change.state != codes.ON}

        for (node, item), (part, state, operations) in product(enumerate(self._scenario.nodes), cures):
            keys = [(node, *codes.NODE_OPERATIONS[operation], service) for operation, service in operations]
            actions = [self._node_actions[key] for key in keys if key in self._node_actions]
            if not actions or not item.managed:
                continue
            if part != codes.HARDWARE:
                tests = [self._shows(node, part, state), self._shows(node, codes.HARDWARE, codes.ON)]
            elif item.hardware_state == "ON" and node not in meant_off:
                tests = [self._shows(node, part, state)]
            else:
                continue
            yield [test for test in tests if test], actions[0]

    def _threats(self) -> Iterator[tuple[Test, Flow]]:
        """Each flow that Red may send, with the compromise that gives it away."""
        for attack in self._simulator.red.attacks():
            held = [c for c in attack.changes if c.part >= codes.SERVICE and c.state == codes.COMPROMISED]
            for flow in attack.flows:
                if self._simulator.worlds.nodes[flow.source].needs_service:
                    node, part = flow.source, codes.SERVICE + flow.service
                elif held:  # a switch only relays, and shows nothing itself
                    node, part = held[0].node, held[0].part
                else:
                    continue
                if alarm := self._shows(node, part, codes.COMPROMISED):
                    yield alarm, flow

    def _narrowest_rule(self, flow: Flow) -> Rule | None:
        """Of Blue's DENY rules that name the flow's source, the one that stops least besides the flow."""
        source, destination = self._simulator.worlds.nodes["address"][[flow.source, flow.destination]].tolist()
        rules = product([source], *([value, codes.ANY] for value in (destination, flow.service + 1, flow.port)))
        return next((rule for rule in rules if source and rule in self._rule_actions[codes.ADD_RULE]), None)

    def _block(self, rule: Rule) -> _Block:
        scenario = self._scenario
        ways = [[f"{rule_namer(scenario.node_names, scenario.services, scenario.ports)(0, *rule)} = in force"]]
        if ways[0][0] not in self._entries:
            names = (scenario.node_names, scenario.node_names, scenario.services, scenario.ports)
            values = ["DENY", *(of[code - 1] if code else "ANY" for of, code in zip(names, rule, strict=True))]
            columns = list(zip(("permission", "source", "destination", "protocol", "port"), values, strict=True))
            slots = range(scenario.settings.max_number_acl_rules - 1)
            ways = [[f"rule {slot} {column} = {value}" for column, value in columns] for slot in slots]
        in_force = [[(self._entries[name], 1) for name in way] for way in ways if way[0] in self._entries]
        return _Block(self._rule_actions[codes.ADD_RULE][rule], self._rule_actions[codes.REMOVE_RULE][rule], in_force)


class _AnyOf:
    """Checks many conditions at once. A condition holds when all the tests in any one of its lists pass."""

    def __init__(self, conditions: list[list[list[Test]]]) -> None:
        ways = [way for condition in conditions for way in condition]
        self._entries, self._values = np.array([test for way in ways for test in way], np.int64).reshape(-1, 2).T
        self._first_tests = np.cumsum([0, *map(len, ways)])[:-1]
        self._first_ways = np.cumsum([0, *map(len, conditions)])[:-1]

    def __call__(self, observations: NDArray[np.generic]) -> NDArray[np.bool_]:
        """Shape (batch, conditions)."""
        passed = np.logical_and.reduceat(observations[:, self._entries] == self._values, self._first_tests, axis=1)
        return np.logical_or.reduceat(passed, self._first_ways, axis=1)
