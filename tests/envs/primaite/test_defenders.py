"""Several Blue agents, on the stand-in for PrimAITE."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from qblue.envs import InputError, layout_of
from qblue.envs.primaite import PrimaiteEnv, PrimaiteParallelEnv, PrimaiteVecEnv
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks

from . import toy

SCAN = ["node-os-scan", {"node_name": "web"}]


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    """The guard shares one observation and two actions with the defender, in another order, and has one of its own."""
    guard = {"actions": [SCAN, ["do-nothing", {}], toy.SCENARIO["actions"][0]], "masks": False, "last": "seen"}
    return toy.write_scenario(tmp_path_factory.mktemp("team") / "s.yaml", blue=["defender", "guard"], guard=guard)


@pytest.fixture(scope="module")
def parallel(scenario, python):
    with closing(PrimaiteParallelEnv(scenario, python=python)) as env:
        yield env


def lit(layout, observation):
    return {layout.observation_names[entry] for entry in np.flatnonzero(observation)}


def test_pettingzoo_accepts_it(parallel):
    parallel_api_test(parallel, num_cycles=5)


def test_each_agent_has_its_own_spaces_mask_and_reward(parallel):
    parallel.reset(seed=0)
    observations, rewards, _, _, infos = parallel.step({"guard": 2, "defender": 0})
    assert lit(parallel.layouts["guard"], observations["guard"]) == {"count=1", "seen/action=2"}
    assert lit(parallel.layouts["defender"], observations["defender"]) == {"count=1", "last/action=0"}
    assert {name: int(reward) for name, reward in rewards.items()} == {"defender": 0, "guard": 2}
    assert infos["defender"]["action_mask"].tolist() == [0, 1, 0, 1] and "action_mask" not in infos["guard"]
    with pytest.raises(InputError, match="one action for each"):
        parallel.step({"guard": 0})
    assert [parallel.step({"guard": 0, "defender": 0})[3]["guard"] for _ in range(2)] == [False, True]
    with pytest.raises(gymnasium.error.ResetNeeded):
        parallel.step({})


def test_rows_play_as_the_agents_do_in_spaces_that_hold_them_all(scenario, python, parallel):
    with closing(PrimaiteVecEnv(scenario, 2, python=python)) as envs:
        layout, names = layout_of(envs), envs.get_attr("defender")
        assert names == ["defender", "guard"] * 2
        assert (envs.observation_space.shape, envs.action_space.n, layout.idle_action) == ((11,), 5, 1)
        envs.seed(10)
        envs.reset()
        assert get_action_masks(envs)[2:].astype(int).tolist() == [[1, 0, 1, 0, 0], [1, 1, 0, 0, 1]]
        with pytest.raises(InputError, match="not one of guard's"):
            envs.step(np.array([0, 4, 0, 3]))
        parallel.reset(seed=11)
        for common in ([2, 4], [3, 0], [0, 1]):
            observations, rewards, ended, infos = envs.step(np.array([1, 1, *common]))
            chosen = dict(zip(envs.defenders, (layout.action_names[action] for action in common), strict=True))
            own = parallel.step({name: parallel.layouts[name].action_names.index(chosen[name]) for name in chosen})
            for row, name in enumerate(names[2:], 2):
                seen = infos[row].get("terminal_observation", observations[row])
                assert lit(layout, seen) == lit(parallel.layouts[name], own[0][name])
                assert (rewards[row], ended[row]) == (own[1][name], own[3][name])
        assert lit(layout, observations[3]) == {"count=0", "seen/action=0"}

        buffer = MaskablePPO("MlpPolicy", envs, n_steps=6, batch_size=24, n_epochs=1).learn(24).rollout_buffer
    by_row = buffer.actions.reshape(4, 6)
    assert set(by_row[1::2].ravel()) <= {0, 1, 4} and 4 not in by_row[::2]


def test_a_team_moves_its_schedule_on_once(python, tmp_path):
    toy.write(tmp_path / "schedule.yaml", [f"{name}.yaml" for name in "abcd"])
    for name in "abcd":
        toy.write_scenario(tmp_path / f"{name}.yaml", blue=["one", "two"])
    with closing(PrimaiteVecEnv(tmp_path, 1, python=python)) as envs:
        assert (envs.observation_space.shape, envs.action_space.n) == ((8,), 4)
        envs.env_method("skip_episodes", 1)
        envs.reset()
        variants = [[info["variant"] for info in envs.step(np.ones(2, int))[3]] for _ in range(4)]
    assert variants == [["c", "c"]] * 3 + [["d", "d"]]


def test_one_plays_while_the_others_do_nothing(scenario, python):
    with closing(PrimaiteEnv(scenario, python=python, blue="Guard")) as env:
        assert (env.defender, env.action_space.n, hasattr(env, "action_masks")) == ("guard", 3, False)
        env.reset()
        moves = env.step(0)[4]["agent_actions"]
    assert (moves["guard"]["action"], moves["defender"]["action"]) == ("node-os-scan", "do-nothing")
    with pytest.raises(InputError, match=r"no Blue agent called 'gaurd'\. Did you mean 'guard'"):
        PrimaiteVecEnv(scenario, 1, python=python, blue="gaurd")


def test_a_team_can_do_nothing_though_a_member_has_no_such_action(python, tmp_path):
    scenario = toy.write_scenario(
        tmp_path / "s.yaml", blue=["defender", "guard"], guard={"actions": [SCAN], "masks": False}
    )
    with closing(PrimaiteVecEnv(scenario, 1, python=python, details=True)) as envs:
        envs.reset()
        assert not get_action_masks(envs)[1, envs.layout.idle_action]
        moves = envs.step(np.full(2, envs.layout.idle_action))[3][1]["agent_actions"]
    assert moves["guard"]["action"] == moves["defender"]["action"] == "do-nothing"
