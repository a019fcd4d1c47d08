"""Run by PrimAITE 2.0.0's interpreter: plays three episodes of each folder given, and saves them as its trace.npz."""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from primaite.environment import primaite_env


def record(folder, session):
    env = primaite_env.Primaite(folder / "training.yaml", folder / "lay_down.yaml", session, "recording")
    table = np.array([[*row, -1, -1, -1][:7] for row in env.action_dict.values()], np.int16)
    # Node actions are rare in the table, so they get a share of their own. So does removing what was added.
    kinds = [kind for kind in ([0], [0], np.flatnonzero(table[:, 4] < 0), np.arange(len(table))) if len(kind)]
    generator = np.random.default_rng(0)
    actions = np.array([generator.choice(kinds[k]) for k in generator.integers(len(kinds), size=3 * env.episode_steps)])
    for step in range(5, len(actions), 2):
        if table[actions[step - 5], 0] == 1 and table[actions[step - 5], 4] >= 0:
            actions[step] = actions[step - 5] + np.sum(table[:, 4] > 0) // 2
    actions = actions.reshape(3, -1)

    random.seed(0)
    observations, rewards = [], []
    for episode in actions:
        observations.append([env.reset().copy()])
        rewards.append([])
        for action in episode:
            observation, reward, _, _ = env.step(action)
            observations[-1].append(observation.copy())
            rewards[-1].append(reward)
    env.close()
    space = env.observation_space
    bounds = {"nvec": space.nvec} if hasattr(space, "nvec") else {"low": space.low, "high": space.high}
    arrays = {"actions": actions, "rewards": rewards, "observations": observations, "action_table": table}
    np.savez_compressed(folder / "trace.npz", **arrays, **bounds)


if __name__ == "__main__":
    primaite_env.plt.savefig = primaite_env.nx.draw_networkx = lambda *args, **kwargs: None  # the diagram is slow
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:]:
            record(Path(name), Path(scratch))
