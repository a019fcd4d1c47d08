"""Estimates as text, and the sentence that says what a study found."""

import math
from collections.abc import Callable

from ..plateau import Analysis, Estimate, Pair


def shown(estimate: Estimate, decimals: int, *, percent: bool = False) -> str:
    """Such as `0.24 [0.20, 0.31]` or `> 100 [88, open]`, or with the reason why it has no interval."""
    text = point(estimate, decimals, percent=percent)
    if estimate.interval is None:
        return text if text == "-" else f"{text} (too few seeds)"
    if estimate.interval == (None, None):
        return f"{text} (too many censored)"
    low, high = (
        "open" if limit is None else _number(limit, decimals, percent, outwards)
        for limit, outwards in zip(estimate.interval, (math.floor, math.ceil), strict=True)
    )
    return f"{text} [{low}, {high}]"


def point(estimate: Estimate, decimals: int, *, percent: bool = False) -> str:
    """The value alone. Bounds, like the limits of intervals, are rounded outwards, so that they stay true."""
    parts = [] if estimate.value is None else [_number(estimate.value, decimals, percent, round)]
    parts += [] if estimate.above is None else [f"> {_number(estimate.above, decimals, percent, math.floor)}"]
    parts += [] if estimate.below is None else [f"< {_number(estimate.below, decimals, percent, math.ceil)}"]
    return " and ".join(parts) or "-"


def median_alone(median: Estimate) -> str:
    return point(median, 1).replace(".0", "")


def episodes_shown(median: Estimate) -> str:
    """A median may end in a half. Its interval is in whole episodes."""
    return median_alone(median) + shown(median, 0).removeprefix(point(median, 0))


def decimals_for(*levels: float | None) -> int:
    """Enough for four figures of the largest level."""
    largest = max(abs(level or 0) for level in levels)
    return min(max(3 - math.floor(math.log10(largest or 1)), 0), 12)


def finding(analysis: Analysis) -> str:
    """What a study with a target shows about `dbm`, or else about the agent that is furthest ahead of the baseline."""
    against = [pair for pair in analysis.pairs if pair.other == analysis.baseline]
    if not against:
        name, result = analysis.baseline, analysis.agents[analysis.baseline]
        if result.plateau_episodes is None:
            return "There are only references, so there is nothing to compare."
        reached = sum(episode is not None for episode in result.plateau_episodes)
        return (
            f"{name} plateaus in {reached} of {len(result.plateau_episodes)} seeds "
            f"(median episodes: {_in_words(result.median_episodes)})."
        )
    pair = min(against, key=_interest)
    first, second = (pair.other, pair.agent) if pair.faster == pair.other else (pair.agent, pair.other)
    medians = " against ".join(_in_words(analysis.agents[name].median_episodes) for name in (first, second))
    if pair.faster:
        speed = f"{first} plateaus sooner than {second} (median episodes: {medians})"
    else:
        speed = f"No difference is shown in how soon {first} and {second} plateau (median episodes: {medians})"
    if not pair.higher:
        return f"{speed}, {'with no difference shown' if pair.faster else 'or'} in where they end."
    finals = [analysis.agents[name].final_return for name in sorted((first, second), key=lambda n: n != pair.higher)]
    levels = " against ".join(point(final, decimals_for(*(f.value for f in finals))) for final in finals)
    return f"{speed}, {'and' if pair.higher == pair.faster else f'but {pair.higher}'} ends higher ({levels})."


def _interest(pair: Pair) -> tuple[bool, bool, bool, bool, float]:
    ratio = pair.ratio.value or pair.ratio.below or math.inf
    return pair.agent.casefold() != "dbm", pair.faster != pair.agent, not pair.faster, not pair.higher, ratio


def _in_words(median: Estimate) -> str:
    return median_alone(median).replace(">", "more than").replace("-", "unknown")


def _number(value: float, decimals: int, percent: bool, rounding: Callable[[float], int]) -> str:
    rounded = rounding(round(value * 10**decimals, 6)) / 10**decimals
    return f"{rounded:.{decimals - 2}%}" if percent else f"{rounded:.{decimals}f}"
