"""The optimiser that trains every machine, and its schedule."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# In single precision, so that compiled loops stay in it.
MOMENTUM, MEMORY = 0.9, 0.99
_FIRST_RATE, _SECOND_RATE, _EPSILON, _HALF = np.array([1 - MOMENTUM, 1 - MEMORY, 1e-3, 0.5], np.float32)
_NEVER_ZERO = np.float32(1e-12)  # keeps idle moments clear of denormal numbers, which are slow


def learning_rates(peak: float, n_steps: int) -> NDArray[np.float32]:
    """Level for half of the steps and then falling to zero, with Adam's correction for its start folded in."""
    step = np.arange(n_steps)
    correction = np.sqrt(1 - MEMORY ** (step + 1)) / (1 - MOMENTUM ** (step + 1))
    return (peak * np.minimum(1, 2 * (1 - step / n_steps)) * correction).astype(np.float32)


def adam_step(weight: Any, first: Any, second: Any, gradient: Any, rate: Any) -> tuple[Any, Any, Any]:
    """The next weight and moments. It serves single numbers in compiled code, and tensors on a GPU."""
    gradient = gradient + _NEVER_ZERO
    first = first + (gradient - first) * _FIRST_RATE
    second = second + (gradient * gradient - second) * _SECOND_RATE
    return weight - first * rate / (second**_HALF + _EPSILON), first, second
