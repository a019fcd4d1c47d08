"""A run's episodes, as episodes.csv and the checkpoint hold them."""

import csv
import json
from collections.abc import Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError
from ...common.spreadsheet import as_csv
from ...common.storage import write_file

_COLUMNS = ("episode", "steps", "reward", "seconds")


class Episode(NamedTuple):
    """
    Attributes:
        reward: The undiscounted return; of several defenders, their mean.
        variant: Which entry of a PrimAITE schedule it was.
        defenders: Each one's return, if there are several.
    """

    steps: int
    reward: float
    seconds: float
    variant: str | None = None
    defenders: Mapping[str, float] = {}


def write_table(path: Path, episodes: Sequence[Episode]) -> None:
    has_variants, rows = any(episode.variant for episode in episodes), []
    for number, (steps, reward, seconds, variant, defenders) in enumerate(episodes, 1):
        rows.append(dict(zip(_COLUMNS, (number, steps, reward, round(seconds, 6)), strict=True)))
        rows[-1] |= {"variant": variant} if has_variants else {}
        rows[-1] |= {f"reward_{name}": value for name, value in defenders.items()}
    write_file(path, as_csv(rows) if rows else ",".join(_COLUMNS) + "\n")


def read_table(path: Path, at_least: int) -> list[Episode]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            episodes = list(map(_from_row, csv.DictReader(file, restkey="")))
    except (OSError, ValueError, KeyError, TypeError, csv.Error) as error:
        raise InputError(f"{path} is missing or damaged ({error}). `qblue train --resume` rebuilds it.") from error
    if len(episodes) < at_least or not all(isfinite(episode.reward + episode.seconds) for episode in episodes):
        raise InputError(f"{path} has lost episodes or holds non-finite values. `qblue train --resume` rebuilds it.")
    return episodes


def _from_row(row: dict[str, str]) -> Episode:
    returns = {name.removeprefix("reward_"): float(value) for name, value in row.items() if name.startswith("reward_")}
    variant = (row.get("variant") or "").removeprefix("'") or None
    return Episode(int(row["steps"]), float(row["reward"]), float(row["seconds"]), variant, returns)


def to_arrays(episodes: Sequence[Episode]) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {
        "episodes": np.array([episode[:3] for episode in episodes], np.float64).reshape(-1, 3)
    }
    if any(episode.variant or episode.defenders for episode in episodes):
        arrays["episode_labels"] = np.frombuffer(json.dumps([episode[3:] for episode in episodes]).encode(), np.uint8)
    return arrays


def from_arrays(arrays: Mapping[str, np.ndarray]) -> list[Episode]:
    rows = arrays["episodes"].tolist()
    labels = json.loads(arrays["episode_labels"].tobytes()) if "episode_labels" in arrays else [()] * len(rows)
    return [Episode(int(steps), *rest, *own) for (steps, *rest), own in zip(rows, labels, strict=True)]
