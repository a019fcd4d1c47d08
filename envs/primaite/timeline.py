"""The timeline of an episode of PrimAITE 3 or 4."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...common.errors import InputError
from ..timeline import CONDITIONS, Rows, Timeline
from .insight import Info, moves_of
from .things import read_request


def draw_timeline(infos: Sequence[Info], rewards: Sequence[float], path: str | Path, title: str = "") -> Figure:
    """Saves the picture of an episode: each host's true condition, and what Red and Blue did.

    Args:
        infos: Each step's `info`, with details.
        rewards: Each step's reward.
        path: Its suffix sets the format, such as .png, .svg or .pdf.
        title: Written above the picture.
    """
    if not infos or any("hosts" not in info for info in infos):
        raise InputError("A timeline needs the details of each step, which PrimAITE 3 and 4 give with details=True.")
    ranks = {condition: rank for rank, condition in enumerate(CONDITIONS)}
    hosts = {
        name: np.array([max(map(ranks.__getitem__, info["hosts"][name]), default=0) for info in infos])
        for name in infos[0]["hosts"]
    }
    failures = np.array([sum(not move["success"] for move in moves_of("GREEN", info).values()) for info in infos])
    moves = _move_rows("RED", infos), _move_rows("BLUE", infos)
    timeline = Timeline(
        hosts, *moves, ("failed", "succeeded"), "Green actions that failed", failures, np.array(rewards)
    )
    return timeline.save(path, title)


def _move_rows(team: str, infos: Sequence[Info]) -> Rows:
    """Like moves share a row, whichever agent made them, and rows go by their first attempt."""
    rows: Rows = {}
    for step, info in enumerate(infos):
        for move in moves_of(team, info).values():
            row = rows.setdefault(_label(move), np.zeros(len(infos), int))
            row[step] = max(row[step], 1 + move["success"])
    return rows


def _label(move: Info) -> str:
    _, thing, addresses = read_request([str(word) for word in move["request"]])
    if addresses:
        return " ".join([move["action"], *(f"{'from' if role == 'source' else 'to'} {end}" for role, end in addresses)])
    if thing is None:
        return move["action"]
    host, *parts = thing.path
    return " ".join([f"{host}:", move["action"].lower().removeprefix("node-").removeprefix("node_"), *parts[-1:]])
