"""A toy with the interfaces of PrimAITE 2 and 4, which the tests install as `primaite` to exercise a real worker.

It shares no code with PrimAITE. Its scenarios say when it should misbehave.
"""

import copy
import os
import random
import signal
import sys
import time
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import yaml
from gymnasium import spaces

__version__ = os.environ["STAND_IN_VERSION"]
PRIMAITE_PATHS = SimpleNamespace(user_sessions_path=Path.home() / "primaite")
PRIMAITE_PATHS.user_sessions_path.mkdir(exist_ok=True)
print("printed on import")


def read(path):
    return yaml.safe_load(Path(path).read_text())


def misbehave(how, config):
    if not Path(config.get("only_while", ".")).exists():
        return
    if how == "raise":
        raise KeyError("no such router")
    if how == "exit":
        print("out of memory", file=sys.stderr)
        os._exit(7)
    if how == "hang":
        answer = signal.getsignal(signal.SIGTERM)
        # Slow to answer, as on a busy machine.
        signal.signal(signal.SIGTERM, lambda *arguments: (time.sleep(0.2), answer(*arguments)))
        with Path(config["signal"]).open("wb", buffering=0) as file:
            time.sleep(600 * file.write(b"%d" % os.getpid()))  # one line, so whoever sees the pid finds it stuck here
    if how == "meet":  # passes only while another worker is in its step too
        Path(config["signal"], str(os.getpid())).touch()
        while len(list(Path(config["signal"]).iterdir())) < 2:
            time.sleep(0.01)


def build_scheduler(path):
    configs = [read(path / name) for name in read(path / "schedule.yaml")] if path.is_dir() else [read(path)]

    def scheduler(episode):
        return copy.deepcopy(configs[episode % len(configs)])

    scheduler.schedule = {episode: [episode] for episode in range(len(configs))}
    return scheduler


class PrimaiteGymEnv:
    """Observes the step count and the last action. Only actions of the count's parity are valid."""

    def __init__(self, config):
        self.episode = 0
        self.load(config)

    def load(self, config):
        self.config, self.count = config, 0
        self.action_space = spaces.Discrete(len(config["actions"]))
        space = spaces.Dict(count=spaces.Discrete(config["levels"]), last=spaces.Dict(action=self.action_space))
        self.agent = SimpleNamespace(
            observation_manager=SimpleNamespace(
                space=space, obs=SimpleNamespace(), current_observation={"count": 0, "last": {"action": 0}}
            ),
            action_manager=SimpleNamespace(
                action_map=dict(enumerate(config["actions"])), form_request=lambda kind, _: [kind]
            ),
            config=SimpleNamespace(agent_settings=SimpleNamespace(action_masking=config["masks"])),
        )
        agents = dict.fromkeys(config["blue"], self.agent)
        next(iter(agents))
        self.game = SimpleNamespace(agents=agents, rl_agents=agents, options=SimpleNamespace(**config["game"]))
        self.game.get_sim_state = lambda: {"network": {"nodes": {}}}

    def reset(self):
        self.episode += 1
        self.load(self.episode_scheduler(self.episode))

    def step(self, action):
        self.count += 1
        print("printed in a step")
        os.write(1, b"\0\xff written in a step\n")
        if self.config["io_settings"].get("save_logs"):
            (Path.home() / "primaite" / "steps.log").touch()
        misbehave(self.config.get("faults", {}).get(self.count), self.config)
        self.agent.observation_manager.current_observation = {"count": self.count, "last": {"action": action}}
        reward = action + (random.random() + np.random.random()) / 2  # noqa: NPY002
        return None, reward, False, self.count >= self.game.options.max_episode_length, {}

    def action_masks(self):
        return (np.arange(self.action_space.n) % 2 == self.count % 2).astype(np.int8)

    def close(self):
        pass


class Primaite:
    """Never says that an episode is done, and reuses one array, and keeps the last action at a reset."""

    def __init__(self, training, lay_down, session, timestamp):
        self.episode_steps = read(training)["num_train_steps"]
        self.nodes = {node["node_id"]: SimpleNamespace(name=node["name"]) for node in read(lay_down)}
        self.services_list, self.ports_list = ["TCP"], ["80"]
        self.action_dict = {0: [0] * 7, 1: [1, 1, 0, 1, 1, 1, 0], 2: [1, 1, 2, 0]}
        self.observation_space, self.action_space = spaces.MultiDiscrete([9, 3]), spaces.Discrete(3)
        self.observation, self.total_step_count = np.zeros(2, np.int64), 0

    def reset(self):
        self.step_count = self.observation[0] = 0
        return self.observation

    def step(self, action):
        self.step_count += 1
        self.total_step_count += 1
        self.observation[:] = self.step_count, action
        return self.observation, -0.1 * action, False, {}

    def close(self):
        pass


PrimaiteIO = SimpleNamespace(Settings=SimpleNamespace(model_fields={"save_logs": SimpleNamespace(annotation=bool)}))
lay_down_config = SimpleNamespace(load=read)
SESSION = ("session.environment", "session.episode_schedule", "session.io")
for name in (*SESSION, "config", "environment.primaite_env"):
    sys.modules[f"primaite.{name}"] = ModuleType(name)
    vars(sys.modules[f"primaite.{name}"]).update(globals())
