"""Before a run on a QPU: what it will cost, and the calibration that it will use."""

from .calibrate import CalibrationResult, calibrate_qpu
from .plan import Plan, plan_problems, plan_training
from .workload import hidden_shape, parse_shape

__all__ = [
    "CalibrationResult",
    "Plan",
    "calibrate_qpu",
    "hidden_shape",
    "parse_shape",
    "plan_problems",
    "plan_training",
]
