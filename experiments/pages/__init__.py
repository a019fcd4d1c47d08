"""One look for every report: a self-contained HTML page, and figures fit for a paper."""

from .figures import COLORS, figure_style, label, save_figure
from .page import write_page

__all__ = ["COLORS", "figure_style", "label", "save_figure", "write_page"]
