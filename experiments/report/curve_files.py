"""Learning curves in CSV: SB3 Monitor files, PrimAITE 2's average rewards, and `episode,reward` tables."""

import re
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...common.errors import InputError
from ...common.tables.blocks import read_blocks
from ...common.tables.header import NoHeader, find_header
from ...common.tables.text import TextTable
from ...common.tables.values import as_numbers, decimal_marks

MAX_BYTES = 64 * 2**20

_LARGEST = 1e100  # whose sums and squares are still finite
_PER_STEP = "average reward"
_REWARD_COLUMNS = ("r", "reward", "return", _PER_STEP)
_T_START = re.compile(r't_start"*: ?(\d+(?:\.\d+)?)')


@dataclass(frozen=True)
class CurveFile:
    """
    Attributes:
        returns: (episodes,) in order.
        per_step: The values are PrimAITE's averages per step, not sums.
        ended: (episodes,) seconds from the start until each episode ended, if the file says.
        started: The clock time of that start, if the file says.
    """

    returns: np.ndarray
    per_step: bool
    ended: np.ndarray | None
    started: float | None


def read_curve_file(path: Path) -> CurveFile:
    """Reads a curve as it was written, or as a spreadsheet saves it again.

    Raises:
        InputError: It holds no curve, or a value or episode is missing, repeated or not a number.
    """
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB for a curve.")
    with path.open("rb") as file:
        blocks = read_blocks(file.read, str(path))
        first = next(blocks)
        try:
            header = find_header(first, str(path))
        except NoHeader:
            raise _no_curve(path) from None
        positions = _positions(path, header.names)
        lines, columns = _read_columns(TextTable(chain([first], blocks), header, str(path)), positions)

    reward, *_ = positions
    order = np.argsort(columns.get("episode", lines), kind="stable")
    if "episode" in columns:
        _check_numbering(path, columns["episode"][order], lines[order])
    ended = np.cumsum(columns["seconds"][order]) if "seconds" in columns else columns.get("t")
    started = _T_START.search("".join(islice(first.lines(), header.line)))
    return CurveFile(columns[reward][order], reward == _PER_STEP, ended, float(started[1]) if started else None)


def _no_curve(path: Path) -> InputError:
    return InputError(
        f"{path} holds no learning curve. Expected the columns `r,l,t` (SB3's Monitor), "
        "`Episode,Average Reward` (PrimAITE 2) or `episode,reward`."
    )


def _positions(path: Path, header: list[str]) -> dict[str, int]:
    """Where the reward stands, and then whichever of the episode and the time the table has."""
    names = [" ".join(cell.replace("_", " ").casefold().split()) for cell in header]
    rewards = [name for name in _REWARD_COLUMNS if name in names]
    if not ({"r", "l", "t"} <= set(names) or ("episode" in names and rewards)):
        raise _no_curve(path)
    if twice := [name for name in rewards if names.count(name) > 1]:
        raise InputError(f"{path} has more than one column named {twice[0]!r}. Give one file per run.")
    return {name: names.index(name) for name in (rewards[0], "episode", "t", "seconds") if name in names}


def _read_columns(table: TextTable, positions: dict[str, int]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each row's line, and the named columns."""
    wanted = sorted(positions.values())
    marks = decimal_marks((cell for each in wanted for cell in table.sample(each, 100)), usual=table.usual_marks)
    lines, columns = [np.empty(0, int)], {name: [np.empty(0)] for name in positions}
    for rows in table.read(wanted, wanted, marks):
        lines.append(rows.numbers)
        for name, position in positions.items():
            columns[name].append(values := as_numbers(rows.columns[position], marks, rows.where).to_numpy())
            if len(bad := np.flatnonzero(~(abs(values) < _LARGEST))):
                raise InputError(f"{rows.where(bad[0])}: {name} must be a finite number, not {values[bad[0]]}.")
    return np.concatenate(lines), {name: np.concatenate(parts) for name, parts in columns.items()}


def _check_numbering(path: Path, episodes: np.ndarray, lines: np.ndarray) -> None:
    """A gap or a repeat would shift every later episode, and the plateau with it."""
    expected = np.arange(len(episodes)) + (0 if 0 in episodes[:1] else 1)
    if len(wrong := np.flatnonzero(episodes != expected)):
        raise InputError(
            f"{path}, line {lines[wrong[0]]}: expected episode {expected[wrong[0]]}, not {episodes[wrong[0]]:g}. "
            "A curve needs every episode of one run, once."
        )
