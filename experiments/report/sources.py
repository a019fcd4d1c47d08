"""Finds each agent's runs in studies, run folders and curve files."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...agents import Run, RunSettings
from ...common.errors import InputError
from ..plateau import Curve
from ..study.folder import DO_NOTHING, RUNS, StudyFile, agent_name
from .curve_files import read_curve_file
from .files import is_report_table

_PARALLEL_MONITOR = re.compile(r"\d+\.monitor\.csv")  # as `make_vec_env` names them
_KNOWN_FILES = re.compile(r"(.*monitor|average_reward_per_episode.*|episodes)\.csv", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Record(Curve):
    """One run, from wherever it came.

    Attributes:
        elapsed: (episodes,) wall seconds until the end of each episode, if known.
        per_step: `returns` are PrimAITE's averages per step.
        n_files: How many Monitor files of parallel environments were merged into it.
        settings: None for a curve from elsewhere.
        stored: The run itself, if it is ours.
    """

    name: str
    elapsed: np.ndarray | None = None
    per_step: bool = False
    n_files: int = 1
    qpu_seconds: float = 0.0
    settings: RunSettings | None = None
    stored: Run | None = None
    error: str | None = None

    @property
    def seconds(self) -> float | None:
        return float(self.elapsed[-1]) if self.elapsed is not None and len(self.elapsed) else None

    def first(self, episodes: int) -> "Record":
        elapsed = None if self.elapsed is None else self.elapsed[:episodes]
        finished = self.finished or len(self.returns) >= episodes
        return replace(self, returns=self.returns[:episodes], elapsed=elapsed, finished=finished)


def is_study(path: Path) -> bool:
    return (path / "study.json").is_file() or (path / RUNS).is_dir()


def read_sources(sources: Iterable[str | Path]) -> dict[str, list[Record]]:
    """Runs by agent. A source is a study, or `[NAME=]PATH` with PATH a file, a folder or a pattern."""
    records: dict[str, list[Record]] = defaultdict(list)
    loose: dict[str, dict[Path, Path]] = defaultdict(dict)
    for source in map(str, sources):
        if is_study(Path(source)):
            for agent, runs in _read_study(Path(source)).items():
                records[agent] += runs
            continue
        name, _, pattern = ("", "", source) if Path(source).exists() or "=" not in source else source.partition("=")
        for match in _matches(pattern):
            if is_study(match):
                raise InputError(f"{match} is a study, whose agents have their own names. Give it by itself.")
            if not (found := _find(match)):
                raise InputError(f"{match} holds no runs and no learning curves.")
            agent = name or (match.resolve().name if match.is_dir() else match.name.partition(".")[0]) or "agent"
            if not name and (match.name == "monitor.csv" or _PARALLEL_MONITOR.fullmatch(match.name)):
                agent = match.resolve().parent.name
            loose[agent] |= {path.resolve(): path for path in found}  # a file that is named twice is one run
    for agent, paths in loose.items():
        records[agent] += _read_all(paths.values())
    return dict(records)


def read_run(folder: Path, name: str) -> Record:
    run = Run(folder)
    return Record(
        np.asarray(run.rewards, float),
        run.finished,
        name=name,
        elapsed=np.cumsum(run.seconds),
        qpu_seconds=run.qpu_seconds,
        settings=run.settings,
        stored=run,
    )


def _read_study(study: Path) -> dict[str, list[Record]]:
    stored = StudyFile.read(study)
    records: dict[str, list[Record]] = {agent: [] for agent in stored.agents}
    present = {path.relative_to(study).as_posix() for path in (study / RUNS).glob("[!.]*/seed-*") if path.is_dir()}
    for relative in sorted(present | (stored.failures.keys() - {DO_NOTHING}), key=_naturally):
        folder, failure = study / relative, stored.failures.get(relative)
        try:
            runs = _read_all(_find(folder))
        except InputError as damage:  # one damaged run must not hide the others
            runs, failure = [], str(damage)
        if failure and not runs:
            runs = [Record(np.empty(0), False, name=folder.name)]
        records.setdefault(agent_name(folder.parent), []).extend(
            replace(run, name=folder.name, error=None if run.finished else failure) for run in runs
        )
    if not any(records.values()):
        raise InputError(f"{study} holds no runs. A study keeps them in {RUNS}/AGENT/seed-K.")
    return {agent: runs for agent, runs in records.items() if runs}


def _naturally(path: str | Path) -> list[str]:
    """A sort key under which seed-2 comes before seed-10."""
    return [part.zfill(20) for part in re.split(r"(\d+)", str(path))]


def _matches(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    matches = [path] if pattern and path.exists() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not pattern or not matches:
        raise InputError(f"{pattern or 'The path after NAME='} does not exist.")
    return sorted(matches, key=_naturally)


def _find(path: Path) -> list[Path]:
    """The run folders and curve files at or under `path`. Evaluation episodes are not training, so they stay out."""
    if path.is_file() or (path / "run.json").is_file():
        return [path]
    tables = [
        file
        for file in sorted(path.rglob("[!.]*.[cC][sS][vV]"), key=_naturally)
        if not {"eval", "evaluation"} & set(file.relative_to(path).parts) and not is_report_table(file)
    ]
    known = [file for file in tables if _KNOWN_FILES.fullmatch(file.name)]
    return [file.parent if file.with_name("run.json").is_file() else file for file in known or tables]


def _read_all(paths: Iterable[Path]) -> list[Record]:
    groups: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        groups[path.parent if _PARALLEL_MONITOR.fullmatch(path.name) else path].append(path)
    return [read_run(key, str(key)) if paths[0].is_dir() else _read_files(key, paths) for key, paths in groups.items()]


def _read_files(name: Path, paths: list[Path]) -> Record:
    """One run. Episodes of parallel environments all count, in the order in which they ended."""
    files = [read_curve_file(path) for path in paths]
    returns = np.concatenate([file.returns for file in files])
    if not len(returns):
        raise InputError(f"{name} holds no episodes.")
    if len(files) > 1 and any(file.started is None or file.ended is None for file in files):
        raise InputError(f"{name}: Monitor files of parallel environments need their first line, with t_start.")
    starts = [file.started or 0.0 for file in files]
    ends = [
        file.ended + (start - min(starts)) for file, start in zip(files, starts, strict=True) if file.ended is not None
    ]
    elapsed = np.concatenate(ends) if ends else None
    if elapsed is not None and len(files) > 1:
        order = np.argsort(elapsed, kind="stable")
        returns, elapsed = returns[order], elapsed[order]
    return Record(returns, name=str(name), elapsed=elapsed, per_step=files[0].per_step, n_files=len(files))
