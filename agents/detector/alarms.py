"""From machines to one score, which is above zero for an alert."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .kernels import Codes, Floats
from .machine import Machine, checked, log_odds_of

# The weight of each machine's surprise up to `_BEND`, and past it. At 2% false alarms the machines share them about
# equally. At lower rates `known` takes most, since the very rarest benign flows are what look most novel.
_WEIGHTS = {"known": (1.0, 1.0), "suspect": (1.1, 0.25), "density": (0.95, 0.25)}
_BEND = -np.log(0.005)

_TAILS = np.array([1, 0.75, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001])
_SURPRISES = np.append(-np.log(_TAILS), 1e6)  # the last stands for scores far past any benign flow's
_FEWEST_IN_TAIL = 5
_LEAST_SPREAD = 1.0  # in nats, so that a tail of equal flows does not make every other flow astonishing


@dataclass(frozen=True)
class Threshold:
    """
    Attributes:
        benign: The sorted scores, before the threshold, of benign flows that no machine was trained on.
        false_alarm_rate: A fresh benign flow scores above `level` with at most this probability.
    """

    benign: Floats
    false_alarm_rate: float

    @classmethod
    def of(cls, scores: np.ndarray, false_alarm_rate: float) -> Self:
        return cls(np.sort(scores).astype(np.float32), cls.least_rate(len(scores), false_alarm_rate))

    @staticmethod
    def least_rate(n_flows: int, wanted: float) -> float:
        """The rate wanted, or the least that so many flows can vouch for."""
        return max(wanted, 1 / (n_flows + 1))

    @property
    def level(self) -> float:
        n_above = int((len(self.benign) + 1) * self.false_alarm_rate + 1e-9)
        level = float(self.benign[-int(np.clip(n_above, 1, len(self.benign)))])
        return level + 1e-4 * (1 + abs(level))  # flows that tie stay benign on any CPU

    def stored(self) -> dict[str, np.ndarray]:
        return {"benign_scores": self.benign}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], false_alarm_rate: float | None) -> Self:
        scores = checked(arrays, "benign_scores", (max(1, arrays["benign_scores"].size),))
        if not (false_alarm_rate and 0 < false_alarm_rate < 1):
            raise ValueError("the false alarm rate is out of range")
        return cls.of(scores, false_alarm_rate)


@dataclass(frozen=True)
class Alarms:
    """The score is the 3-norm of the machines' weighted surprises, less the threshold.

    A surprise is -log of the share of benign flows to which that machine gives a higher score. The norm is at least the
    largest of them, so no machine can cancel another's alarm, and several doubts add up a little.

    Attributes:
        machines: `density`, `suspect`, and `known` if training saw attacks.
        scales: For each machine, shape (2, points): rising scores of its own, and the weighted surprise at each.
        threshold: On the norm.
    """

    machines: dict[str, Machine]
    scales: dict[str, Floats]
    threshold: Threshold

    @classmethod
    def fit(cls, machines: dict[str, Machine], benign: Codes, false_alarm_rate: float) -> Self:
        scores = log_odds_of(machines, benign)
        scales = {name: _scale(each, *_WEIGHTS[name]) for name, each in scores.items()}
        joint = norm(np.interp(each, *scales[name]) for name, each in scores.items())
        return cls(machines, scales, Threshold.of(joint, false_alarm_rate))

    def calibrated(self, benign: Codes, false_alarm_rate: float) -> Self:
        """Each machine is rescaled too, so that one which a new network upsets cannot drown the others."""
        return self.fit(self.machines, benign, false_alarm_rate)

    def at_rate(self, false_alarm_rate: float) -> Self:
        return replace(self, threshold=Threshold.of(self.threshold.benign, false_alarm_rate))

    def surprises(self, codes: Codes) -> dict[str, np.ndarray]:
        """Each machine's, weighted, shape (rows,)."""
        return {name: np.interp(each, *self.scales[name]) for name, each in log_odds_of(self.machines, codes).items()}

    def scores(self, codes: Codes) -> np.ndarray:
        return norm(self.surprises(codes).values()) - self.threshold.level

    def stored(self) -> dict[str, np.ndarray]:
        arrays = self.threshold.stored()
        for name, machine in self.machines.items():
            arrays |= machine.stored(name) | {f"{name}.scale": self.scales[name]}
        return arrays

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], n_codes: int, false_alarm_rate: float | None) -> Self:
        names = [name for name in _WEIGHTS if name != "known" or any(key.startswith("known.") for key in arrays)]
        scales = {name: checked(arrays, f"{name}.scale", (2, len(_SURPRISES))) for name in names}
        if not all((np.diff(each) > 0).all() for each in scales.values()):
            raise ValueError("a machine's scale is out of order")
        machines = {name: Machine.restore(arrays, name, n_codes) for name in names}
        return cls(machines, scales, Threshold.restore(arrays, false_alarm_rate))


def norm(surprises: Iterable[np.ndarray]) -> np.ndarray:
    return np.cbrt(sum(each * each * each for each in surprises))


def _scale(scores: np.ndarray, weight: float, weight_past_bend: float) -> Floats:
    """Tails too thin to count among these benign scores carry on the trend of the last few that can be."""
    last = max(1, np.count_nonzero(len(scores) * _TAILS >= _FEWEST_IN_TAIL) - 1)
    first, counted = max(0, last - 3), np.quantile(scores, 1 - _TAILS[: last + 1])
    counted += 1e-5 * (1 + np.abs(counted).max()) * np.arange(last + 1)  # ties must rise too
    trend = max(counted[last] - counted[first], _LEAST_SPREAD) / (_SURPRISES[last] - _SURPRISES[first])
    points = np.append(counted, counted[last] + trend * (_SURPRISES[last + 1 :] - _SURPRISES[last]))
    weighted = weight * _SURPRISES.clip(max=_BEND) + weight_past_bend * (_SURPRISES - _BEND).clip(min=0)
    return np.array([points, weighted], np.float32)
