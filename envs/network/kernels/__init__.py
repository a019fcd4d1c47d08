"""The compiled part of the simulator: two entry points, cached on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, typeof

from .nodes import advance, restore_nodes
from .observing import observe
from .worlds import OPTIONS, Worlds


def _entry_points(sources: str) -> tuple[Any, Any]:
    # Numba's cache notices edits to this file only. It also keys on closures, so each function mentions `sources`.

    @njit(cache=True, **OPTIONS)
    def restart(w: Worlds, initial: np.ndarray, observations: np.ndarray) -> None:
        _ = sources
        restore_nodes(w, initial)
        observe(w, observations)

    @njit(cache=True, **OPTIONS)
    def step(w: Worlds, clock: int, chosen: np.ndarray, rewards: np.ndarray, observations: np.ndarray) -> bool:
        _ = sources
        if not advance(w, clock, chosen, rewards):
            return False
        observe(w, observations)
        return True

    return restart, step


_FILES = [*sorted(Path(__file__).parent.glob("*.py")), Path(__file__).parents[1] / "codes.py"]
restart, step = _entry_points(hashlib.sha256(b"".join(file.read_bytes() for file in _FILES)).hexdigest())


def step_for(*arguments: object) -> Callable[..., bool]:
    """`step` for arguments of exactly these types. It skips numba's type check, which takes longer than a step."""
    return step.compile(tuple(map(typeof, arguments)))
