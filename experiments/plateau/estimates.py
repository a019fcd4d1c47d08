"""Estimates that may be only bounds, and their intervals and p-values from bootstrap resamples."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special, stats

ALPHA = 0.05
MIN_SEEDS = 3  # for an interval or a verdict


@dataclass(frozen=True)
class Estimate:
    """A number or, where censoring hides it, a bound on it. All is None when nothing is known.

    Attributes:
        interval: 95% limits, of which one is None if censoring leaves that side open. None with too few seeds.
    """

    value: float | None = None
    above: float | None = None
    below: float | None = None
    interval: tuple[float | None, float | None] | None = None


class Span(NamedTuple):
    """The least and the most that a statistic can be, whatever the censored runs would have done next."""

    least: np.ndarray
    most: np.ndarray

    def over(self, other: "Span") -> "Span":
        with np.errstate(divide="ignore", invalid="ignore"):
            return Span(self.least / other.most, self.most / other.least)

    def minus(self, other: "Span") -> "Span":
        return Span(self.least - other.most, self.most - other.least)


def censored_sample(plateaus: np.ndarray, lengths: np.ndarray) -> stats.CensoredData:
    """Plateau episodes (runs,), in which a run that has none is censored at its length."""
    return stats.CensoredData.right_censored(np.minimum(plateaus, lengths), np.isinf(plateaus))


def censored_median(plateaus: np.ndarray, lengths: np.ndarray) -> Span:
    """The Kaplan-Meier median, which without censoring is the ordinary one."""
    share = stats.ecdf(censored_sample(plateaus, lengths)).cdf
    episodes = np.append(share.quantiles, np.inf)
    middle_two = episodes[np.searchsorted(share.probabilities, [0.5 - 1e-9, 0.5 + 1e-9])]
    return Span(np.minimum(middle_two, share.quantiles[-1]).mean(), middle_two.mean())


def estimate(point: Span, resampled: Span, n_seeds: tuple[int, ...], *, positive: bool = False) -> Estimate:
    """`point` with its interval. For a `positive` statistic, a lower limit of 0 says nothing and is left open."""

    def known(limit: np.ndarray | float) -> float | None:
        return float(limit) if np.isfinite(limit) and (limit > 0 or not positive) else None

    limits = None
    if min(n_seeds) >= MIN_SEEDS:
        tail = percentile_tail(n_seeds)
        low = np.quantile(np.fmax(resampled.least, -np.inf), tail, method="lower")
        high = np.quantile(np.fmin(resampled.most, np.inf), 1 - tail, method="higher")
        limits = known(low), known(high)
    if point.least == point.most:
        return Estimate(value=known(point.least), interval=limits)
    return Estimate(above=known(point.least), below=known(point.most), interval=limits)


def percentile_tail(n_seeds: tuple[int, ...]) -> float:
    """The tail to cut from each side of the resamples of a statistic of one or two agents' seeds."""
    freedom, narrowness = _small_sample(n_seeds)
    return float(special.ndtr(special.stdtrit(freedom, ALPHA / 2) / narrowness))


def p_value(resampled: Span, null: float, n_seeds: tuple[int, ...]) -> float:
    """The two-sided level at which the interval of `estimate` would just leave out `null`."""
    if min(n_seeds) < MIN_SEEDS:
        return 1.0
    freedom, narrowness = _small_sample(n_seeds)
    tail = 1 - max(np.mean(resampled.most < null), np.mean(resampled.least > null))
    p = 2 * special.stdtr(freedom, special.ndtri(tail) * narrowness)
    return float(np.clip(p, max(smallest_p_value(n_seeds), 2 / len(resampled.least)), 1))


def smallest_p_value(n_seeds: tuple[int, ...]) -> float:
    """How often chance alone puts all seeds of one of two equal agents ahead, which no resampling can see."""
    return 2 / math.comb(sum(n_seeds), n_seeds[0])


def holm(p_values: list[float]) -> list[float]:
    """Holm's adjustment, which holds the chance of any false verdict among all pairs to that of one test."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _small_sample(n_seeds: tuple[int, ...]) -> tuple[int, float]:
    """Plain percentiles of few seeds are too narrow: by z against t with these degrees of freedom, and this factor."""
    n = min(n_seeds)
    return len(n_seeds) * (n - 1), math.sqrt((n - 1) / n)
