# pyright: reportMissingImports=false
"""Run by PrimAITE's interpreter: times episodes with no pipe between the actions and the environment.

Arguments: the folder that holds `worker/`, the scenario, a scratch folder, and `plain` or `tuned`. Each line of input
is a JSON list of actions, and is answered by the seconds that those steps took.
"""

import importlib
import json
import sys
import time
from pathlib import Path


def main(bridge_folder: str, scenario: str, scratch: str, mode: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    sys.path[0] = bridge_folder
    service = importlib.import_module("worker.service").Service(scratch)
    is_2 = service.probe(logs=False)[0]["version"].startswith("2.")
    drivers = importlib.import_module("worker.lay_down" if is_2 else "worker.game")
    if mode == "tuned":
        env = drivers.ScenarioDriver(Path(scenario), None, logs=False)
        (blue,) = env.describe()["defenders"]

        def step(action: int) -> object:
            return env.step({blue: action}), env.observe(blue)

    else:
        env = (
            drivers.Primaite(drivers.DEFAULT_TRAINING, scenario, Path(scratch), "benchmark")
            if is_2
            else drivers.PrimaiteGymEnv(scenario)
        )
        mask = getattr(env, "action_masks", lambda: None)

        def step(action: int) -> object:
            return env.step(action), mask()

    for line in sys.stdin:
        actions = json.loads(line)
        for generator in ("random", "numpy.random"):
            importlib.import_module(generator).seed(0)
        env.reset(1) if mode == "tuned" else env.reset()
        start = time.perf_counter()
        for action in actions:
            step(action)
        print(time.perf_counter() - start, file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
