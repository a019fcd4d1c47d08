"""Reports of 2 to 200 runs: reading Monitor files, the statistics, and the whole report."""

import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from ..plateau import analyse
from ..report.build import build_report
from ..report.sources import read_sources
from .measure import BenchOptions, Measurement, race

_DO_NOTHING = -0.4
_RESAMPLES = 1000  # a tenth of a report's, so that the plain version ends in reasonable time


def run(options: BenchOptions) -> list[Measurement]:
    sizes = [(2, 1, 20)] if options.quick else [(2, 1, 100), (2, 10, 100), (10, 20, 100), (10, 20, 2000)]
    return [measurement for size in sizes for measurement in _measure(*size, rounds=1 if options.quick else 3)]


def _measure(n_agents: int, n_seeds: int, n_episodes: int, rounds: int) -> list[Measurement]:
    from stable_baselines3.common.monitor import load_results

    case = f"{n_agents * n_seeds} runs of {n_episodes} episodes"
    rng = np.random.default_rng(0)
    learnt_at = rng.lognormal(np.log(n_episodes / 3), 0.5, (n_agents, n_seeds, 1))
    returns = _DO_NOTHING * (np.arange(n_episodes) < learnt_at) + rng.normal(0, 0.03, (n_agents, n_seeds, n_episodes))
    with tempfile.TemporaryDirectory() as study:
        folders = _write_monitors(Path(study), returns)
        contenders = {
            "read": lambda: read_sources([study]),
            "SB3": lambda: [load_results(str(folder)) for folder in folders],
            "report": lambda: build_report(study, do_nothing=_DO_NOTHING),
        }
        if (n_agents, n_seeds) == (2, 10):
            curves = {str(agent): own for agent, own in enumerate(returns)}
            contenders["statistics"] = lambda: analyse(curves, do_nothing=_DO_NOTHING, n_resamples=_RESAMPLES)
            contenders["plain"] = lambda: _plain_ratio_interval(returns)
        seconds = race(contenders, rounds)
    measurements = [
        Measurement(f"whole report, {case}", "s", seconds["report"]),
        Measurement(f"reading, {case}", "s", seconds["read"], "SB3 load_results", seconds["SB3"]),
    ]
    if "plain" in seconds:
        name = f"{_RESAMPLES} resamples, {case}"
        measurements.append(
            Measurement(name, "s", seconds["statistics"], "SciPy, a resample at a time", seconds["plain"])
        )
    return measurements


def _write_monitors(study: Path, returns: np.ndarray) -> list[Path]:
    folders = []
    for agent, seed in np.ndindex(returns.shape[:2]):
        folders.append(study / "runs" / f"agent-{agent}" / f"seed-{seed}")
        folders[-1].mkdir(parents=True)
        rows = (f"{value:.6f},256,{0.25 * number}\n" for number, value in enumerate(returns[agent, seed], 1))
        (folders[-1] / "monitor.csv").write_text('#{"t_start": 0.0}\nr,l,t\n' + "".join(rows))
    return folders


def _plain_ratio_interval(returns: np.ndarray) -> object:
    """The interval of one ratio for returns (2, seeds, episodes), as a short NumPy and SciPy script would get it."""
    n_episodes = returns.shape[-1]
    levels = returns[..., n_episodes * 4 // 5 :].mean(-1)
    trailing = np.lib.stride_tricks.sliding_window_view(returns, 5, axis=-1).mean(-1)
    later = (returns.sum(-1, keepdims=True) - returns.cumsum(-1)) / np.arange(n_episodes)[::-1].clip(1)

    def ratio(*drawn: np.ndarray) -> float:
        best = max(stats.trim_mean(levels[agent, seeds], 0.25) for agent, seeds in enumerate(drawn))
        target = _DO_NOTHING + 0.75 * (best - _DO_NOTHING)
        medians = []
        for agent, seeds in enumerate(drawn):
            held = (trailing[agent, seeds] >= target) & (later[agent, seeds, 4:] >= target)
            medians.append(np.median(np.where(held.any(-1), held.argmax(-1) + 5, n_episodes)))
        return medians[0] / medians[1]

    seeds = [np.arange(returns.shape[1])] * 2
    return stats.bootstrap(seeds, ratio, vectorized=False, n_resamples=_RESAMPLES, method="percentile")
