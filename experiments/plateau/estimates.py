"""Estimates that may be only bounds, and their intervals and p-values from bootstrap resamples."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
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


class Statistic(NamedTuple):
    """One agent's median or level, as observed and in each resample."""

    point: Span
    resampled: Span
    n_seeds: int


class _Bound(NamedTuple):
    """The most that a sum of agents' statistics can be, with its standard error upwards."""

    point: float
    error: float
    freedom: float
    resampled: np.ndarray

    @property
    def limit(self) -> float:
        return self.point + self.error * special.stdtrit(self.freedom, 1 - ALPHA / 2)

    @property
    def p_negative(self) -> float:
        """The two-sided level at which `limit` would just be 0. Never below the share of resamples that disagree."""
        if not (self.point < 0 and np.isfinite(self.error)):
            return 1.0
        by_t = special.stdtr(self.freedom, self.point / self.error) if self.error else 0.0
        return float(min(2 * max(by_t, 1 - np.mean(self.resampled < 0)), 1))


def censored_sample(plateaus: np.ndarray, lengths: np.ndarray) -> stats.CensoredData:
    """Plateau episodes (runs,), in which a run that has none is censored at its length."""
    return stats.CensoredData.right_censored(np.minimum(plateaus, lengths), np.isinf(plateaus))


def censored_median(plateaus: np.ndarray, lengths: np.ndarray) -> Span:
    """The Kaplan-Meier median, which without censoring is the ordinary one."""
    share = stats.ecdf(censored_sample(plateaus, lengths)).cdf
    episodes = np.append(share.quantiles, np.inf)
    middle_two = episodes[np.searchsorted(share.probabilities, [0.5 - 1e-9, 0.5 + 1e-9])]
    return Span(np.minimum(middle_two, share.quantiles[-1]).mean(), middle_two.mean())


def mean_estimate(values: ArrayLike) -> Estimate:
    """The mean of one value for each seed, with Student's interval."""
    values = np.asarray(values, float)
    if len(values) < MIN_SEEDS:
        return Estimate(float(values.mean()) if len(values) else None)
    mean, margin = float(values.mean()), float(special.stdtrit(len(values) - 1, 1 - ALPHA / 2) * stats.sem(values))
    return Estimate(mean, interval=(mean - margin, mean + margin))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def estimate(one: Statistic, other: Statistic | None = None, *, positive: bool = False) -> Estimate:
    """`one`, less `other` if given. `positive` statistics are divided instead, and a limit of 0 is left open."""

    def known(limit: np.ndarray | float) -> float | None:
        return float(limit) if np.isfinite(limit) and (limit > 0 or not positive) else None

    least, most = one.point
    if other:
        contrast = np.divide if positive else np.subtract
        least, most = contrast(least, other.point.most), contrast(most, other.point.least)
    limits = None
    if one.n_seeds >= MIN_SEEDS and (other is None or other.n_seeds >= MIN_SEEDS):
        down, up = (bound.limit - bound.point for bound in (_bound(other, one, positive), _bound(one, other, positive)))
        low, high = (least / np.exp(down), most * np.exp(up)) if positive else (least - down, most + up)
        limits = known(low), known(high)
    if least == most:
        return Estimate(value=known(least), interval=limits)
    return Estimate(above=known(least), below=known(most), interval=limits)


def p_smaller(one: Statistic, other: Statistic, *, positive: bool = False) -> float:
    """The two-sided p-value for equality if `one` is the smaller, and 1 if it is not."""
    if min(one.n_seeds, other.n_seeds) < MIN_SEEDS:
        return 1.0
    return max(_bound(one, other, positive).p_negative, smallest_p_value((one.n_seeds, other.n_seeds)))


def widening(n_seeds: int) -> float:
    """By how much `estimate` stretches the plain percentile interval of one agent."""
    return special.stdtrit(n_seeds - 1, 1 - ALPHA / 2) * _error_per_reach(n_seeds)


def smallest_p_value(n_seeds: tuple[int, int]) -> float:
    """How often chance alone puts all seeds of one of two equal agents ahead, which no resampling can see."""
    return 2 / math.comb(sum(n_seeds), n_seeds[0])


def holm(p_values: list[float]) -> list[float]:
    """Holm's adjustment, which holds the chance of any false verdict among the pairs to that of one test."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


@np.errstate(divide="ignore", invalid="ignore")
def _bound(plus: Statistic | None, minus: Statistic | None, logarithms: bool) -> _Bound:
    """The upper side of `plus` - `minus`.

    Resamples never leave the range of the seeds, and five seeds all fall on one side of the truth 6% of the time. So
    no percentile will do as a limit: it only gives a standard error, for Student's t with Welch's degrees of freedom.
    """
    scaled = np.log if logarithms else np.asarray
    terms = [(scaled(plus.point.most), scaled(plus.resampled.most), plus.n_seeds)] if plus else []
    terms += [(-scaled(minus.point.least), -scaled(minus.resampled.least), minus.n_seeds)] if minus else []
    points, resamples, n_seeds = map(np.array, zip(*terms, strict=True))
    variances = np.array([(_reach(point, resampled) * _error_per_reach(n)) ** 2 for point, resampled, n in terms])
    shares = np.nan_to_num(variances / variances.sum())
    freedom = 1 / np.sum(shares**2 / (n_seeds - 1)) if shares.any() else n_seeds.min() - 1
    error = _reach(points.sum(), resamples.sum(0)) * _error_per_reach(n_seeds.min())
    return _Bound(points.sum(), error, freedom, resamples.sum(0))


def _reach(point: np.ndarray, resampled: np.ndarray) -> float:
    """How far the upper percentile lies above `point`. A resample that has no value counts as infinite."""
    return np.maximum(np.quantile(np.fmin(resampled, np.inf), 1 - ALPHA / 2, method="higher") - point, 0)


def _error_per_reach(n_seeds: int) -> float:
    return math.sqrt(n_seeds / (n_seeds - 1)) / special.ndtri(1 - ALPHA / 2)
