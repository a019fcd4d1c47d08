"""One bootstrap of a whole study: seeds are redrawn within each agent, and the target is estimated afresh each time."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from .estimates import Span
from .measure import Curve, final_level, interquartile_mean, plateau_episode, shared_target

_MAX_BLOCKS = 50  # do-nothing episodes are redrawn in blocks, so that having many costs nothing


@dataclass(frozen=True)
class AgentRuns:
    """One agent's curves, with their lengths and final levels (runs,); NaN for a run that has no final level."""

    curves: Sequence[Curve]
    lengths: np.ndarray
    levels: np.ndarray

    @classmethod
    def of(cls, curves: Sequence[Curve]) -> "AgentRuns":
        levels = [final_level(c.returns) if c.finished and len(c.returns) else np.nan for c in curves]
        return cls(curves, np.array([len(c.returns) for c in curves]), np.array(levels))

    @property
    def n_finished(self) -> int:
        return int(np.isfinite(self.levels).sum())

    def plateaus(self, target: np.ndarray | float) -> np.ndarray:
        """(..., runs) for targets (...)."""
        return np.stack([plateau_episode(curve.returns, target) for curve in self.curves], axis=-1)


def resample(
    agents: Sequence[AgentRuns], do_nothing: np.ndarray | None, target: float | None, n_resamples: int
) -> list[tuple[Span, Span]]:
    """Each agent's median plateau and final level, as spans of shape (n_resamples,).

    Args:
        do_nothing: (episodes,) returns from which, with the agents' levels, each resample's target follows.
        target: A fixed target, used instead.
    """
    if not agents:
        return []
    do_nothing = np.array([np.nan]) if do_nothing is None else do_nothing
    blocks = np.array([(b.sum(), len(b)) for b in np.array_split(do_nothing, min(len(do_nothing), _MAX_BLOCKS))])

    def statistic(drawn_blocks: np.ndarray, *drawn_runs: np.ndarray, axis: int) -> np.ndarray:
        levels = np.stack([interquartile_mean(a.levels[drawn]) for a, drawn in zip(agents, drawn_runs, strict=True)])
        if target is None:
            idle = blocks[drawn_blocks, 0].sum(axis) / blocks[drawn_blocks, 1].sum(axis)
            targets = shared_target(idle, levels)
        else:
            targets = np.full(levels.shape[1:], target)
        rows = []
        for agent, drawn, level in zip(agents, drawn_runs, levels, strict=True):
            plateaus = np.take_along_axis(agent.plateaus(targets), drawn, axis)
            rows.append([np.median(np.minimum(plateaus, agent.lengths[drawn]), axis), np.median(plateaus, axis), level])
        return np.array(rows)

    # SciPy wants two observations in each sample; a lone one twice over resamples to the same thing.
    indices = [np.arange(max(n, 2)) % n for n in (len(blocks), *(len(agent.curves) for agent in agents))]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # about its own limits, which go unused
        result = stats.bootstrap(
            indices, statistic, n_resamples=n_resamples, batch=2500, method="percentile", rng=np.random.default_rng(0)
        )
    return [(Span(least, most), Span(level, level)) for least, most, level in result.bootstrap_distribution]
