"""A step of real PrimAITE through the bridge, beside the same step inside PrimAITE's own process.

There are two peers. Plain PrimAITE is what its users run. Tuned PrimAITE has the bridge's savings (see
docs/primaite.md) and no pipe, so the gap to it is the pipe's whole cost. All three play the same seeded episode.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from ...envs import primaite
from ...envs.primaite.installation import PYTHON_VARIABLE
from ...envs.primaite.process import worker_environment
from .measure import BenchOptions, Measurement, Skipped, race

Timer = Callable[[list[int]], float]


def run(options: BenchOptions) -> list[Measurement]:
    if not (options.primaite_python or os.environ.get(PYTHON_VARIABLE)):
        raise Skipped(f"needs real PrimAITE: give --primaite-python or set {PYTHON_VARIABLE}")
    found = primaite.find_primaite(options.primaite_python)
    name = "six-node" if found.version.startswith("2.") else "data_manipulation"
    case, rounds = f"PrimAITE {found.version} {name}", 1 if options.quick else 15
    with ExitStack() as stack:
        env = stack.enter_context(
            closing(primaite.PrimaiteEnv(found.scenarios[name], python=found.python, details=False))
        )
        layout = env.layout
        n_steps = 8 if options.quick else layout.episode_steps or 128
        actions = np.random.default_rng(0).integers(len(layout.action_names), size=n_steps).tolist()
        timers = {mode: stack.enter_context(unbridged_timer(found, name, mode)) for mode in ("plain", "tuned")}
        timers["bridge"] = lambda actions: _time_bridge(env, actions)
        # Taking turns lets drift hit all three alike. The first round warms up.
        turns = [{mode: timer(actions) for mode, timer in timers.items()} for _ in range(rounds + 1)][1:]
    step_ms = {mode: 1000 * statistics.median(turn[mode] for turn in turns) / n_steps for mode in timers}
    measurements = [
        Measurement(f"{case}: a step", "ms", step_ms["bridge"], peer, step_ms[mode])
        for mode, peer in (("plain", "plain PrimAITE, in process"), ("tuned", "tuned PrimAITE, in process"))
    ]
    if not options.quick:
        one, two = _steps_per_second(found, name, actions)
        measurements.append(Measurement(f"{case}: two workers", "steps/s", two, "one worker", one, True))
    return measurements


def _time_bridge(env: primaite.PrimaiteEnv, actions: list[int]) -> float:
    mask = getattr(env, "action_masks", lambda: None)
    env.reset(seed=0)
    start = time.perf_counter()
    for action in actions:
        env.step(action)
        mask()
    return time.perf_counter() - start


@contextmanager
def unbridged_timer(found: primaite.Installation, name: str, mode: str) -> Iterator[Timer]:
    """Yields a function that plays actions inside PrimAITE's own process, `plain` or `tuned`, and gives the seconds."""
    script, bridge_folder = Path(__file__).with_name("_unbridged.py"), Path(primaite.__file__).parent
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            [found.python, script, bridge_folder, found.scenarios[name], scratch, mode],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=worker_environment(),
            text=True,
        ) as process,
    ):

        def timer(actions: list[int]) -> float:
            assert process.stdout
            print(json.dumps(actions), file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield timer


def _steps_per_second(found: primaite.Installation, name: str, actions: list[int]) -> tuple[float, float]:
    """With one worker and with two, resets included."""
    with ExitStack() as stack:
        players = {}
        for n_envs in (1, 2):
            envs = primaite.PrimaiteVecEnv(found.scenarios[name], n_envs, python=found.python)
            stack.callback(envs.close)
            envs.seed(0)
            envs.reset()
            players[str(n_envs)] = lambda envs=envs: [envs.step(np.full(envs.num_envs, action)) for action in actions]
        seconds = race(players)
    return len(actions) / seconds["1"], 2 * len(actions) / seconds["2"]
