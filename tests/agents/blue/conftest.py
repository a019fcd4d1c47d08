import gymnasium
import numpy as np
import pytest
from qblue.agents import RunSettings


class Faulty(gymnasium.Env):
    """Eight-step episodes. From step 20 on, the reward or the observation is not a number."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, fault):
        self.fault, self.steps = fault, 0

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        values = {"reward": 1.0, "observation": 0.0} | ({self.fault: np.nan} if self.steps >= 20 else {})
        return np.float32([values["observation"]]), values["reward"], False, self.steps % 8 == 0, {}


for fault in ("reward", "observation"):
    gymnasium.register(f"Faulty-{fault}-v0", Faulty, kwargs={"fault": fault}, disable_env_checker=True)


@pytest.fixture(scope="session")
def short_episodes(tmp_path_factory):
    """A training file for 64-step episodes with few actions: long enough for Red's first move at step 50."""
    path = tmp_path_factory.mktemp("training") / "short.yaml"
    path.write_text("num_train_steps: 64\naction_type: NODE\nobservation_space: {components: [name: NODE_STATUSES]}\n")
    return path


@pytest.fixture
def small(short_episodes):
    def settings(**changes):
        common = {"env": "six-node", "training_config": short_episodes, "hidden": (8, 8), "n_steps": 32, "n_epochs": 2}
        return RunSettings.parse(common | {"episodes": 4, "checkpoint_every": 2} | changes)

    return settings


class Walk(gymnasium.Env):
    """Has no time limit, and ends only when both actions have been taken."""

    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.taken = set()
        return 0, {}

    def step(self, action):
        self.taken.add(int(action))
        return 0, -1.0, len(self.taken) == 2, False, {}


gymnasium.register("Walk-v0", Walk, disable_env_checker=True)
