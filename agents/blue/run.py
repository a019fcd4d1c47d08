"""A run's folder: its settings, its episodes and where its checkpoint lies."""

import csv
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from hashlib import sha256
from importlib.metadata import version
from math import isfinite
from pathlib import Path
from platform import python_version
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ...common.storage import read_json, write_file, write_json
from .settings import SAMPLED, RunSettings

FORMAT_VERSION = 1
INFO, EPISODES, CHECKPOINT, EVENTS, LEDGER = (
    "run.json",
    "episodes.csv",
    "checkpoint.safetensors",
    "tensorboard",
    "qpu-ledger",
)
_OFF_UNLESS_STORED = {"level_actions": False, "coupling_limit": 0.0}  # some stored runs lack these keys
_LIBRARIES = ("qblue", "stable-baselines3", "sb3-contrib", "torch", "gymnasium", "numpy", "numba", "dwave-system")


class Episode(NamedTuple):
    steps: int
    reward: float
    seconds: float


class Run:
    """A stored training run.

    Attributes:
        path: Its folder.
        info: The content of `run.json`.
        settings: Its settings, with the preset's values filled in.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.info = read_json(self.path / INFO, FORMAT_VERSION)
        stored = RunSettings.parse(self.info.get("settings"), self.path / INFO)
        unnamed = {name: off for name, off in _OFF_UNLESS_STORED.items() if name not in stored.model_fields_set}
        self.settings = stored.model_copy(update=unnamed).resolved()
        if not (isinstance(self.info.get("episodes"), int) and isinstance(self.info.get("qpu_seconds"), int | float)):
            raise InputError(f"{self.path / INFO} is damaged: `episodes` and `qpu_seconds` must be numbers.")

    @property
    def finished(self) -> bool:
        return self.info["episodes"] >= self.settings.episodes

    @property
    def qpu_seconds(self) -> float:
        """QPU access time; estimated from D-Wave's timing model when the sampler was the emulator."""
        return self.info["qpu_seconds"]

    @property
    def rewards(self) -> NDArray[np.float64]:
        """Each episode's undiscounted return, shape (episodes,)."""
        return np.array([episode.reward for episode in self.episodes])

    @property
    def seconds(self) -> NDArray[np.float64]:
        """Each episode's own wall time, updates included, shape (episodes,)."""
        return np.array([episode.seconds for episode in self.episodes])

    @cached_property
    def episodes(self) -> list[Episode]:
        path = self.path / EPISODES
        try:
            with path.open(newline="", encoding="utf-8-sig") as file:
                rows = list(csv.DictReader(file))
            episodes = [Episode(int(row["steps"]), float(row["reward"]), float(row["seconds"])) for row in rows]
        except (OSError, ValueError, KeyError, TypeError, csv.Error) as error:
            raise InputError(f"{path} is missing or damaged ({error}). `qblue train --resume` rebuilds it.") from error
        if len(episodes) < self.info["episodes"] or not all(isfinite(sum(episode)) for episode in episodes):
            raise InputError(
                f"{path} has lost episodes or holds non-finite values. `qblue train --resume` rebuilds it."
            )
        return episodes

    def edited_input(self, settings: RunSettings) -> str | Path | None:
        """A scenario or training file of `settings` that is no longer what this run began with."""
        stored, now = self.info.get("input_checksums"), input_checksums(settings)
        edited = (name for name in now if isinstance(stored, dict) and stored.get(name) != now[name])
        return next((getattr(settings, name) for name in edited), None)


def write_run(
    folder: Path,
    settings: RunSettings,
    episodes: Sequence[Episode],
    sampler_statistics: Mapping[str, float],
    **facts: Any,
) -> None:
    """Writes `episodes.csv`, and then `run.json`, which vouches for it and also holds `facts`."""
    episodes = episodes[: settings.episodes]
    rows = (
        f"{number},{steps},{reward!r},{seconds:.6f}\n" for number, (steps, reward, seconds) in enumerate(episodes, 1)
    )
    write_file(folder / EPISODES, "episode,steps,reward,seconds\n" + "".join(rows))
    sampler = settings.sampler if settings.agent in SAMPLED else None
    info = {
        "format_version": FORMAT_VERSION,
        "episodes": len(episodes),
        "sampler": sampler,
        "emulated": sampler == "emulator",
        "qpu_seconds": sampler_statistics.get("qpu_seconds", 0.0),
        "sampler_statistics": sampler_statistics,
        **facts,
        "settings": settings.model_dump(mode="json"),
        "versions": _versions(),
    }
    write_json(folder / INFO, info)


def input_checksums(settings: RunSettings) -> dict[str, str]:
    """SHA-256 of the scenario and training files, by setting, so that a run is not resumed on an edited network."""
    paths = {"env": Path(settings.env.removeprefix("primaite:")), "training_config": settings.training_config}
    files = {name: _input_files(path) for name, path in paths.items() if path}
    return {name: sha256(b"".join(map(Path.read_bytes, own))).hexdigest() for name, own in files.items() if own}


def _input_files(path: Path) -> list[Path]:
    """Empty for the name of a packaged scenario, which a file or folder here may happen to share."""
    if (path / "schedule.yaml").is_file():
        return sorted(filter(Path.is_file, path.rglob("[!.]*.y*ml")))
    return [path] if path.suffix and path.is_file() else []


def default_folder(settings: RunSettings) -> Path:
    return Path("runs", f"{settings.env_name}-{settings.agent}-seed-{settings.seed}")


def settings_to_resume(folder: Path, settings: RunSettings) -> RunSettings:
    """The stored run's settings under those that were given explicitly, so that they need not be typed again."""
    if not (folder / INFO).exists():
        return settings
    return Run(folder).settings.with_changes(**settings.model_dump(exclude_unset=True, exclude_none=True))


def holds_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in (INFO, EPISODES, CHECKPOINT))


def remove_run(folder: Path) -> None:
    """Removes a run's own files and nothing else. The checkpoint goes first, so that it is never left orphaned."""
    for name in (CHECKPOINT, EPISODES, INFO, LEDGER):
        (folder / name).unlink(missing_ok=True)
    for events in (folder / EVENTS).glob("events.out.tfevents.*"):
        events.unlink()


@cache
def _versions() -> dict[str, str]:
    return {"python": python_version()} | {name: version(name) for name in _LIBRARIES}
