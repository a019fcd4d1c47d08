"""The score of default detectors stored in format 1, which adds its machines up. Nothing trains these any more."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .alarms import Threshold
from .kernels import Codes, Floats
from .machine import Machine, checked, log_odds_of

_DENSITY_BESIDE_DECOY = 0.25


@dataclass(frozen=True)
class SummedScores:
    """
    Attributes:
        machines: `density`, with `decoy` or `known` or both.
        scales: Shape (4, 2): the zero and the unit of `density`, `decoy`, their sum and `known`.
        mix: Shape (3,): the weight of novelty below zero, its weight above zero, and the threshold.
    """

    machines: dict[str, Machine]
    scales: Floats
    mix: Floats

    def scores(self, codes: Codes) -> np.ndarray:
        def scaled(index: int, values: np.ndarray) -> np.ndarray:
            return (values - self.scales[index, 0]) / self.scales[index, 1]

        odds = log_odds_of(self.machines, codes)
        novelty, (below, above, threshold) = scaled(0, odds["density"]), self.mix
        if "decoy" in odds:
            novelty = scaled(2, scaled(1, odds["decoy"]) + _DENSITY_BESIDE_DECOY * novelty)
        known = scaled(3, odds["known"]) if "known" in odds else 0
        return known + novelty * np.where(novelty > 0, above, below) - threshold

    def calibrated(self, benign: Codes, false_alarm_rate: float) -> Self:
        rise = Threshold.of(self.scores(benign), false_alarm_rate).level
        return replace(self, mix=self.mix + np.array([0, 0, rise], np.float32))

    def stored(self) -> dict[str, np.ndarray]:
        parts = (item for name, machine in self.machines.items() for item in machine.stored(name).items())
        return {"scales": self.scales, "mix": self.mix, **dict(parts)}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], n_codes: int) -> Self:
        names = {"density"} | ({"decoy", "known"} & {name.partition(".")[0] for name in arrays})
        scales = checked(arrays, "scales", (4, 2))
        if not (scales[:, 1] > 1e-6).all():
            raise ValueError("a scale is not positive")
        return cls(
            {name: Machine.restore(arrays, name, n_codes) for name in names}, scales, checked(arrays, "mix", (3,))
        )
