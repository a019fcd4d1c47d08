"""Unfinished sampler-driven training: the one part of a detector that can take long or cost money."""

import time
from pathlib import Path

import numpy as np

from ...common.errors import InputError
from ...common.storage import read_arrays, write_arrays
from .kernels import Floats
from .machine import checked

FORMAT_VERSION = 1
SECONDS_BETWEEN_SAVES = 2.0


class Checkpoint:
    """
    Args:
        path: The file.
        fingerprint: Stands for the rows and the settings. Work that was saved under another is refused.
    """

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path, self.fingerprint = path, fingerprint
        self._next_save = 0.0

    def resume(self, state: Floats, chains: Floats) -> tuple[Floats, Floats, int]:
        """The saved state, chains and number of steps, or the given ones and 0 if nothing is saved."""
        if not self.path.exists():
            return state, chains, 0
        arrays, header = read_arrays(self.path, FORMAT_VERSION)
        if header.get("fingerprint") != self.fingerprint:
            raise InputError(
                f"{self.path.parent} was started with other flows or settings. Repeat those, or use --force."
            )
        try:
            if type(done := header["done"]) is not int or done < 0:
                raise ValueError("the step count is bad")
            return checked(arrays, "state", state.shape), checked(arrays, "chains", chains.shape), done
        except (KeyError, ValueError) as error:
            raise InputError(f"{self.path} is damaged: {error}.") from error

    def is_due(self) -> bool:
        return time.monotonic() >= self._next_save

    def save(self, state: np.ndarray, chains: np.ndarray, done: int) -> None:
        header = {"format_version": FORMAT_VERSION, "fingerprint": self.fingerprint, "done": done}
        write_arrays(self.path, {"state": state, "chains": chains}, header)
        self._next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
