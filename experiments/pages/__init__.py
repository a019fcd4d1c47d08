"""One look for every report: a self-contained HTML page, and figures fit for a paper."""

from .figures import COLORS, figure_style, label, save_figure
from .marks import created_by
from .page import write_page

__all__ = ["COLORS", "created_by", "figure_style", "label", "save_figure", "write_page"]
