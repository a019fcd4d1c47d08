"""The count of QPU seconds spent, which outlives the process."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ConfigDict, NonNegativeFloat, TypeAdapter, ValidationError

from ...common.errors import InputError
from ...common.storage import read_json
from ..errors import SamplerError
from .errors import BudgetSpent
from .files import FORMAT_VERSION, locked, store

_SECTOR = 512  # bytes that a disk writes whole
_BY_SOLVER = TypeAdapter(dict[str, NonNegativeFloat], config=ConfigDict(allow_inf_nan=False))


class Ledger:
    """Time is reserved before a problem is sent and settled after it, so a kill can only count too much.

    Args:
        path: A file that resumed and parallel runs share. With None the count is kept in memory.
        budget: The most seconds that the total may reach, or None for no limit.
    """

    def __init__(self, path: str | Path | None = None, budget: float | None = None) -> None:
        self.path = None if path is None else Path(path).absolute()
        self.budget = budget
        self._in_memory: dict[str, float] = {}
        self._synced = 0.0

    def by_solver(self) -> dict[str, float]:
        """Seconds spent or reserved on each solver."""
        if self.path is None or not self.path.exists():
            return dict(self._in_memory)
        with locked(self.path, 60):
            return _read(self.path)

    def total(self) -> float:
        return sum(self.by_solver().values())

    def require(self, seconds: float, purpose: str) -> None:
        """Raises `BudgetSpent` unless `seconds` more are within the budget."""
        self._check(self.total(), seconds, purpose)

    def reserve(self, solver: str, seconds: float) -> None:
        with self._editing() as entries:
            self._check(sum(entries.values()), seconds, "the next batch")
            entries[solver] = entries.get(solver, 0.0) + seconds

    def settle(self, solver: str, reserved: float, used: float) -> None:
        with self._editing() as entries:
            entries[solver] = max(0.0, entries.get(solver, reserved) - reserved + used)

    def _check(self, spent: float, seconds: float, purpose: str) -> None:
        if self.budget is not None and spent + seconds > self.budget:
            raise BudgetSpent(
                f"The QPU budget of {self.budget:g} s is spent: {spent:.3f} s are used, and {purpose} needs "
                f"{seconds:.3f} s. Raise --qpu-budget to go on."
            )

    @contextmanager
    def _editing(self) -> Iterator[dict[str, float]]:
        if self.path is None:
            yield self._in_memory
            return
        with locked(self.path, 60):
            if not self.path.exists():
                store(self.path, {"qpu_seconds": {}})
            entries = _read(self.path)
            yield entries
            # Replacing the file would wait for the disk twice in each submission. A kill cannot tear one short write.
            record = json.dumps({"format_version": FORMAT_VERSION, "qpu_seconds": entries}).encode()
            with self.path.open("r+b") as file:
                file.write(record.ljust(max(_SECTOR, self.path.stat().st_size)))
                file.flush()
                if time.monotonic() > self._synced + 1:  # so a power cut loses a second's entries at most
                    os.fsync(file.fileno())
                    self._synced = time.monotonic()


def _read(path: Path) -> dict[str, float]:
    try:
        return _BY_SOLVER.validate_python(read_json(path, FORMAT_VERSION).get("qpu_seconds"))
    except (InputError, ValidationError) as error:
        cause = error if isinstance(error, InputError) else f"{path} is damaged or is not a QPU ledger."
        raise SamplerError(f"{cause} The time already spent is unknown; move it away to count from zero.") from None
