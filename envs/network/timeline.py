"""The timeline of an episode of the simulator."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from ...common.errors import InputError
from ..timeline import Rows, Timeline
from . import codes
from .episode import Episode, replay
from .scenario import Scenario
from .simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from stable_baselines3.common.vec_env import VecEnv


def can_draw_timeline(env: gymnasium.Env | VecEnv) -> bool:
    """Whether this is the built-in simulator. Other environments do not reveal Red's moves."""
    return isinstance(getattr(env.unwrapped, "simulator", None), Simulator)


def draw_timeline(
    env: gymnasium.Env | VecEnv, actions: Sequence[int], seed: int, path: str | Path, title: str = ""
) -> Figure:
    """Replays an episode and saves its picture. `env` itself is left as it is.

    Args:
        env: The built-in simulator, from `make` or `make_vec`.
        actions: What Blue played after `reset(seed=seed)`.
        seed: That seed. Environment i of a `VecEnv` has the batch's seed plus i.
        path: Its suffix sets the format, such as .png, .svg or .pdf.
        title: Written above the picture.
    """
    if not can_draw_timeline(env):
        raise InputError("A timeline needs the built-in simulator. Other environments do not reveal Red's moves.")
    unwrapped: Any = env.unwrapped
    scenario = unwrapped.simulator.scenario
    episode = replay(scenario, actions, seed)
    rows = _node_rows(scenario, episode), _red_rows(scenario, episode), _blue_rows(episode)
    timeline = Timeline(*rows, ("stopped", "got through"), "Green flows lost", episode.green_lost, episode.rewards)
    return timeline.save(path, title)


def _node_rows(scenario: Scenario, episode: Episode) -> Rows:
    files, hardware = episode.states[..., codes.FILES], episode.states[..., codes.HARDWARE]
    software = episode.states[..., np.r_[codes.OS, codes.SERVICE : episode.states.shape[2]]]
    troubles = [  # in the order of CONDITIONS
        (software == codes.PATCHING).any(axis=2) | (files >= codes.REPAIRING),
        (files == codes.CORRUPT) | (files == codes.DESTROYED),
        (software == codes.COMPROMISED).any(axis=2),
        (software == codes.OVERWHELMED).any(axis=2),
        hardware != codes.ON,
    ]
    worst = np.max([rank * trouble for rank, trouble in enumerate(troubles, 1)], axis=0)
    return dict(zip(scenario.node_names, worst.T, strict=True))


def _red_rows(scenario: Scenario, episode: Episode) -> Rows:
    """Like moves share a row, and rows go by their first attempt."""
    names, steps = scenario.node_names, np.arange(len(episode.rewards)) + 1
    parts = {codes.FILES: "files", codes.HARDWARE: "hardware", codes.OS: "OS"}
    parts |= dict(enumerate(scenario.all_services, codes.SERVICE))
    moves = []
    for history in episode.red_flows.T:
        flow = history[0]
        label = f"{scenario.all_services[flow.service]} traffic {names[flow.source]} -> {names[flow.destination]}"
        moves.append((label, flow, history["running"]))
    for history in episode.red_changes.T:
        change = history[0]
        state = codes.STATE_NAMES[min(change.part, codes.SERVICE)][change.state].lower()
        moves.append((f"{parts[change.part]} on {names[change.node]}: {state}", change, history["happened"]))
    rows: Rows = {}
    for label, move, succeeded in sorted(moves, key=lambda move: move[1].start):
        if (tried := (move.start <= steps) & (steps <= move.end)).any():
            rows[label] = np.maximum(rows.get(label, 0), tried + succeeded)
    return rows


def _blue_rows(episode: Episode) -> Rows:
    played = np.array(episode.actions)
    return {name: 2 * (played == name) for name in dict.fromkeys(episode.actions) if name != "do nothing"}
