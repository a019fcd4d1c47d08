"""The shared matplotlib style. Figures are plain `Figure` objects, so pyplot and a display are never needed."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullFormatter

from ...common.storage import write_file

# Okabe and Ito's palette, which colour-blind readers can tell apart, and two of Paul Tol's colours.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933")

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "figure.figsize": (6.4, 3.4),
    "font.size": 9,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "svg.hashsalt": "qblue",  # the same data gives the same file
    "text.parse_math": False,  # a `$` in a user's name is a dollar sign
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Build figures inside this, as `with figure_style():` or under `@figure_style()`."""
    with matplotlib.style.context(_STYLE, after_reset=True):
        yield


def label(text: object, width: int = 40) -> str:
    """A user's text for a figure: control characters, which SVG forbids, as escapes, and cut to `width`."""
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))
    return shown if len(shown) <= width else f"{shown[: width // 2]}…{shown[1 - width // 2 :]}"


@figure_style()
def save_figure(figure: Figure, stem: Path) -> str:
    """Writes `stem`.svg and `stem`.png atomically, and returns the SVG as a data URI for a page."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatter):  # it writes mathtext, which the style turns off
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
    if layout := figure.get_layout_engine():  # once, where each save would draw the figure twice
        layout.execute(figure)
    svg, png = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", metadata={"Date": None})
        figure.savefig(png, format="png")
    write_file(stem.with_name(f"{stem.name}.svg"), svg.getvalue())
    write_file(stem.with_name(f"{stem.name}.png"), png.getvalue())
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
