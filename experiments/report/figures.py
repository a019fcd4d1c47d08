"""The four figures of a study."""

import itertools
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import stats

from ..pages import COLORS, figure_style, label
from ..plateau import Estimate, interquartile_mean, trailing_mean
from ..plateau.estimates import ALPHA, MIN_SEEDS, censored_sample, widening
from .sources import Record
from .summary import Report
from .wording import median_alone, shown

_MAX_POINTS = 200
_BAND_RESAMPLES = 1000
_INK = "#1C2024"
_GREY = "#6B7279"
_REFERENCE_DASHES = ((6, 2, 1, 2), (1, 0), (3, 1.5), (6, 2, 1, 2, 1, 2), (12, 3))
_USUAL_STYLES = {"dbm": 0, "mlp": 1, "stock": 2}  # so that figures from different studies match
_LEGEND_CHARACTERS = 90


@figure_style()
def learning_curves(report: Report) -> Figure:
    figure = Figure()
    axes = figure.subplots()
    styles, entries = _styles(report), []
    for agent, runs in report.learners.items():
        episodes, middle, band = _band(runs)
        if band is not None:
            alpha = min(0.18, 0.8 / len(report.learners))
            axes.fill_between(episodes, *band, color=styles[agent]["color"], alpha=alpha, linewidth=0)
        entries.append((agent, *axes.plot(episodes, middle, linewidth=1.4, **styles[agent])))
    levels = [
        (agent, result.final_return.value, styles[agent])
        for agent, result in report.analysis.agents.items()
        if result.reference and agent not in report.idle_agents
    ]
    levels.append(("do-nothing", report.analysis.do_nothing, {"color": _INK, "linestyle": ":"}))
    levels.append(("target", report.analysis.target, {"color": _INK, "linestyle": "--"}))
    for name, level, style in levels:
        if level is not None:
            entries.append((name, axes.axhline(level, linewidth=0.9, **style)))
    axes.set_ylabel(f"{report.unit.capitalize()}, five-episode mean")
    _episode_axis(report, axes)
    _legend(figure, entries)
    return figure


@figure_style()
def plateau_bars(report: Report) -> Figure:
    baseline = report.analysis.baseline
    medians = {agent: result.median_episodes for agent, result in report.analysis.agents.items()}
    ratios = {baseline: Estimate(1.0)} | {p.agent: p.ratio for p in report.analysis.pairs if p.other == baseline}
    limits = [x for r in ratios.values() for x in (r.value, r.above, r.below, *(r.interval or ())) if x is not None]
    edge = 1.08 * max(limits)
    figure, (axes,) = _rows(list(ratios), 1)
    styles = _styles(report)
    for row, (agent, ratio) in enumerate(ratios.items()):
        color = styles[agent]["color"]
        is_known = medians[agent].value if agent == baseline else ratio.value
        bound: dict[str, Any] = {} if is_known else {"fill": False, "hatch": "////", "edgecolor": color}
        axes.barh(row, ratio.value or ratio.below or ratio.above or 0, height=0.6, color=color, **bound)
        if ratio.interval not in (None, (None, None)):
            low, high = ratio.interval
            _whisker(axes, row, (low or 0, high or edge), ("|" if low else "", "|" if high else ">"))
    axes.axvline(1, color=_INK, linestyle="--", linewidth=0.8)
    axes.set(xlim=(0, edge), xlabel=f"Median episodes to plateau, as a percentage of {label(baseline)}'s")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    values = axes.secondary_yaxis("right")
    texts = [shown(ratio, 2, percent=True) for ratio in ratios.values()]
    texts[0] = f"100% ({median_alone(medians[baseline])} episodes)"
    values.set_yticks(range(len(ratios)), texts)
    values.tick_params(length=0, pad=8)
    values.spines["right"].set_visible(False)
    return figure


@figure_style()
def share_plateaued(report: Report) -> Figure:
    figure = Figure()
    axes = figure.subplots()
    styles, entries = _styles(report), []
    for agent, runs in report.learners.items():
        style = styles[agent]
        plateaus = np.array([episode or np.inf for episode in report.analysis.agents[agent].plateau_episodes or ()])
        lengths = np.array([len(run.returns) for run in runs])
        share = stats.ecdf(censored_sample(plateaus, lengths)).cdf
        episodes = np.array([0, *share.quantiles, lengths.max()])
        (line,) = axes.step(episodes, share.evaluate(episodes), where="post", linewidth=1.4, **style)
        censored = lengths[np.isinf(plateaus)]
        axes.plot(censored, share.evaluate(censored), "x", markersize=5, color=style["color"], clip_on=False)
        entries.append((f"{label(agent, 28)} ({len(lengths) - len(censored)} of {len(lengths)})", line))
    axes.set(ylim=(-0.02, 1.02), ylabel="Seeds that have plateaued")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _episode_axis(report, axes)
    _legend(figure, entries)
    return figure


@figure_style()
def returns_and_times(report: Report) -> Figure:
    measures = {
        f"Final {report.unit}": report.level,
        "Wall time per run (s)": lambda _, run: run.seconds if run.finished else None,
        "QPU time per run (s)": lambda _, run: run.qpu_seconds if run.finished and run.qpu_seconds else None,
    }
    styles = _styles(report)
    panels = {
        title: {a: [value for run in report.runs[a] if (value := measure(a, run)) is not None] for a in styles}
        for title, measure in measures.items()
    }
    shown_titles = [title for index, title in enumerate(panels) if not index or any(panels[title].values())]
    figure, all_axes = _rows(list(styles), len(shown_titles))
    for axes, title in zip(all_axes, shown_titles, strict=True):
        for row, (agent, style) in enumerate(styles.items()):
            if not (values := panels[title][agent]):
                continue
            spread = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
            axes.plot(values, row + spread, "o", markersize=3.5, markeredgewidth=0, alpha=0.6, color=style["color"])
            summary = report.analysis.agents[agent].final_return if axes is all_axes[0] else Estimate(np.median(values))
            axes.plot(summary.value or 0, row, "D", markersize=4, color=_INK)
            if summary.interval and None not in summary.interval:
                _whisker(axes, row, summary.interval, ("|", "|"))
        emulated = title.startswith("QPU") and any(report.sampler(agent) == "emulator" for agent in styles)
        axes.set_xlabel(f"{title}\n(emulator: not a real QPU)" if emulated else title)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if axes is not all_axes[0]:
            axes.set_xlim(0, 1.08 * axes.dataLim.xmax or 1)
    return figure


def _styles(report: Report) -> dict[str, dict[str, Any]]:
    """Each agent's colour and dashes, the same in every figure. References are grey, and come last."""
    usual = {agent: index for agent, index in _USUAL_STYLES.items() if agent in report.learners}
    spare = (index for index in itertools.count() if index not in usual.values())
    styles: dict[str, dict[str, Any]] = {}
    for agent in report.learners:
        dashes, color = divmod(usual[agent] if agent in usual else next(spare), len(COLORS))
        styles[agent] = {"color": COLORS[color], "linestyle": ("-", "--", "-.", ":")[dashes % 4]}
    references = sorted((a for a in report.runs if a not in styles), key=lambda agent: agent in report.idle_agents)
    for agent, dashes in zip(references, itertools.cycle(_REFERENCE_DASHES)):
        styles[agent] = {"color": _GREY, "linestyle": (0, dashes)}
    return styles


def _band(runs: list[Record]) -> tuple[np.ndarray, np.ndarray, Any]:
    """Episodes (points,), the interquartile mean over the runs that reach each, and its bootstrap limits."""
    longest = max(len(run.returns) for run in runs)
    episodes = np.linspace(1, longest, min(longest, _MAX_POINTS)).round().astype(int)
    means = np.full((len(episodes), len(runs)), np.nan)
    for column, run in enumerate(runs):
        reached = episodes[episodes <= len(run.returns)]
        means[: len(reached), column] = trailing_mean(run.returns)[reached - 1]
    middle = interquartile_mean(means)
    if len(runs) < MIN_SEEDS or not longest:
        return episodes, middle, None
    draws = np.random.default_rng(0).integers(len(runs), size=(_BAND_RESAMPLES, len(runs)))
    resampled = np.stack([interquartile_mean(at_episode[draws]) for at_episode in means])
    percentiles = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2], axis=-1)  # NaN, and no band, where few runs reach
    return episodes, middle, middle + widening(len(runs)) * (percentiles - middle)


def _episode_axis(report: Report, axes: Axes) -> None:
    longest = max(len(run.returns) for runs in (report.learners or report.runs).values() for run in runs)
    axes.set(xlabel="Training episode", xlim=(0, max(1, longest)))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _legend(figure: Figure, entries: list[tuple[str, Any]]) -> None:
    names, lines = [label(name) for name, _ in entries], [line for _, line in entries]
    widths = [len(name) + 9 for name in names]
    rows = 1 if sum(widths) <= _LEGEND_CHARACTERS else math.ceil(len(names) / (_LEGEND_CHARACTERS // max(widths)))
    figure.set_figheight(figure.get_figheight() + 0.19 * rows)
    figure.legend(lines, names, loc="outside upper center", ncols=math.ceil(len(names) / rows))


def _rows(agents: list[str], n_panels: int) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with one row per agent."""
    figure = Figure(figsize=(6.4, 0.8 + 0.34 * len(agents)))
    panels = list(figure.subplots(1, n_panels, sharey=True, squeeze=False)[0])
    panels[0].set_yticks(range(len(agents)), [label(agent, 28) for agent in agents])
    panels[0].set_ylim(len(agents) - 0.5, -0.5)
    for axes in panels:
        axes.grid(axis="y", visible=False)
        axes.tick_params(axis="y", length=0, pad=6)
    return figure, panels


def _whisker(axes: Axes, row: int, limits: Any, markers: tuple[str, str]) -> None:
    axes.plot(limits, [row, row], color=_INK, linewidth=1)
    for limit, marker in zip(limits, markers, strict=True):
        axes.plot(limit, row, marker=marker, markersize=7 if marker == "|" else 4, color=_INK, clip_on=False)
