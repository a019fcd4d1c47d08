"""What one training needs besides its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from ...qsampling import Sampler
from .checkpoint import Checkpoint
from .model import TrainingInfo
from .rows import TrainingRows
from .settings import DetectorSettings

Advance = Callable[[int], object]
"""Told how many more steps are done."""


@dataclass(frozen=True)
class TrainingContext:
    """
    Attributes:
        settings: The user's choices.
        sampler: The source of the negative phase, or None for CD-k and PCD.
        checkpoint: Where unfinished work is kept, if anywhere.
        device: A torch device, or None for numpy and the compiled kernels.
        progress: Called with the steps done and the steps in all.
    """

    settings: DetectorSettings
    sampler: Sampler | None
    checkpoint: Checkpoint | None
    device: str | None
    progress: Callable[[int, int], object]

    def counter(self, total: int) -> Advance:
        """A function that reports so many more of `total` steps as done."""
        done = 0

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            self.progress(done, total)

        return advance

    def info(self, rows: TrainingRows, **facts: Any) -> TrainingInfo:
        """The record of this training, given the facts that only its preset knows."""
        return TrainingInfo(
            rows=len(rows.hashes),
            rows_by_label=rows.rows_read,
            rows_held_out=rows.n_held_out,
            columns_left_out=rows.leaks,
            rows_sampled=len(rows.types) if len(rows.types) < len(rows.hashes) else None,
            sampler=self.settings.sampler,
            negative_phase=self.settings.phase,
            sampler_statistics=self.sampler.statistics() if self.sampler else {},
            fingerprint=self.checkpoint and self.checkpoint.fingerprint,
            qblue_version=version("qblue"),
            **facts,
        )
