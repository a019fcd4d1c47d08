"""Learning curves in CSV: SB3 Monitor files, PrimAITE 2's average rewards, and `episode,reward` tables."""

import csv
import io
import itertools
import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...common.errors import InputError

MAX_BYTES = 64 * 2**20
MAX_TITLE_LINES = 30

_LARGEST = 1e100  # whose sums and squares are still finite
_PER_STEP = "average reward"
_REWARD_COLUMNS = ("r", "reward", "return", _PER_STEP)
_T_START = re.compile(r't_start"*: ?(\d+(?:\.\d+)?)')
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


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
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB for a curve.")
    text = io.StringIO(content.decode("utf-8-sig", errors="replace"), newline=None)
    try:
        title, header, delimiter = _find_header(path, text)
        reward = next(name for name in _REWARD_COLUMNS if name in header)
        names = [reward, *(name for name in ("episode", "t", "seconds") if name in header)]
        lines, columns = _read_columns(path, text, header, names, delimiter, len(title) + 1)
    except csv.Error as error:
        raise InputError(f"{path} is not readable as CSV: {error}.") from error

    order = np.argsort(columns.get("episode", lines), kind="stable")
    if "episode" in columns:
        _check_numbering(path, columns["episode"][order], lines[order])
    ended = np.cumsum(columns["seconds"][order]) if "seconds" in columns else columns.get("t")
    started = _T_START.search("".join(title))
    return CurveFile(columns[reward][order], reward == _PER_STEP, ended, float(started[1]) if started else None)


def _folded(row: list[str]) -> list[str]:
    return [" ".join(cell.replace("_", " ").casefold().split()) for cell in row]


def _find_header(path: Path, text: io.StringIO) -> tuple[list[str], list[str], str]:
    """The lines above the header, its column names and its delimiter."""
    title = []
    for line in itertools.islice(text, MAX_TITLE_LINES + 1):
        for delimiter in ",;\t|":
            header = _folded(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if {"r", "l", "t"} <= set(header) or ("episode" in header and set(_REWARD_COLUMNS) & set(header)):
                if twice := [name for name in _REWARD_COLUMNS if header.count(name) > 1]:
                    raise InputError(f"{path} has more than one column named {twice[0]!r}. Give one file per run.")
                return title, header, delimiter
        title.append(line)
    raise InputError(
        f"{path} holds no learning curve. Expected UTF-8 text with the columns `r,l,t` (SB3's Monitor), "
        "`Episode,Average Reward` (PrimAITE 2) or `episode,reward`."
    )


def _read_columns(
    path: Path, text: io.StringIO, header: list[str], names: list[str], delimiter: str, header_line: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The line number of each row that is not empty, and those rows' values in the named columns."""
    positions, body = [header.index(name) for name in names], text.readlines()
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # a clean file is read ten times faster
        table = np.loadtxt(body, delimiter=delimiter, comments=None, ndmin=2)
        if table.shape == (len(body), len(header)) and (abs(table) < _LARGEST).all():
            return header_line + 1 + np.arange(len(body)), dict(zip(names, table.T[positions], strict=True))
    lines, rows = [], []
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if not "".join(row).strip():
            continue
        lines.append(header_line + reader.line_num)
        if len(row) <= max(positions) or "".join(row[len(header) :]).strip():
            raise InputError(f"{path}, line {lines[-1]}: expected {len(header)} values, not {len(row)}.")
        rows.append(row)
    cells = {name: [row[position] for row in rows] for name, position in zip(names, positions, strict=True)}
    return np.array(lines), {name: _numbers(path, name, cells[name], lines, delimiter) for name in names}


def _numbers(path: Path, name: str, cells: list[str], lines: list[int], delimiter: str) -> np.ndarray:
    # A comma is a decimal mark unless it could be grouping thousands.
    with_comma = [(line, cell.strip()) for line, cell in zip(lines, cells, strict=True) if "," in cell]
    if with_comma and (
        any("." in cell for cell in cells) or (delimiter != ";" and all(_GROUPED.fullmatch(c) for _, c in with_comma))
    ):
        line, cell = with_comma[0]
        raise InputError(f"{path}, line {line}: {cell!r:.40} is ambiguous. Save numbers with no thousands separator.")
    values = []
    for line, cell in zip(lines, cells, strict=True):
        try:
            values.append(float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")))
        except ValueError:
            values.append(math.nan)
        if not abs(values[-1]) < _LARGEST:
            raise InputError(f"{path}, line {line}: {name} must be a finite number, not {cell!r:.40}.")
    return np.array(values)


def _check_numbering(path: Path, episodes: np.ndarray, lines: np.ndarray) -> None:
    """A gap or a repeat would shift every later episode, and the plateau with it."""
    expected = np.arange(len(episodes)) + (0 if 0 in episodes[:1] else 1)
    if len(wrong := np.flatnonzero(episodes != expected)):
        raise InputError(
            f"{path}, line {lines[wrong[0]]}: expected episode {expected[wrong[0]]}, not {episodes[wrong[0]]:g}. "
            "A curve needs every episode of one run, once."
        )
