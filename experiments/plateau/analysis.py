"""From every agent's curves to one target, each agent's estimates and a verdict for each pair."""

import itertools
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ...common.errors import InputError, suggest
from .estimates import (
    ALPHA,
    MIN_SEEDS,
    Estimate,
    Span,
    Statistic,
    censored_median,
    estimate,
    holm,
    mean_estimate,
    p_smaller,
)
from .measure import WINDOW, Curve, interquartile_mean, last_fifth, shared_target
from .resampling import AgentRuns, resample

_SMALLEST_GAIN = 1e-4  # relative to the do-nothing return; anything less may be rounding


@dataclass(frozen=True)
class AgentResult:
    """
    Attributes:
        plateau_episodes: One per run; None for a censored run. None as a whole without a target, or for a reference.
        median_episodes: The median of those.
        final_return: The interquartile mean of the finished runs' final levels. For a reference, its mean return.
        beats_do_nothing: Whether it clearly does; None for a reference, or when the do-nothing return is unknown.
        reference: It is only there to be looked at: it sets no target and enters no pair.
    """

    plateau_episodes: list[int | None] | None
    median_episodes: Estimate
    final_return: Estimate
    beats_do_nothing: bool | None
    reference: bool = False


@dataclass(frozen=True)
class Pair:
    """`agent` against `other`. The p-values are adjusted for the number of pairs.

    Attributes:
        ratio: Of their median episodes to plateau.
        faster: The name of the one that is shown to plateau sooner, if either is.
        final_difference: `agent`'s final return minus `other`'s.
        higher: The name of the one that is shown to end higher, if either is.
    """

    agent: str
    other: str
    ratio: Estimate
    p_value: float
    faster: str | None
    final_difference: Estimate
    final_p_value: float
    higher: str | None


@dataclass(frozen=True)
class Analysis:
    """`target` is None when none was given and no agent clearly beats doing nothing; there is then no plateau."""

    target: float | None
    do_nothing: float | None
    baseline: str
    agents: dict[str, AgentResult]
    pairs: list[Pair]


def analyse(
    curves: Mapping[str, Iterable[Curve | ArrayLike]],
    *,
    do_nothing: ArrayLike | None = None,
    target: float | None = None,
    baseline: str | None = None,
    references: Collection[str] = ("do-nothing", "random", "scripted"),
    all_pairs: bool = False,
    n_resamples: int = 10_000,
) -> Analysis:
    """The plateau statistics of a study. The same curves always give the same result.

    Args:
        curves: For each agent, one array of episode returns per seed. Their lengths may differ.
        do_nothing: The return of doing nothing: a number, or the returns of several episodes.
        target: Replaces the target that follows from `do_nothing` and the best agent.
        baseline: The `other` of every pair it is in. By default `stock` or, without it, the first agent.
        references: Agents that do not learn. They change nothing in the others' results.
        all_pairs: Test every pair, and not only each agent against the baseline and `dbm` against `mlp`.
    """
    checked = {name: _checked(name, runs) for name, runs in curves.items()}
    learners = {name: AgentRuns.of(runs) for name, runs in checked.items() if name not in references}
    baseline = choose_baseline(baseline, list(learners or checked))
    idle = None if do_nothing is None else np.ravel(do_nothing).astype(float)
    beats = {name: None if idle is None else _beats(a, idle, ALPHA / len(learners)) for name, a in learners.items()}
    levels = {name: interquartile_mean(agent.levels) for name, agent in learners.items()}

    if target is None and idle is not None and any(beats.values()):
        resamples = resample(list(learners.values()), idle, None, n_resamples)
        target = float(shared_target(idle.mean(), list(levels.values())))
    else:
        resamples = resample(list(learners.values()), None, np.inf if target is None else target, n_resamples)

    medians, finals, results = {}, {}, {}
    for (name, agent), (resampled_median, resampled_level) in zip(learners.items(), resamples, strict=True):
        finals[name] = Statistic(Span(levels[name], levels[name]), resampled_level, agent.n_finished)
        if target is None:
            episodes, unknown = None, Span(np.array(0.0), np.array(np.inf))
            medians[name] = Statistic(unknown, unknown, 0)
        else:
            plateaus = agent.plateaus(target)
            episodes = [int(episode) if np.isfinite(episode) else None for episode in plateaus]
            medians[name] = Statistic(censored_median(plateaus, agent.lengths), resampled_median, len(plateaus))
        results[name] = AgentResult(
            episodes, estimate(medians[name], positive=True), estimate(finals[name]), beats[name]
        )

    agents = {name: results[name] if name in learners else _reference(runs) for name, runs in checked.items()}
    pairs = _pairs(_tested(list(learners), baseline, all_pairs), medians, finals)
    return Analysis(target, None if idle is None else float(idle.mean()), baseline, agents, pairs)


def _reference(curves: list[Curve]) -> AgentResult:
    level = mean_estimate([curve.returns.mean() for curve in curves if len(curve.returns)])
    return AgentResult(None, Estimate(), level, None, reference=True)


def _tested(learners: list[str], baseline: str, all_pairs: bool) -> list[tuple[str, str]]:
    """Every pair that is tested costs the others power. `dbm` against `mlp` shows what the DBM itself adds."""
    others = [name for name in learners if name != baseline]
    if all_pairs:
        further = [(agent, other) for other, agent in itertools.combinations(others, 2)]
    else:
        further = [(a, b) for a, b in itertools.permutations(others, 2) if (a.lower(), b.lower()) == ("dbm", "mlp")]
    return [(agent, baseline) for agent in others] + further


def _checked(name: str, runs: Iterable[Curve | ArrayLike]) -> list[Curve]:
    curves = [run if isinstance(run, Curve) else Curve(np.asarray(run, float)) for run in runs]
    if not curves or not all(curve.returns.ndim == 1 and np.isfinite(curve.returns).all() for curve in curves):
        raise InputError(f"{name}: expected one or more runs, each a list of finite returns.")
    return curves


def choose_baseline(baseline: str | None, names: list[str]) -> str:
    if not names:
        raise InputError("There are no curves to compare.")
    by_folded = {name.casefold(): name for name in reversed(names)}
    if baseline is None:
        return by_folded.get("stock", names[0])
    if baseline.casefold() not in by_folded:
        raise InputError(f"The baseline {baseline!r} is not a learning agent of this study. {suggest(baseline, names)}")
    return baseline if baseline in names else by_folded[baseline.casefold()]


def _beats(agent: AgentRuns, do_nothing: np.ndarray, alpha: float) -> bool:
    """Welch's one-sided test on the seeds' final levels or, with too few seeds, on each one's last episodes."""
    level = do_nothing.mean()
    if not interquartile_mean(agent.levels) - level > _SMALLEST_GAIN * abs(level):
        return False
    if agent.n_finished >= MIN_SEEDS:
        samples = [agent.levels[np.isfinite(agent.levels)]]
    else:
        samples = [max(last_fifth(c.returns), c.returns[-WINDOW:], key=len) for c in agent.curves if c.finished]
    idle = np.resize(do_nothing, max(len(do_nothing), 2))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # constant returns are normal here
        tests = [stats.ttest_ind(sample, idle, equal_var=False, alternative="greater") for sample in samples]
    return all(test.pvalue < alpha for test in tests)  # pyright: ignore[reportAttributeAccessIssue]


def _pairs(names: list[tuple[str, str]], medians: dict[str, Statistic], finals: dict[str, Statistic]) -> list[Pair]:
    ratios = _contrasts(names, medians, as_ratio=True)
    differences = _contrasts(names, finals, as_ratio=False)
    return [
        Pair(agent, other, ratio, p, smaller, difference, final_p, larger)
        for (agent, other), (ratio, p, smaller, _), (difference, final_p, _, larger) in zip(
            names, ratios, differences, strict=True
        )
    ]


def _contrasts(
    names: list[tuple[str, str]], statistics: dict[str, Statistic], *, as_ratio: bool
) -> list[tuple[Estimate, float, str | None, str | None]]:
    """For each pair: the ratio or difference, its adjusted p-value, and which is shown smaller and which larger."""
    estimates, p_values, orders = [], [], []
    for pair in names:
        one, other = (statistics[name] for name in pair)
        smaller, larger = p_smaller(one, other, positive=as_ratio), p_smaller(other, one, positive=as_ratio)
        estimates.append(estimate(one, other, positive=as_ratio))
        p_values.append(min(smaller, larger))
        orders.append(pair if smaller < larger else pair[::-1])
    return [
        (estimated, p, *order) if p < ALPHA else (estimated, p, None, None)
        for estimated, p, order in zip(estimates, holm(p_values), orders, strict=True)
    ]
