"""The shared matplotlib style. Figures are plain `Figure` objects, so pyplot and a display are never needed."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullFormatter

from ...common.spreadsheet import printable
from ...common.storage import write_file
from .marks import mark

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
    "pdf.fonttype": 42,  # TrueType, since publishers refuse the default, Type 3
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
    shown = printable(text)
    return shown if len(shown) <= width else f"{shown[: width // 2]}…{shown[1 - width // 2 :]}"


@figure_style()
def save_figure(figure: Figure, stem: Path, creator: str = "qblue", formats: Sequence[str] = ("svg", "png")) -> str:
    """Writes `stem` in each of `formats` atomically, and returns the SVG as a data URI for a page.

    Args:
        creator: Goes into each file's metadata, by which `created_by` knows the file again.
        formats: `svg`, and any of `png` and `pdf`.
    """
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatter):  # it writes mathtext, which the style turns off
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
    if layout := figure.get_layout_engine():  # once, where each save would draw the figure twice
        layout.execute(figure)
    options: dict[str, dict[str, Any]] = {  # without dates, so that the same data gives the same files
        "svg": {"metadata": {"Creator": mark(creator), "Date": None}},
        "png": {"metadata": {"Software": mark(creator)}},
        "pdf": {"metadata": {"Creator": mark(creator), "CreationDate": None}},
    }
    files = {suffix: io.BytesIO() for suffix in formats}
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        for suffix, file in files.items():
            figure.savefig(file, format=suffix, **options[suffix])
            write_file(stem.with_name(f"{stem.name}.{suffix}"), file.getvalue())
    return f"data:image/svg+xml;base64,{base64.b64encode(files['svg'].getvalue()).decode()}"
