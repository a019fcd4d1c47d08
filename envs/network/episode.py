"""Plays an episode again, and keeps what happened behind the observations."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from .scenario import Scenario
from .simulator import Simulator


@dataclass(frozen=True, eq=False)
class Episode:
    """Row t of each array by step holds how things stood after step t + 1.

    Attributes:
        actions: The name of Blue's action in each step.
        rewards: Shape (steps,).
        states: Shape (steps, nodes, parts); `codes` numbers the parts and states.
        green_lost: Shape (steps,). How many green flows ran in the reference network but not here.
        red_flows: Shape (steps, flows) of `codes.FLOW`.
        red_changes: Shape (steps, changes) of `codes.CHANGE`.
    """

    actions: Sequence[str]
    rewards: NDArray[np.float64]
    states: NDArray[np.uint8]
    green_lost: NDArray[np.int64]
    red_flows: np.ndarray
    red_changes: np.ndarray


def replay(scenario: Scenario, actions: Sequence[int], seed: int) -> Episode:
    """The episode that `actions` give after `reset(seed=seed)`."""
    if len(actions) == 0:
        raise InputError("An episode needs at least one action.")
    simulator = Simulator(scenario, 1)
    simulator.reset([seed])
    w, steps = simulator.worlds, []
    n_flows, n_changes = w.setup[0].n_green_flows, w.setup[0].n_green_changes
    for action in actions:
        simulator.actions[0] = index(action)
        simulator.step()
        should_run, runs = w.flows["running"][:, :n_flows]
        red = w.flows[1, n_flows:].copy(), w.changes[1, n_changes:].copy()
        steps.append((simulator.rewards[0], w.states[1].copy(), np.sum(should_run > runs), *red))
    names = simulator.layout.action_names
    return Episode([names[action] for action in actions], *(np.stack(column) for column in zip(*steps, strict=True)))
