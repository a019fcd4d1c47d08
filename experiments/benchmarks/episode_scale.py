"""Seconds to train for an episode as environments, layers and actions grow, and the peak memory that takes.

On the CPU the peer is stock SB3, which always has its own 64 x 64 network. On a GPU the peer is our CPU path.
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from ...envs.network.scenario import COMPAT
from ._training import UNIT, primaite_2, seconds_per_episode
from .measure import BenchOptions, Measurement, peak_gigabytes

_CASES: dict[str, dict[str, Any]] = {
    "ddos, 20 actions": {"env": "ddos"},
    "ddos, 8 environments": {"env": "ddos", "n_envs": 8, "episodes": 8},
    "ddos, 64 environments": {"env": "ddos", "n_envs": 64, "episodes": 64},
    "office, 100 nodes": {"env": "office:100"},
    "office, 1,000 nodes": {"env": "office:1000", "episodes": 1},
    "six-node, hidden 64": {"env": "six-node", "hidden": [64]},
    "six-node, hidden 256 x 2": {"env": "six-node", "hidden": [256] * 2},
    "six-node, hidden 512 x 4": {"env": "six-node", "hidden": [512] * 4, "episodes": 1},
}
_LARGEST = "data_manipulation, 47,638 actions"


def run(options: BenchOptions) -> list[Measurement]:
    """The 47,638-action network is one of PrimAITE 2.0.0's files, so that case needs PrimAITE."""
    cases = {name: _CASES[name] for name in (list(_CASES)[:1] if options.quick else _CASES)}
    peer, contenders = "stock", {"dbm": {"device": options.device}, "stock": {"agent": "stock"}}
    if options.device != "cpu":
        peer, contenders = "dbm on one CPU thread", {"dbm": contenders["dbm"], "dbm on one CPU thread": {}}
        cases["paper, --preset paper"] = {"env": "paper", "preset": "paper", "episodes": 1}
    if not options.quick and (found := primaite_2(options)):
        cases[_LARGEST] = {"env": str(found.scenarios["data_manipulation"]), "compat": COMPAT, "episodes": 1}
    measurements = []
    for name, case in cases.items():
        seconds = seconds_per_episode(contenders, 1, **{"episodes": 1 if options.quick else 3} | case)
        measurements.append(Measurement(name, UNIT, seconds["dbm"], peer, seconds[peer]))
    if not options.quick and options.device == "cpu" and sys.platform == "linux":
        weighed = {env: {"env": env} for env in ("six-node", "office:1000")}
        weighed |= {_LARGEST: cases[_LARGEST]} if _LARGEST in cases else {}
        for name, case in weighed.items():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
                measurements.append(
                    Measurement(f"{name}: peak memory", "GB", fresh_process.submit(_weigh, case).result())
                )
    return measurements


def _weigh(case: dict[str, Any]) -> float:
    seconds_per_episode({"dbm": case | {"episodes": 3}}, 1)
    return peak_gigabytes()
