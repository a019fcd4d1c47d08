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
    files = read(path / "schedule.yaml") if path.is_dir() else []
    configs = [read(path / name) for name in files] or [read(path)]

    def scheduler(episode):
        config = copy.deepcopy(configs[episode % len(configs)])
        parts = [{"type": "action", "options": {"of": "own"}}, {"type": "luck"}]
        blue = [
            {"ref": name, "team": "BLUE", "reward_function": {"reward_components": parts}} for name in config["blue"]
        ]
        return config | {"agents": [*blue, {"ref": "attacker", "team": "RED"}]}

    if files:
        scheduler.schedule = {episode: [name] for episode, name in enumerate(files)}
    return scheduler


class Defender:
    """Observes the step count and its last action. Its reward is that action's number, and some luck."""

    def __init__(self, config):
        actions, self.last = dict(enumerate(config["actions"])), config.get("last", "last")
        space = spaces.Dict(count=spaces.Discrete(config["levels"]))
        space[self.last] = spaces.Dict(action=spaces.Discrete(len(actions)))
        self.observation_manager = SimpleNamespace(space=space, obs=SimpleNamespace())
        self.action_manager = SimpleNamespace(action_map=actions, form_request=self.form_request)
        self.config = SimpleNamespace(agent_settings=SimpleNamespace(action_masking=config["masks"]))
        parts = [SimpleNamespace(calculate=lambda *_, name=name: getattr(self, name)) for name in ("action", "luck")]
        self.reward_function = SimpleNamespace(reward_components=list(zip(parts, (1, 0.5), strict=True)))
        self.action, self.history = 0, []
        self.update(0, 0)

    @staticmethod
    def form_request(kind, options):
        if kind == "misspelt":
            raise KeyError(kind)
        return [kind, *options.values()]

    def store_action(self, action):
        self.action = action

    def update(self, count, luck):
        self.luck, self.reward_function.current_reward = luck, self.action + luck / 2
        self.observation_manager.current_observation = {"count": count, self.last: {"action": max(self.action, 0)}}


def act(agent, kind, options, status="success"):
    request, response = Defender.form_request(kind, options), SimpleNamespace(status=status)
    agent.history.append(SimpleNamespace(action=kind, parameters=options, request=request, response=response))


class Game:
    """Only actions of the count's parity are valid. Red idles, then fails, then turns the one host off."""

    def __init__(self, config):
        self.config, self.step_counter, self.save_step_metadata = config, 0, False
        self.options = SimpleNamespace(**config["game"])
        self.rl_agents = {name: Defender(config | config.get(name, {})) for name in config["blue"]}
        self.agents = self.rl_agents | {"attacker": SimpleNamespace(history=[])}
        self.host = SimpleNamespace(
            config=SimpleNamespace(hostname="web"),
            operating_state=SimpleNamespace(name="ON"),
            network_interfaces={1: SimpleNamespace(enabled=True)},
            file_system=SimpleNamespace(folders={}),
            services={},
            applications={},
        )
        network = SimpleNamespace(nodes={"web": self.host}, links={})
        self.simulation = SimpleNamespace(network=network, _request_manager=self)

    def check_valid(self, request, context):
        requests = [Defender.form_request(*action) for action in self.config["actions"]]
        return requests.index(request) % 2 == self.step_counter % 2

    def get_sim_state(self):
        return {"network": {"nodes": {}}}

    def pre_timestep(self):
        print("printed in a step")
        os.write(1, b"\0\xff written in a step\n")
        if self.config["io_settings"].get("save_logs"):
            (Path.home() / "primaite" / "steps.log").touch()

    def apply_agent_actions(self):
        for agent in self.rl_agents.values():
            act(agent, *agent.action_manager.action_map[agent.action])
        moves = [("do-nothing", {}), ("node-shutdown", {}, "failure"), ("node-shutdown", {})]
        act(self.agents["attacker"], *moves[self.step_counter % 3])

    def advance_timestep(self):
        self.step_counter += 1
        self.host.operating_state.name = "OFF" if self.step_counter >= 3 else "ON"
        misbehave(self.config.get("faults", {}).get(self.step_counter), self.config)

    def update_agents(self, state):
        luck = random.random() + np.random.random()  # noqa: NPY002
        for agent in self.rl_agents.values():
            agent.update(self.step_counter, luck)

    def calculate_truncated(self):
        return self.step_counter >= self.options.max_episode_length


class PrimaiteIO:
    Settings = SimpleNamespace(
        model_fields=dict.fromkeys(["save_logs", "save_agent_actions"], SimpleNamespace(annotation=bool))
    )

    def __init__(self, settings):
        self.settings = SimpleNamespace(**{"save_agent_actions": False} | settings)
        self.session_path = Path.home() / "primaite"

    def generate_agent_actions_save_path(self, episode):
        return self.session_path / f"episode_{episode}.json"

    def write_agent_log(self, histories, episode):
        self.generate_agent_actions_save_path(episode).write_text(str(len(histories["attacker"])))


class PrimaiteGymEnv:
    def __init__(self, config):
        self.episode_counter, self.game, self.io = 0, Game(config), PrimaiteIO(config["io_settings"])
        next(iter(self.game.rl_agents))

    def reset(self):
        if self.io.settings.save_agent_actions:
            self.io.write_agent_log({name: a.history for name, a in self.game.agents.items()}, self.episode_counter)
        self.episode_counter += 1
        self.game = Game(self.episode_scheduler(self.episode_counter))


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


lay_down_config = SimpleNamespace(load=read)
SESSION = ("session.environment", "session.episode_schedule", "session.io")
for name in (*SESSION, "config", "environment.primaite_env"):
    sys.modules[f"primaite.{name}"] = ModuleType(name)
    vars(sys.modules[f"primaite.{name}"]).update(globals())
