"""Ways to play a batch of episodes."""

import numpy as np
from qblue.envs import layout_of


def without_firewall(defend, env):
    """The defender as it acts when every rule seems to be in force already, and none is lifted."""
    layout = layout_of(env)
    shown = [entry for entry, name in enumerate(layout.observation_names) if name.endswith("= in force")]
    on_rules = np.array([name.startswith(("add ", "remove ")) for name in layout.action_names])

    def restrained(observations):
        observations = observations.copy()
        observations[:, shown] = 1
        actions = defend(observations)
        return np.where(on_rules[actions], layout.idle_action, actions)

    return restrained


def repeating(action):
    return lambda observations: np.full(len(observations), action)


def returns(env, defend, seed):
    """One episode's return in each environment of a batch."""
    env.seed(seed)
    observations, total = env.reset(), np.zeros(env.num_envs)
    for _ in range(layout_of(env).episode_steps):
        observations, rewards, _, _ = env.step(defend(observations))
        total += rewards
    return total
