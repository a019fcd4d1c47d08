"""How cold reads are, compared with the machine that they should follow.

In true samples, a unit whose field from the other side is f is 1 with probability sigmoid(f). If it follows
sigmoid(ratio * f) instead, the device's inverse temperature is `ratio` times the one that was assumed. This is the
pseudo-likelihood estimate, on the units after voting.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from ..problem import Floats, Problem

# Stronger fields say little about temperature, and one broken chain among them would outweigh many good reads.
_STRONGEST_FIELD = 4.0
_WIDEST_RATIO = 8.0


def _evidence(problem: Problem, reads: Floats) -> tuple[Floats, Floats]:
    """Fields, and the values that their units took, as flat arrays. `reads` may stop short of the last row."""
    left, right = reads[..., : problem.n_left], reads[..., problem.n_left :]
    fields = np.concatenate([right @ problem.couplings.T, left @ problem.couplings], axis=-1)
    fields += problem.biases[: len(reads), None]
    telling = abs(fields) < _STRONGEST_FIELD
    return fields[telling], reads[telling]


def beta_ratio(problem: Problem, reads: Floats) -> float:
    """The ratio that fits `reads` (batch, reads, n_units) best, from 1/8 to 8."""
    fields, values = _evidence(problem, reads)

    def slope(ratio: float) -> float:
        return float(fields @ (values - expit(ratio * fields)))

    if slope(1 / _WIDEST_RATIO) <= 0:
        return 1 / _WIDEST_RATIO
    if slope(_WIDEST_RATIO) >= 0:
        return _WIDEST_RATIO
    return brentq(slope, 1 / _WIDEST_RATIO, _WIDEST_RATIO, rtol=1e-3)  # pyright: ignore[reportReturnType, reportArgumentType]


class Thermostat:
    """Follows a device's temperature from the reads of ordinary work, at no cost in QPU time.

    `beta` moves only on clear evidence, so that it adds no noise of its own, and only within a factor of two of the
    calibration.
    """

    _MEMORY = 20_000.0  # Fisher information kept: about 30 samplings of a 64x64 model at 32 reads
    _STANDARD_ERRORS = 6.0
    _UNITS = 2**14  # looked at in each batch

    def __init__(self, calibrated: float, beta: float) -> None:
        self.calibrated, self.beta = calibrated, beta
        self._slope = self._information = 0.0

    @property
    def ratio(self) -> float:
        """The measured inverse temperature over `beta`."""
        return math.exp(max(-0.5, min(0.5, self._slope / (self._information + 100))))

    def observe(self, problem: Problem, reads: Floats) -> None:
        """Takes in reads that were programmed with the present `beta`."""
        enough = reads[: max(1, self._UNITS // reads[0].size), : max(1, self._UNITS // problem.n_units)]
        fields, values = _evidence(problem, enough)
        expected = expit(fields)
        self._slope += float(fields @ (values - expected))
        self._information += float((fields * fields) @ (expected * (1 - expected)))
        if self._information > self._MEMORY:
            self._slope *= self._MEMORY / self._information
            self._information = self._MEMORY

    def adjust(self) -> None:
        if abs(self._slope) > self._STANDARD_ERRORS * math.sqrt(self._information + 1):
            beta = max(self.calibrated / 2, min(self.calibrated * 2, self.beta * self.ratio))
            if beta != self.beta:
                self.beta, self._slope, self._information = beta, 0.0, 0.0
