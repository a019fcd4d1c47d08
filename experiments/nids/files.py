"""The files that `score` and `evaluate` write, and how each is told from a user's file of the same name."""

from pathlib import Path

from ...common.ownership import FileKind

CREATOR = "qblue nids evaluate"
REPORT_FILE, METRICS_FILE = "report.html", "metrics.json"
FIGURE_FILES = "curves.png", "curves.svg", "scores.png", "scores.svg"
VERDICTS = FileKind("a file of verdicts", rb"\Arow,attack,score(,features)?(\n|,file,line,)")

_NAME = "part of a detector's report"
_METRICS = FileKind(_NAME, rb'\A\{\s*"rows": \d+,\s*"accuracy": .{,600}"(without_)?rows_in_training": ')
# Release 0.1.0 left no marks. Its metrics, which say nothing of drift, vouch for files that look as its own did.
_UNMARKED_METRICS = FileKind(_NAME, rb'\A(?!.*"drift": )' + _METRICS.signature.removeprefix(rb"\A"))
_UNMARKED = {
    ".html": rb"<title>Intrusion detector evaluation",
    ".png": rb"\A\x89PNG.{12}\x00\x00\x05\xa0.{,40}Software\x00Matplotlib",
    ".svg": rb'\A(?!.{,2000}<dc:date>).{,400}width="518\.4pt".{,2000}Matplotlib',
}


def report_files(out: Path, *, force: bool) -> list[Path]:
    """The files of an earlier report in `out`, once it is certain that a new one would replace nothing else."""
    from ..pages import created_by

    kinds: dict[str, FileKind] = dict.fromkeys((REPORT_FILE, *FIGURE_FILES), created_by(CREATOR, _NAME))
    if _UNMARKED_METRICS.matches(out / METRICS_FILE):
        kinds = {name: FileKind(_NAME, _UNMARKED[Path(name).suffix]) for name in kinds}
    kinds[METRICS_FILE] = _METRICS
    for name, kind in kinds.items():
        kind.check_replaceable(out / name, force=force)
    return [out / name for name in kinds if (out / name).exists()]
