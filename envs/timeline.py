"""Draws one episode: the nodes' conditions, Red's moves, Blue's actions and the reward, against time."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import rc_context
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..common.errors import InputError
from ..common.ownership import FileKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NODE_ROWS, MAX_RED_ROWS, MAX_BLUE_ROWS = 40, 24, 14

RED, BLUE = "#c0392b", "#0b62a4"
CONDITIONS = {  # a node shows the last that applies
    "good": "#e9f1e7",
    "patching or repairing": "#8cc4ea",
    "files damaged": "#9a6fb0",
    "compromised": RED,
    "overwhelmed": "#f0a030",
    "off or restarting": "#666666",
    "disconnected": "#b8b8b8",
}

_CREATOR, _CREATOR_KEYS = "qblue timeline", {".png": "Software", ".svg": "Creator", ".pdf": "Creator"}
TIMELINE = FileKind("a timeline", rb"(Software\0|<dc:title>|/Creator \()" + _CREATOR.encode())

Rows = dict[str, np.ndarray]  # by label, one code per step


@dataclass(frozen=True)
class Timeline:
    """
    Attributes:
        nodes: Each code is a position in `CONDITIONS`.
        red: Each code is 0 for not tried, 1 for failed or 2 for succeeded.
        blue: The same.
        outcomes: The words for failing and succeeding.
        green_title: What `green_lost` counts.
        green_lost: Shape (steps,).
        rewards: Shape (steps,).
    """

    nodes: Rows
    red: Rows
    blue: Rows
    outcomes: tuple[str, str]
    green_title: str
    green_lost: np.ndarray
    rewards: np.ndarray

    def save(self, path: str | Path, title: str = "") -> Figure:
        """Draws it. The suffix of `path` sets the format, such as .png, .svg or .pdf."""
        with rc_context({"text.parse_math": False, "font.size": 8, "axes.titlesize": 9, "axes.titlelocation": "left"}):
            figure = self._draw(title)
            if Path(path).suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
                raise InputError(f"A timeline cannot be saved as {Path(path).suffix!r}. Use .png, .svg or .pdf.")
            key = _CREATOR_KEYS.get(Path(path).suffix.lower())
            figure.savefig(path, dpi=130, metadata=key and {key: _CREATOR})
        return figure

    def _draw(self, title: str) -> Figure:
        def moves(colour: str) -> dict[str, str]:
            return dict(zip(("not tried", *self.outcomes), ("#ffffff", "#cfcfcf", colour), strict=True))

        panels = [
            (self.nodes, CONDITIONS, "Nodes", MAX_NODE_ROWS),
            (self.red, moves(RED), "Red's moves", MAX_RED_ROWS),
            (self.blue, moves(BLUE), "Blue's actions", MAX_BLUE_ROWS),
        ]
        heights = [0.17 * max(min(len(rows), limit), 1) for rows, _, _, limit in panels] + [0.5, 0.9]
        figure = Figure(figsize=(11, sum(heights) + 2.3), layout="constrained")
        *bands, lost, reward = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        for axes, panel in zip(bands, panels, strict=True):
            _draw_rows(axes, *panel)
        edges = np.arange(len(self.rewards) + 1) + 0.5
        lost.stairs(self.green_lost, edges, fill=True, color="#4c8c4a")
        lost.set(title=self.green_title, ylim=(0, self.green_lost.max() + 1))
        lost.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        reward.plot(edges[1:] - 0.5, np.cumsum(self.rewards), color="black")
        reward.set(title=f"Reward so far (return {self.rewards.sum():.3f})", xlabel="Step", xlim=edges[[0, -1]])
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
    used = [item for code, item in enumerate(colours.items()) if code in image and item[1] != "#ffffff"]
    key = [Patch(color=colour, label=name) for name, colour in used]
    if [colour for _, colour in used] != [BLUE]:
        axes.legend(handles=key, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, borderpad=0, handlelength=1)


def _label(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."
