import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.agents.blue.wrappers import RewardAids
from stable_baselines3.common.vec_env import DummyVecEnv

episodes = st.lists(st.integers(-4, 4), min_size=1, max_size=12).filter(any)


class Replay(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(1)

    def __init__(self, rewards):
        self.rewards = rewards

    def reset(self, *, seed=None, options=None):
        self.left = list(self.rewards)
        return 0, {}

    def step(self, action):
        return 0, self.left.pop(0), not self.left, False, {}


def seen(rewards, **aids):
    venv = RewardAids(DummyVecEnv([lambda: Replay(rewards)]), gamma=0.9, **aids)
    venv.reset()
    return np.array([[venv.step(np.array([0]))[1][0] for _ in rewards] for _ in range(2)])


@given(episodes)
def test_reward_changes_keep_every_episodes_rank(rewards):
    discounts = 0.9 ** np.arange(len(rewards))
    for episode in seen(rewards, changes=True, scale=False):
        assert episode @ discounts == pytest.approx(0.1 * (rewards @ discounts), abs=1e-5)


@given(episodes, st.booleans())
def test_scaled_rewards_do_not_depend_on_the_unit(rewards, changes):
    tiny = [reward * 1e-6 for reward in rewards]
    np.testing.assert_allclose(
        seen(tiny, changes=changes, scale=True), seen(rewards, changes=changes, scale=True), atol=1e-5
    )
