"""Seconds to train for an episode, beside stock SB3 on the same simulator and on real PrimAITE 2.0.0.

These are a run's first episodes, which cost `dbm` most, since few of their states repeat.
"""

from typing import Any

from ._training import UNIT, primaite_2, seconds_per_episode
from .measure import BenchOptions, Measurement

_ON_PRIMAITE = "stock on PrimAITE 2.0.0"


def run(options: BenchOptions) -> list[Measurement]:
    shared: dict[str, Any] = {"env": "six-node", "episodes": 8, "rounds": 3, "device": options.device}
    if options.quick:
        shared |= {"env": "ddos", "episodes": 1, "rounds": 1}
    contenders: dict[str, dict[str, Any]] = {agent: {"agent": agent} for agent in ("dbm", "mlp", "stock")}
    if found := primaite_2(options):
        contenders[_ON_PRIMAITE] = {"agent": "stock", "env": "primaite:six-node", "primaite_python": found.python}
    seconds = seconds_per_episode(contenders, **shared)
    measurements = [
        Measurement(f"{shared['env']}: {agent}", UNIT, seconds[agent], peer, seconds[peer])
        for agent, peer in (("dbm", "stock"), ("mlp", "stock"), ("dbm", _ON_PRIMAITE))
        if peer in seconds
    ]
    if not options.quick:
        shared["env"] = "enterprise"
        seconds = seconds_per_episode({agent: contenders[agent] for agent in ("dbm", "stock")}, **shared)
        measurements.append(Measurement("enterprise: dbm", UNIT, seconds["dbm"], "stock", seconds["stock"]))
        by_threads = {f"paper: --preset paper --threads {count}": {"threads": count} for count in (1, 2)}
        seconds = seconds_per_episode(by_threads, 2, env="paper", preset="paper", episodes=2, device=options.device)
        measurements += [Measurement(case, UNIT, figure) for case, figure in seconds.items()]
    return measurements
