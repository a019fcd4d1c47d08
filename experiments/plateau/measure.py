"""The measure: a run's final level, the target that a study's agents share, and the episode of the plateau."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

WINDOW = 5
TARGET_SHARE = 0.75
_ROUNDING = 1e-9  # a mean that equals the target on paper must reach it in floating point


@dataclass(frozen=True)
class Curve:
    """One run.

    Attributes:
        returns: (episodes,) the return of every training episode, in order.
        finished: False for a run that stopped early. It is judged on the episodes it has, and has no final level.
    """

    returns: np.ndarray
    finished: bool = True


def trailing_mean(returns: ArrayLike) -> np.ndarray:
    """(episodes,) the mean of each episode and the four before it, or as many as there are."""
    returns = np.asarray(returns, float)
    sums = np.convolve(returns, np.ones(WINDOW))[: len(returns)] if len(returns) else returns
    return sums / np.minimum(np.arange(1, len(returns) + 1), WINDOW)


def last_fifth(returns: ArrayLike) -> np.ndarray:
    """The last fifth of a run's episodes, rounded up."""
    returns = np.asarray(returns, float)
    return returns[len(returns) * 4 // 5 :]


def final_level(returns: ArrayLike) -> float:
    """One run's mean return over its last fifth."""
    return float(last_fifth(returns).mean())


def interquartile_mean(values: ArrayLike, axis: int = -1) -> np.ndarray:
    """`scipy.stats.trim_mean(values, 0.25)` without the NaNs, which stand for runs that have no value."""
    ordered = np.sort(np.moveaxis(np.asarray(values, float), axis, -1))
    count = np.count_nonzero(~np.isnan(ordered), axis=-1, keepdims=True)
    rank = np.arange(ordered.shape[-1])
    kept = (rank >= count // 4) & (rank < count - count // 4)
    with np.errstate(invalid="ignore"):
        return np.where(kept, ordered, 0).sum(-1) / kept.sum(-1)


def shared_target(do_nothing: ArrayLike, final_levels: ArrayLike) -> np.ndarray:
    """75% of the way from the do-nothing return (...) to the best of the agents' final levels (agents, ...)."""
    return np.add(do_nothing, TARGET_SHARE * (np.fmax.reduce(final_levels) - do_nothing))


def plateau_episode(returns: ArrayLike, target: ArrayLike) -> np.ndarray:
    """The first episode at which the trailing mean, and the mean of all later episodes, both reach `target`.

    Args:
        returns: (episodes,) one run.
        target: One target, or an array of them.

    Returns:
        Episode numbers from 5 up, shaped like `target`; infinity where the run is censored.
    """
    returns, target = np.asarray(returns, float), np.asarray(target, float)
    later_mean = np.full(len(returns), np.inf)  # nothing follows the last episode
    later_mean[:-1] = (np.cumsum(returns[:0:-1]) / np.arange(1, len(returns)))[::-1]
    held = np.minimum(trailing_mean(returns), later_mean)[WINDOW - 1 :]
    # The best level held so far only rises, so any number of targets costs one binary search each.
    index = np.searchsorted(np.maximum.accumulate(held), target - _ROUNDING * np.abs(target))
    return np.where(index < len(held), index + WINDOW, np.inf)
