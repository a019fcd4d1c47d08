"""Draws one episode: node states, Red's moves, Blue's actions and the reward, against time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from matplotlib import rc_context
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ...common.errors import InputError
from . import codes
from .episode import Episode, replay
from .scenario import Scenario
from .simulator import Simulator

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from stable_baselines3.common.vec_env import VecEnv

MAX_NODE_ROWS, MAX_RED_ROWS, MAX_BLUE_ROWS = 40, 24, 14

RED, BLUE = "#c0392b", "#0b62a4"
CONDITIONS = {  # a node shows the last that applies
    "good": "#e9f1e7",
    "patching or repairing": "#8cc4ea",
    "files damaged": "#9a6fb0",
    "compromised": RED,
    "overwhelmed": "#f0a030",
    "off or restarting": "#666666",
}
MOVES = {"not tried": "#ffffff", "stopped": "#cfcfcf", "got through": RED}

Rows = dict[str, np.ndarray]  # by label, one code per step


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
    with rc_context({"text.parse_math": False, "font.size": 8, "axes.titlesize": 9, "axes.titlelocation": "left"}):
        figure = _draw(scenario, replay(scenario, actions, seed), title)
        if Path(path).suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
            raise InputError(f"A timeline cannot be saved as {Path(path).suffix!r}. Use .png, .svg or .pdf.")
        figure.savefig(path, dpi=130)
    return figure


def _draw(scenario: Scenario, episode: Episode, title: str) -> Figure:
    panels = [
        (_node_rows(scenario, episode), CONDITIONS, "Nodes", MAX_NODE_ROWS),
        (_red_rows(scenario, episode), MOVES, "Red's moves", MAX_RED_ROWS),
        (_blue_rows(episode), {"idle": "#ffffff", "played": BLUE}, "Blue's actions", MAX_BLUE_ROWS),
    ]
    heights = [0.17 * max(min(len(rows), limit), 1) for rows, _, _, limit in panels] + [0.5, 0.9]
    figure = Figure(figsize=(11, sum(heights) + 2.3), layout="constrained")
    *bands, lost, reward = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for axes, panel in zip(bands, panels, strict=True):
        _draw_rows(axes, *panel)
    edges = np.arange(len(episode.rewards) + 1) + 0.5
    lost.stairs(episode.green_lost, edges, fill=True, color="#4c8c4a")
    lost.set(title="Green flows lost", ylim=(0, episode.green_lost.max() + 1))
    lost.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    reward.plot(edges[1:] - 0.5, np.cumsum(episode.rewards), color="black")
    reward.set(title=f"Reward so far (return {episode.rewards.sum():.3f})", xlabel="Step", xlim=edges[[0, -1]])
    figure.suptitle(_label(title, 120), fontsize=11)
    return figure


def _draw_rows(axes: Axes, rows: Rows, colours: dict[str, str], title: str, limit: int) -> None:
    """Draws the busiest rows, in their own order, and says how many there were."""
    busiest = set(sorted(rows, key=lambda label: -np.count_nonzero(rows[label]))[:limit])
    shown = {label: row for label, row in rows.items() if label in busiest}
    axes.set_title(f"{title} (the busiest {limit} of {len(rows)})" if len(rows) > limit else title)
    axes.set_yticks(range(len(shown)), [_label(label, 60) for label in shown])
    if not shown:
        axes.text(0.5, 0.45, "none", transform=axes.transAxes, ha="center", va="center")
        return
    image = np.array(list(shown.values()), int)
    extent = (0.5, image.shape[1] + 0.5, len(image) - 0.5, -0.5)
    palette = ListedColormap(list(colours.values()))
    axes.imshow(image, palette, vmin=0, vmax=len(colours) - 1, aspect="auto", interpolation="none", extent=extent)
    axes.hlines(np.arange(1, len(image)) - 0.5, *extent[:2], color="white", linewidth=1.5)
    if len(colours) > 2:
        used = [item for code, item in enumerate(colours.items()) if code in image and item[1] != "#ffffff"]
        key = [Patch(color=colour, label=name) for name, colour in used]
        axes.legend(handles=key, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, borderpad=0, handlelength=1)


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
    return {name: played == name for name in dict.fromkeys(episode.actions) if name != "do nothing"}


def _label(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."
