"""The tables that the page and the terminal share, as columns and rows of text."""

import math
from collections.abc import Callable

from ..plateau import Estimate
from .summary import NO_DIFFERENCE, Report

Table = tuple[list[str], list[list[str]]]


def agent_table(report: Report) -> Table:
    columns = ["Agent", "Plateaued", "Median episodes", f"Final {report.unit}", "Wall s/run", "QPU s"]
    rows = []
    for agent, result in report.analysis.agents.items():
        summary = report.agent_summary(agent)
        rows.append(
            [
                f"{agent} ({summary['sampler']})" if summary["sampler"] else agent,
                f"{'-' if summary['plateaued'] is None else summary['plateaued']} of {summary['seeds']}",
                episodes_shown(result.median_episodes),
                shown(result.final_return, _decimals(report)),
                _seconds(summary["seconds"]),
                _seconds(summary["qpu_seconds"]),
            ]
        )
    return columns, rows


def pair_table(report: Report) -> Table:
    columns = ["Pair", "Ratio of episodes", "Verdict", f"Final {report.unit}, difference", "Verdict"]
    return columns, [
        [
            f"{pair.agent} vs {pair.other}",
            shown(pair.ratio, 2),
            report.verdict(pair),
            shown(pair.final_difference, _decimals(report)),
            f"{pair.higher} ends higher" if pair.higher else NO_DIFFERENCE,
        ]
        for pair in report.analysis.pairs
    ]


def run_table(report: Report) -> Table:
    columns = ["Agent", "Run", "Episodes", "Plateau", f"Final {report.unit}", "Wall s", "State"]
    no_plateau, decimals = "-" if report.analysis.target is None else "censored", _decimals(report)
    return columns, [
        [
            agent,
            run["name"],
            str(run["episodes"]),
            str(run["plateau_episode"] or no_plateau),
            shown(Estimate(run["final_level"]), decimals),
            _seconds(run["seconds"]),
            f"failed: {run['error']}" if run["error"] else "finished" if run["finished"] else "unfinished",
        ]
        for agent in report.runs
        for run in report.agent_summary(agent)["runs"]
    ]


def shown(estimate: Estimate, decimals: int, *, percent: bool = False) -> str:
    """Such as `0.24 [0.20, 0.31]` or `> 100 [88, open]`. A bound is rounded outwards, so that it stays true."""

    def number(value: float, rounding: Callable[[float], int] = round) -> str:
        rounded = rounding(round(value * 10**decimals, 6)) / 10**decimals
        return f"{rounded:.{decimals - 2}%}" if percent else f"{rounded:.{decimals}f}"

    parts = [] if estimate.value is None else [number(estimate.value)]
    parts += [] if estimate.above is None else [f"> {number(estimate.above, math.floor)}"]
    parts += [] if estimate.below is None else [f"< {number(estimate.below, math.ceil)}"]
    point = " and ".join(parts) or "-"
    if estimate.interval in (None, (None, None)):
        return point
    low, high = ("open" if limit is None else number(limit) for limit in estimate.interval)
    return f"{point} [{low}, {high}]"


def episodes_shown(median: Estimate) -> str:
    return shown(median, 1).replace(".0", "")


def _decimals(report: Report) -> int:
    """Enough for four figures of the largest level."""
    levels = [report.analysis.do_nothing, *(agent.final_return.value for agent in report.analysis.agents.values())]
    largest = max(abs(level or 0) for level in levels)
    return min(max(3 - math.floor(math.log10(largest or 1)), 0), 12)


def _seconds(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}" if value >= 100 else f"{value:.3g}"
