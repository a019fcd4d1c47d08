import copy
import pickle

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from qblue.envs import InputError, layout_of, make, make_vec
from qblue.envs.network import BUILT_IN
from qblue.envs.network.action_layout import FIELDS
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

from .networks import generate, save


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_scenarios_keep_gymnasiums_contract(name):
    env = make(name)
    check_env(env, skip_render_check=True)
    layout = env.layout
    assert len(set(layout.action_names)) == len(layout.action_fields) == env.action_space.n
    assert len(set(layout.observation_names)) == env.observation_space.shape[0]
    assert not hasattr(env, "action_masks")


@pytest.mark.parametrize("compat", [None, "primaite-2.0"])
@pytest.mark.parametrize("seed", range(4))
def test_a_batch_equals_separate_environments(tmp_path, seed, compat):
    items, training = generate(seed)
    items = [item for item in items if item["item_type"] != "ACL_RULE"]  # their positions may clash
    files = save(tmp_path, items, training | {"random_red_agent": seed % 2 == 0}) | {"compat": compat}
    batch, separate = make_vec(n_envs=3, **files), DummyVecEnv([lambda: make(**files)] * 3)
    batch.seed(5), separate.seed(5)
    np.testing.assert_array_equal(batch.reset(), separate.reset(), strict=True)
    for actions in np.random.default_rng(seed).integers(batch.action_space.n, size=(90, 3)):
        ours, theirs = batch.step(actions), separate.step(actions)
        np.testing.assert_equal((ours[0], ours[1].astype(np.float32), ours[2]), theirs[:3])
        if ours[2].any():
            np.testing.assert_equal(ours[3], theirs[3])


def test_a_seed_repeats_an_episode_whatever_came_before():
    env = make("ddos")

    def play(seed):
        env.reset(seed=seed)
        return [env.step(step % 20)[1] for step in range(128)]

    assert play(1) != play(2)
    assert play(1) == play(1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alone(clone):
    env = make("ddos")
    env.reset(seed=0)
    env.step(1)
    twin = clone(env)
    assert [twin.step(0)[1] for _ in range(100)] == [env.step(0)[1] for _ in range(100)]


def test_fields_say_what_actions_share():
    layout = make("six-node").layout

    def differences(one, other):
        rows = layout.action_fields[[layout.action_names.index(one), layout.action_names.index(other)]]
        return [field for field, a, b in zip(FIELDS, *rows, strict=True) if a != b]

    assert np.bincount(layout.action_fields[:, 0]).tolist() == [1, 30, 2494]
    assert differences("reset PC1", "reset PC2") == ["node"]
    assert differences("reset PC1", "patch TCP on PC1") == ["operation", "service"]
    assert differences("add ALLOW PC1 -> ANY TCP:80 at 0", "add ALLOW PC2 -> ANY TCP:80 at 3") == ["source", "position"]
    assert differences("remove ALLOW PC1 -> ANY TCP:80", "remove ALLOW PC1 -> ANY TCP:80 (copy 2)") == []


def test_misuse_is_refused_and_changes_nothing():
    env, envs = make("ddos"), make_vec("ddos", 2)
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset(), envs.reset()
    for action in (-1, 20):
        with pytest.raises(InputError, match=f"actions 0 to 19, not {action}"):
            env.step(action)
    for actions in ([0], [0.5, 1], [0, 20]):
        with pytest.raises(InputError):
            envs.step(np.array(actions))
    assert env.simulator.clock == envs.simulator.clock == 0


def test_stock_sb3_trains_and_evaluates_on_a_batch():
    envs = VecMonitor(make_vec("ddos", 2))
    model = PPO("MlpPolicy", envs, n_steps=128, n_epochs=1, seed=0, device="cpu").learn(256)
    assert [episode["l"] for episode in model.ep_info_buffer] == [128, 128]
    assert evaluate_policy(model, envs, 2, return_episode_rewards=True)[1] == [128, 128]


@pytest.mark.parametrize("name", ["six-node", "enterprise"])
def test_the_layout_shows_the_network_at_rest_without_disturbing_an_episode(name):
    asked, left_alone = make(name), make(name)
    for env in (asked, left_alone):
        env.reset(seed=3)
        for action in range(1, 9):
            env.step(action)
    at_rest = layout_of(asked).at_rest
    np.testing.assert_equal(*([env.step(0)[:2] for _ in range(60)] + [env.reset()[0]] for env in (asked, left_alone)))
    asked.reset(seed=0)
    assert asked.step(0)[0].ravel().tolist() == at_rest
