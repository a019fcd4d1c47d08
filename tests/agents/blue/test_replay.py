import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from qblue.agents.blue.replay import Replay

FIELDS = ("actions", "old_values", "old_log_prob", "advantages", "returns", "action_masks")


def play(replay, rng, n_rollouts, n_steps, n_envs):
    """Adds random rollouts, and returns what was seen before and after each step; NaN after an episode's own end."""
    seen = []
    for rollout in range(n_rollouts):
        table = rng.integers(3, size=(10, 2)).astype(np.float32)
        now, following = rng.integers(10, size=(n_steps, n_envs)), rng.integers(-1, 10, size=(n_steps, n_envs))
        numbers = rollout * now.size + np.arange(now.size).reshape(now.shape)
        replay.add(torch.from_numpy(table), now=now, next=following, **dict.fromkeys(FIELDS, numbers))
        seen.append([table[now], np.vstack([table, [np.nan] * 2])[following]])
    return np.concatenate(seen, axis=1)


@given(st.integers(0, 99), st.integers(1, 7), st.integers(1, 3))
def test_it_holds_the_latest_rollouts_and_each_of_their_observations_once(seed, n_rollouts, n_envs):
    replay = Replay(3, 4, n_envs, torch.device("cpu"))
    before, after = play(replay, np.random.default_rng(seed), n_rollouts, 4, n_envs)[:, -12:]
    table = np.vstack([replay.observations, [np.nan] * 2])
    np.testing.assert_equal((table[replay.steps["now"]], table[replay.steps["next"]]), (before, after))
    assert len(replay.observations) == len(np.unique(np.vstack([*before, after[~np.isnan(after[..., 0])]]), axis=0))


def test_an_epoch_has_every_step_once_in_as_many_minibatches_as_one_rollout_gives():
    replay = Replay(3, 8, 2, torch.device("cpu"))
    before = play(replay, np.random.default_rng(0), 5, 8, 2)[0].reshape(-1, 2)
    batches = list(replay.get(4))
    assert [len(batch.actions) for batch in batches] == [12] * 4
    numbers = torch.cat([batch.actions for batch in batches]).long()
    assert sorted(numbers.tolist()) == list(range(32, 80))
    np.testing.assert_array_equal(torch.cat([batch.observations for batch in batches]), before[numbers])
