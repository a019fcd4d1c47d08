"""The count of QPU seconds spent, which outlives the process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, ValidationError

from ..errors import SamplerError
from .errors import BudgetSpent
from .files import FORMAT_VERSION, locked, store


class _Entries(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format_version: int = Field(le=FORMAT_VERSION)
    qpu_seconds: dict[str, NonNegativeFloat]  # by solver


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

    def by_solver(self) -> dict[str, float]:
        """Seconds spent or reserved on each solver."""
        if self.path is None:
            return self._in_memory
        try:
            return _Entries.model_validate_json(self.path.read_bytes()).qpu_seconds
        except FileNotFoundError:
            return {}
        except ValidationError as error:
            if error.errors()[0]["type"] == "less_than_equal":
                raise SamplerError(f"{self.path} was written by a later release. Upgrade qblue.") from None
            raise SamplerError(
                f"{self.path} is damaged or is not a QPU ledger, so the time already spent is unknown. "
                "Move it away to count from zero."
            ) from None

    def total(self) -> float:
        return sum(self.by_solver().values())

    def require(self, seconds: float, purpose: str) -> None:
        """Raises `BudgetSpent` unless `seconds` more are within the budget."""
        if self.budget is not None and (spent := self.total()) + seconds > self.budget:
            raise BudgetSpent(
                f"The QPU budget of {self.budget:g} s is spent: {spent:.3f} s are used, and {purpose} needs "
                f"{seconds:.3f} s. Raise --qpu-budget to go on."
            )

    def reserve(self, solver: str, seconds: float) -> None:
        with self._editing() as entries:
            self.require(seconds, "the next batch")
            entries[solver] = entries.get(solver, 0.0) + seconds

    def settle(self, solver: str, reserved: float, used: float) -> None:
        with self._editing() as entries:
            entries[solver] = max(0.0, entries.get(solver, reserved) - reserved + used)

    @contextmanager
    def _editing(self) -> Iterator[dict[str, float]]:
        if self.path is None:
            yield self._in_memory
            return
        with locked(self.path, 60):
            entries = self.by_solver()
            yield entries
            store(self.path, {"qpu_seconds": entries})
