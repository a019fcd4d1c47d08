"""A report's tables: as text for the page, the terminal and LaTeX, and as numbers for CSV."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ..plateau import Estimate
from ..study.evaluations import ScenarioResult
from .summary import NO_DIFFERENCE, Report
from .wording import decimals_for, episodes_shown, point, shown

Table = tuple[list[str], list[list[str]]]


def agent_table(report: Report) -> Table:
    columns = ["Agent", "Plateaued", "Median episodes", f"Final {report.unit}", "Wall s/run", "QPU s"]
    rows = []
    for agent, result in sorted(report.analysis.agents.items(), key=lambda item: item[1].reference):
        summary = report.agent_summary(agent)
        remark = "reference" if result.reference else summary["sampler"]
        rows.append(
            [
                f"{agent} ({remark})" if remark else agent,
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
    decimals = _decimals(report)
    return columns, [
        [
            agent,
            run["name"],
            str(run["episodes"]),
            str(run["plateau_episode"] or ("-" if result.plateau_episodes is None else "censored")),
            point(Estimate(run["final_level"]), decimals),
            _seconds(run["seconds"]),
            f"failed: {run['error']}" if run["error"] else "finished" if run["finished"] else "unfinished",
        ]
        for agent, result in report.analysis.agents.items()
        for run in report.agent_summary(agent)["runs"]
    ]


def evaluation_table(report: Report) -> Table:
    """Agents by scenarios."""

    def cell(agent: str, scenario: ScenarioResult) -> str:
        if (result := scenario.agents.get(agent)) is None:
            return "-"
        if result.mean is None:
            return "could not play"
        text = shown(Estimate(result.mean, interval=result.interval), decimals[scenario.env])
        return f"{text} ({len(result.failures)} failed)" if result.failures else text

    scenarios = report.evaluated
    decimals = {one.env: decimals_for(one.do_nothing, *(r.mean for r in one.agents.values())) for one in scenarios}
    agents = dict.fromkeys(agent for one in scenarios for agent in one.agents)
    rows = [[agent, *(cell(agent, one) for one in scenarios)] for agent in agents]
    if not agents.keys() & report.idle_agents and any(one.do_nothing is not None for one in scenarios):
        rows.append(["do-nothing", *(point(Estimate(one.do_nothing), decimals[one.env]) for one in scenarios)])
    return ["Agent", *(one.env for one in scenarios)], rows


def terminal_tables(report: Report) -> list[Table]:
    """The agents and the pairs in halves that fit a narrow terminal: first how soon, and then how high."""
    agents, pairs = agent_table(report), pair_table(report)
    halves = ((agents, (0, 1, 2, 4, 5)), (pairs, (0, 1, 2)), (agents, (0, 3)), (pairs, (0, 3, 4)))
    return [
        ([head[i] for i in kept], [[row[i] for i in kept] for row in rows]) for (head, rows), kept in halves if rows
    ]


def text_tables(report: Report) -> dict[str, Table]:
    """Every table that has rows, by name."""
    tables = {"agents": agent_table(report), "pairs": pair_table(report), "runs": run_table(report)}
    tables["evaluation"] = evaluation_table(report)
    return {name: table for name, table in tables.items() if table[1]}


def number_tables(report: Report) -> dict[str, list[dict[str, Any]]]:
    """The same tables, with the names and the full precision of summary.json."""
    agents = {agent: report.agent_summary(agent) for agent in report.runs}
    return {
        "agents": [_flat({"agent": agent} | summary) for agent, summary in agents.items()],
        "pairs": [_flat(asdict(pair)) for pair in report.analysis.pairs],
        "runs": [{"agent": agent} | run for agent, summary in agents.items() for run in summary["runs"]],
        "evaluation": [_evaluated(agent, one) for one in report.evaluated for agent in one.agents],
    }


def _evaluated(agent: str, scenario: ScenarioResult) -> dict[str, Any]:
    result = scenario.agents[agent]
    low, high = result.interval or (None, None)
    return {
        "agent": agent,
        "env": scenario.env,
        "mean": result.mean,
        "mean_low": low,
        "mean_high": high,
        "do_nothing": scenario.do_nothing,
        "seeds": len(result.returns),
        "failed": len(result.failures),
        "episodes": scenario.episodes,
        "deterministic": scenario.deterministic,
        "sampler": result.sampler,
        "qpu_seconds": result.qpu_seconds,
        "chain_break_fraction": result.chain_break_fraction,
    }


def _flat(entry: Mapping[str, Any]) -> dict[str, Any]:
    """An estimate becomes five columns, and what belongs to single runs is left out."""
    row = {}
    for name, value in entry.items():
        if isinstance(value, Mapping):
            low, high = value["interval"] or (None, None)
            row |= {name: value["value"], f"{name}_above": value["above"], f"{name}_below": value["below"]}
            row |= {f"{name}_low": low, f"{name}_high": high}
        elif name not in ("runs", "plateau_episodes"):
            row[name] = value
    return row


def _decimals(report: Report) -> int:
    return decimals_for(report.analysis.do_nothing, *(a.final_return.value for a in report.analysis.agents.values()))


def _seconds(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}" if value >= 100 else f"{value:.3g}"
