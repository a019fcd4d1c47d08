"""A report's files, and how each is told from a user's file of the same name."""

from pathlib import Path

from ...common.ownership import FileKind
from ..pages import created_by

CREATOR = "qblue report"
PAGE, SUMMARY = "report.html", "summary.json"
FIGURES: tuple[str, ...] = ("curves", "plateau", "plateaued", "returns-and-times")
FIGURE_FORMATS = ("svg", "png", "pdf")

_NAME = "a report's file"
_CSV_HEADERS = {  # CSV has no place for a mark
    "agents": b"agent,sampler,seeds,plateaued,censored,median_episodes,median_episodes_above,",
    "pairs": b"agent,other,ratio,ratio_above,ratio_below,",
    "runs": b"agent,name,episodes,finished,plateau_episode,final_level,seconds,qpu_seconds,",
    "evaluation": b"agent,env,mean,mean_low,mean_high,do_nothing,seeds,failed,",
}
_SUMMARY_OPENING = rb'\A\{\s*"format_version": \d+,\s*"env": [^\n]*\s*"unit": "[a-z ]+",\s*'
_KINDS = {
    PAGE: created_by(CREATOR, _NAME),
    **{f"{name}.{suffix}": created_by(CREATOR, _NAME) for name in FIGURES for suffix in FIGURE_FORMATS},
    **{f"table-{name}.tex": created_by(CREATOR, _NAME) for name in _CSV_HEADERS},
    **{f"table-{name}.csv": FileKind(_NAME, rb"\A" + header) for name, header in _CSV_HEADERS.items()},
    SUMMARY: FileKind(_NAME, _SUMMARY_OPENING),  # last, since it vouches for unmarked files
}

# Release 0.1.0 left no marks. Its summary, which has no finding, vouches for files that look as its own did:
# 6.4 inches wide, and at 200 dpi or with no date.
_UNMARKED_SUMMARY = FileKind(_NAME, _SUMMARY_OPENING + b'"do_nothing"')
_UNMARKED = {
    ".html": rb"\A<!doctype html>.*default-src 'none'; img-src data:.*<title>Episodes to plateau",
    ".png": rb"\A\x89PNG.{12}\x00\x00\x05\x00.{,40}Software\x00Matplotlib.{,80}pHYs\x00\x00\x1e\xc2",
    ".svg": rb'\A(?!.{,2000}<dc:date>).{,400}width="460\.8pt".{,2000}Matplotlib',
}


def report_files(out: Path) -> list[Path]:
    """The files in `out` that a report wrote."""
    return [out / name for name in _KINDS if _is_ours(out / name)]


def check_report_replaceable(out: Path) -> None:
    """Refuses a folder in which a report would overwrite something of the user's."""
    for name, kind in _KINDS.items():
        if not _is_ours(out / name):
            kind.check_replaceable(out / name)


def is_report_table(path: Path) -> bool:
    return path.name in _KINDS and _is_ours(path)


def _is_ours(path: Path) -> bool:
    return _KINDS[path.name].matches(path) or (
        path.suffix in _UNMARKED
        and _UNMARKED_SUMMARY.matches(path.with_name(SUMMARY))
        and FileKind(_NAME, _UNMARKED[path.suffix]).matches(path)
    )
