"""Steps a second of the built-in simulator, beside PrimAITE 2.0.0's own `step`, timed inside its interpreter.

All play uniformly random actions. Our figures include resets; PrimAITE's leave them out, and have its logging off.
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import yaml

from ...envs import make, make_vec
from ...envs.network.scenario import COMPAT
from ._training import primaite_2
from .bridge import Timer, unbridged_timer
from .measure import BenchOptions, Measurement

PEER = "PrimAITE 2.0.0, logging off"
STEPS = 256


def run(options: BenchOptions) -> list[Measurement]:
    """Without PrimAITE 2.0.0 there is no peer, and none of its packaged 47,638-action network."""
    found, measurements = primaite_2(options), []
    with ExitStack() as stack:
        cases: dict[str, tuple[str | Path, str | None]] = {"six-node": ("six-node", None)}
        if not options.quick:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            cases |= {"enterprise": ("enterprise", None), "100 nodes": (_hundred_nodes(folder), None)}
        peers = {}
        if found:
            if not options.quick:
                cases["data_manipulation"] = found.scenarios["data_manipulation"], COMPAT
            peers = {name: unbridged_timer(found, name, "tuned") for name in cases if name in found.scenarios}
        for name, (spec, compat) in cases.items():
            peer = stack.enter_context(peers[name]) if name in peers else None
            measurements += _measure(name, spec, compat, peer, options.quick)
    return measurements


def _measure(name: str, spec: str | Path, compat: str | None, peer: Timer | None, quick: bool) -> Iterator[Measurement]:
    env = make(spec, compat=compat)
    n_actions = len(env.get_wrapper_attr("action_table"))
    actions = np.random.default_rng(0).integers(n_actions, size=(STEPS, 64))
    plain = actions[:, 0].tolist()

    def single() -> int:
        env.reset()
        for action in plain:
            env.step(action)
        return STEPS

    players = {"Gymnasium step": single}
    for n_envs in (2,) if quick else (1, 8, 64):
        envs = make_vec(spec, n_envs, compat=compat)
        envs.reset()
        players[f"batch of {n_envs}"] = lambda envs=envs: sum(
            len(envs.step(row[: envs.num_envs])[1]) for row in actions
        )

    rates: dict[str, list[float]] = {label: [] for label in (*players, PEER)}
    for _ in range(2 if quick else 8):  # taking turns lets drift hit all alike; the first round warms up
        for label, play in players.items():
            start = time.perf_counter()
            steps = sum(play() for _ in range(1 if quick else 4))
            rates[label].append(steps / (time.perf_counter() - start))
        if peer:
            episode = plain[:8] if quick else plain
            rates[PEER].append(len(episode) / peer(episode))
    theirs = statistics.median(rates[PEER][1:]) if peer else None
    for label in players:
        case = f"{name}, {n_actions:,} actions: {label}"
        yield Measurement(case, "steps/s", statistics.median(rates[label][1:]), PEER if peer else None, theirs, True)


def _hundred_nodes(folder: Path) -> Path:
    """Ninety computers on nine switches, all talking to one server, under the random Red agent."""
    host = {"item_type": "NODE", "node_class": "SERVICE", "services": [{"name": "TCP", "port": 80}]}
    link = {"item_type": "LINK", "bandwidth": 1e9}
    flow = {"item_type": "GREEN_IER", "start_step": 1, "end_step": STEPS, "protocol": "TCP", "port": 80, "load": 1e5}
    items = [
        {"item_type": "SETTINGS", "random_red_agent": True, "implicit_acl_rule": "ALLOW", "max_number_acl_rules": 3},
        {"item_type": "SERVICES", "service_list": [{"name": "TCP"}]},
        {"item_type": "PORTS", "ports_list": [{"port": 80}]},
        host | {"name": "N0", "node_type": "SERVER", "ip_address": "10.0.0.0"},
    ]
    for n in range(1, 100):
        kind = {"node_class": "ACTIVE", "node_type": "SWITCH"} if n < 10 else {"node_type": "COMPUTER"}
        items.append(host | kind | {"name": f"N{n}", "ip_address": f"10.0.0.{n}"})
        items.append(link | {"source": f"N{n}", "destination": f"N{n // 10}"})
    items += [flow | {"source": f"N{n}", "destination": "N0"} for n in range(10, 100)]
    path = folder / "hundred.yaml"
    path.write_text(yaml.safe_dump(items))
    return path
