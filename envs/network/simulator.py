"""A batch of episodes of one scenario, which the Gymnasium and SB3 interfaces both drive."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import prod
from random import Random
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ...common.errors import InputError
from ..layout import Layout
from . import codes, items, kernels, tables
from .action_layout import layout_from_table
from .actions import action_table
from .entities import with_entities
from .kernels.worlds import Worlds
from .observations import Observations
from .red import RandomRed, ScriptedRed
from .routes import Routes
from .scenario import Scenario, check_limit
from .schedule import read_schedule

MAX_ENVS = 1_024
MAX_BATCH_MIB = 2_048


class Simulator:
    """Runs `n_envs` episodes side by side. They start and end together.

    Attributes:
        worlds: The arrays that hold the state. Environment i is world i + 1.
        green: The schedule of green traffic and changes.
        red: The Red agent.
        actions: Shape (n_envs,). Fill it before each `step`.
        rewards: Shape (n_envs,). Each `step` overwrites it.
        clock: Steps since the reset; -1 before the first.
    """

    def __init__(self, scenario: Scenario, n_envs: int) -> None:
        check_limit(n_envs, MAX_ENVS, "environments", scenario.source)
        self.scenario, self.episode_steps, self.clock = scenario, scenario.settings.episode_steps, -1
        self._routes = routes = Routes(scenario)
        self.green = green = read_schedule(
            scenario, routes, [*scenario.all(items.GreenIer), *scenario.all(items.GreenPol)]
        )
        self.red = ScriptedRed(scenario, routes)  # read even if it is replaced, so that its mistakes are reported
        if scenario.settings.random_red_agent:
            self.red = RandomRed(scenario, routes, green)
        self.actions, self.rewards = np.zeros(n_envs, np.int64), np.zeros(n_envs)
        self._randoms = [Random() for _ in range(n_envs)]
        self._initial_states = tables.initial_states(scenario)
        self._initial_firewall = tables.initial_firewall(scenario)

        nodes, links, actions = tables.node_table(scenario), tables.link_table(scenario), action_table(scenario)
        self._observations = Observations(scenario, nodes, links, actions)
        self.observation_space, self.action_space = self._observations.space, spaces.Discrete(len(actions))
        self._size = n_envs * prod(self.observation_space.shape)

        n_worlds = n_envs + 1
        n_flows, n_changes = len(green.flows) + self.red.max_flows, len(green.changes) + self.red.max_changes
        world_bytes = n_flows * codes.FLOW.itemsize + n_changes * codes.CHANGE.itemsize
        world_bytes += 5 * self._initial_states.size + 8 * len(links) * len(scenario.services)
        mebibytes = (n_worlds * world_bytes + 8 * self._size) >> 20
        check_limit(mebibytes, MAX_BATCH_MIB, "MiB for this many environments", scenario.source)
        flows, changes = np.zeros((n_worlds, n_flows), codes.FLOW), np.zeros((n_worlds, n_changes), codes.CHANGE)
        green.write(flows[0], changes[0], routes)
        flows[1:], changes[1:] = flows[0], changes[0]
        self.worlds = Worlds(
            setup=self._setup(),
            nodes=nodes,
            links=links,
            hops=routes.hops(),
            actions=actions,
            states=np.zeros((n_worlds, *self._initial_states.shape), np.uint8),
            timers=np.zeros((n_worlds, *self._initial_states.shape), np.int32),
            loads=np.zeros((n_worlds, len(links), len(scenario.services))),
            firewalls=np.zeros((n_worlds, *self._initial_firewall.shape), np.int32),
            flows=flows,
            changes=changes,
            components=self._observations.plan,
            blue_rules=self._observations.blue_rules,
        )

    @cached_property
    def layout(self) -> Layout:
        scenario = self.scenario
        names = layout_from_table(
            self.worlds.actions,
            scenario.node_names,
            scenario.services,
            scenario.ports,
            self.episode_steps,
            node_ids=scenario.node_ids if scenario.compat else [str(n + 1) for n in range(len(scenario.nodes))],
            observation_names=self._observations.names(),
        )
        layout = with_entities(names, scenario, self._observations, self.worlds.nodes, self.worlds.actions)
        return replace(layout, at_rest=self._at_rest().tolist())

    def reset(self, seeds: Sequence[int | None]) -> NDArray[np.int64]:
        """Starts the next episodes, reseeding the environments whose seed is given, and returns flat observations."""
        w, green = self.worlds, self.green
        # PrimAITE leaves link loads and some node states over from the last episode. A seed always starts afresh.
        if not self.scenario.compat or self.clock < 0 or any(seed is not None for seed in seeds):
            w.states[:], w.timers[:], w.loads[:] = self._initial_states, 0, 0
        w.firewalls[:] = self._initial_firewall
        for world, (random, seed) in enumerate(zip(self._randoms, seeds, strict=True), 1):
            if seed is not None:
                random.seed(int(seed))
            red_flows, red_changes = w.flows[world, len(green.flows) :], w.changes[world, len(green.changes) :]
            self.red.draw(random).write(red_flows, red_changes, self._routes)
        self.worlds, self.clock = w._replace(hops=self._routes.hops()), 0
        observations = np.empty(self._size, np.int64)
        kernels.restart(self.worlds, self._initial_states, observations)
        return observations

    def step(self) -> NDArray[np.int64]:
        """Plays `actions`, fills `rewards`, and returns the observations, flat and newly allocated."""
        if self.clock < 0:
            raise ResetNeeded("Call reset before step.")
        observations = np.empty(self._size, np.int64)
        if not self._step(self.worlds, self.clock + 1, self.actions, self.rewards, observations):
            unknown = next(action for action in self.actions if action not in self.action_space)
            raise InputError(f"{self.scenario.source} has actions 0 to {self.action_space.n - 1}, not {unknown}.")
        self.clock += 1
        return observations

    def _at_rest(self) -> NDArray[np.int64]:
        """The observation after one idle step of a copy. An episode's first shows no traffic yet."""
        twin, n_envs = copy(self), len(self.actions)
        twin.worlds, twin._randoms = Worlds(*map(np.copy, self.worlds)), [Random() for _ in range(n_envs)]
        twin.actions, twin.rewards = np.zeros_like(self.actions), np.zeros_like(self.rewards)
        twin.reset([0] * n_envs)
        return twin.step().reshape(n_envs, -1)[0]

    @cached_property
    def _step(self) -> Callable[..., bool]:
        return kernels.step_for(self.worlds, self.clock, self.actions, self.rewards, np.empty(self._size, np.int64))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_step"}  # compiled code does not pickle

    def _setup(self) -> np.ndarray:
        settings, setup = self.scenario.settings, np.zeros(1, codes.SETUP)
        setup["compat"], setup["n_ports"] = self.scenario.compat, len(self.scenario.ports)
        setup["n_green_flows"], setup["n_green_changes"] = len(self.green.flows), len(self.green.changes)
        setup["durations"], setup["state_rewards"] = settings.durations(), settings.state_rewards()
        setup["red_flow_reward"] = settings.red_ier_running
        return setup
