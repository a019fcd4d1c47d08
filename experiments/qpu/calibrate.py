"""Calibration ahead of a run."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from ...common.errors import InputError
from ...qsampling import make_sampler, qpu
from .shapes import Shape


@dataclass(frozen=True)
class CalibrationResult:
    sampler: str
    solver: str
    graph_id: str
    shape: Shape
    calibration: qpu.Calibration
    qpu_seconds: float


def calibrate_qpu(
    shape: Shape, sampler: str = "qpu", *, progress: Callable[[int, int], None] | None = None, **options: Any
) -> CalibrationResult:
    """Measures temperature and chain strength for a model of `shape`, and stores them for later runs.

    Args:
        shape: Units on each side.
        sampler: `qpu` or `emulator`.
        progress: Called with the chain strengths tried and to try.
        **options: The sampler's options, such as `solver` and `budget`.
    """
    with closing(make_sampler(sampler, **options)) as made:
        if not isinstance(made, qpu.EmbeddedSampler):
            raise InputError(f"Only qpu and emulator are calibrated, not {made.name}.")
        calibration = made.calibrate(shape, progress=progress)
        seconds = made.statistics()["qpu_seconds"]
        return CalibrationResult(made.name, made.solver.name, made.solver.graph_id, shape, calibration, seconds)
