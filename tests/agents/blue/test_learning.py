"""What the defaults must learn. Rounding differs between processors and then changes a run, so margins are wide."""

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from hypothesis import given
from hypothesis import strategies as st
from qblue.agents import RunSettings, train
from qblue.agents.blue.critic import LinearCritic
from qblue.qsampling import GibbsSampler, Problem


class HiddenReward(gymnasium.Env):
    """In state 1, action 0 pays 1 and leads to a state that does not show it; action 1 pays 1.5, which shows."""

    observation_space, action_space = Discrete(4), Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 2
        return 2, {}

    def step(self, action):
        reward = (1.0, 1.5)[action] if self.state == 1 else 0.0
        self.state = int(self.np_random.random() < 0.25) if self.state >= 2 else 2 + self.state * int(action)
        return self.state, reward, False, False, {}


class LateCost(gymnasium.Env):
    """Action 1 pays 0.3 at once and costs 1 after twenty steps, in which the observation counts down."""

    observation_space, action_space = Discrete(21), Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.left = 0
        return 0, {}

    def step(self, action):
        reward, self.left = (-1.0 * (self.left == 1), self.left - 1) if self.left else (0.3 * action, 20 * int(action))
        return self.left, reward, False, False, {}


for kind in (HiddenReward, LateCost):
    gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=128, disable_env_checker=True)


def final_return(folder, **settings):
    return train(RunSettings(**settings), folder).rewards[-10:].mean()


def test_a_reward_counts_in_full_when_the_next_observation_hides_it(tmp_path):
    assert final_return(tmp_path, env="gym:HiddenReward-v0", episodes=30) > 21  # 24 at best, and 16 with action 0


def test_a_late_cost_outweighs_a_quick_gain(tmp_path):
    assert final_return(tmp_path, env="gym:LateCost-v0", episodes=70) > -1  # 0 at best, and -3.9 when greedy


def test_it_learns_only_if_the_reads_depend_on_the_state(tmp_path, monkeypatch):
    seeing, sample = final_return(tmp_path / "seeing", env="ddos", episodes=30), GibbsSampler._sample

    def blind(sampler, problem, n_reads, seeds):
        return sample(sampler, Problem(problem.couplings, 0 * problem.biases), n_reads, seeds)

    monkeypatch.setattr(GibbsSampler, "_sample", blind)
    # Doing nothing returns -1.08, and the scripted defender -0.16.
    assert seeing > -0.35
    assert final_return(tmp_path / "blind", env="ddos", episodes=30) < -0.7


def test_it_finds_a_remedy_that_lies_at_another_node(tmp_path):
    assert final_return(tmp_path, env="proxy", episodes=50) > -0.45  # no rule that is blind to the others beats -0.7


@given(st.integers(0, 99), st.sampled_from([1e-6, 1.0, 1e4]))
def test_the_linear_critic_solves_a_markov_chain_in_any_unit_of_reward(seed, unit):
    rng, gamma = np.random.default_rng(seed), 0.8
    onward, pay = rng.permutation(4), unit * rng.permutation([-1.0, 0, 1, 3])
    states = rng.integers(4, size=(1, 4000))  # one step in each of many environments

    def features(state):
        return np.dstack([np.eye(4)[state], np.zeros((*state.shape, 2)), np.ones(state.shape)])

    critic, going_on = LinearCritic(4, 4000), np.zeros(states.shape, bool)
    noise = unit * rng.choice([-1.0, 1.0], states.shape)
    steps = features(states), features(onward[states]), pay[states] + noise
    critic.learn(*steps, going_on, gamma)
    surprises = critic.surprises(*steps, gamma)
    np.testing.assert_allclose(surprises * critic.reward_unit, noise, atol=0.15 * unit)
