"""The bridge at work, on a real worker process and the stand-in for PrimAITE."""

from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from qblue.envs import InputError, RunError, layout_of, make, make_vec
from qblue.envs.primaite import PrimaiteEnv, PrimaiteVecEnv
from sb3_contrib import MaskablePPO

from . import toy


@pytest.fixture(scope="module")
def env(python):
    with closing(make("primaite:Data-Manipulation", primaite_python=python)) as env:
        yield env


def play(env, seed):
    env.reset(seed=seed)
    return [env.step(action)[1] for action in (0, 1, 2)]


def test_gymnasium_accepts_it(env):
    check_env(env, skip_render_check=True, skip_close_check=True)


def test_an_episode_has_flat_observations_and_masks_whatever_primaite_prints(env):
    observation, _ = env.reset(seed=0)
    assert observation.tolist() == [1, 0, 0, 0, 1, 0, 0, 0]
    assert env.action_masks().tolist() == [True, False, True, False]
    observation, reward, terminated, truncated, _ = env.step(np.int64(2))
    assert [env.layout.observation_names[i] for i in np.flatnonzero(observation)] == ["count=1", "last/action=2"]
    assert (int(reward), terminated, truncated) == (2, False, False)
    assert env.action_masks().tolist() == [False, True, False, True]
    assert [env.step(1)[3] for _ in range(2)] == [False, True]


def test_seeds_repeat_and_later_episodes_differ(env):
    first, second = play(env, 2**40), play(env, None)
    assert [play(env, 2**40), play(env, None)] == [first, second]
    assert first != second != play(env, 1)


def test_the_layout_comes_from_the_action_map(env):
    layout = layout_of(env)
    assert layout.action_names[1:3] == ["do-nothing", "router-acl-remove-rule target_router=edge position=4"]
    assert layout.action_fields.tolist() == [[0, 0, -1], [1, -1, -1], [2, 1, 0], [0, 1, -1]]
    assert (layout.idle_action, layout.episode_steps) == (1, 3)


def test_a_bad_action_or_an_interrupted_step_leaves_the_conversation_in_step(env):
    expected = play(env, 5)
    env.reset()
    with pytest.raises(InputError, match="between 0 and 3"):
        env.step(4)
    env.session.start_step([3], details=True)  # as when Ctrl-C comes before the reply
    assert play(env, 5) == expected


def test_a_schedule_is_followed_and_may_not_change_the_spaces(python, tmp_path):
    toy.write(tmp_path / "schedule.yaml", ["a.yaml", "b.yaml", "c.yaml"])
    toy.write_scenario(tmp_path / "a.yaml", masks=False)
    toy.write_scenario(tmp_path / "b.yaml", masks=False, game={"max_episode_length": 1})
    toy.write_scenario(tmp_path / "c.yaml", masks=False, levels=5)
    with closing(PrimaiteEnv(tmp_path, python=python)) as env:
        assert not hasattr(env, "action_masks")
        assert env.layout.episode_steps is None
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)
        env.reset()
        assert env.step(0)[3]
        with pytest.raises(RunError, match="schedule changes Blue's observation space"):
            env.reset()


def test_seeded_episodes_cover_a_schedule_and_repeat(python, tmp_path):
    toy.write(tmp_path / "schedule.yaml", [f"{length}.yaml" for length in (4, 1, 2, 3)])
    for length in (1, 2, 3, 4):
        toy.write_scenario(tmp_path / f"{length}.yaml", levels=5, game={"max_episode_length": length})

    def length_of_episode(seed):
        envs.seed(seed)
        envs.reset()
        return next(length for length in range(1, 9) if envs.step(np.zeros(1, int))[2][0])

    with closing(PrimaiteVecEnv(tmp_path, 1, python=python)) as envs:
        assert [length_of_episode(seed) for seed in (7, 8, 9, 10, 11, 7, 8)] == [1, 2, 3, 4, 1, 1, 2]
        envs.env_method("skip_episodes", 1)
        assert length_of_episode(12) == 4


@pytest.mark.parametrize("logs", [False, True])
def test_logs_are_off_unless_asked_for_and_never_on_standard_output(python, tmp_path, monkeypatch, capfd, logs):
    monkeypatch.setenv("HOME", str(tmp_path))
    with closing(make("primaite:data_manipulation", primaite_python=python, primaite_logs=logs)) as env:
        play(env, 0)
    printed = capfd.readouterr()
    assert printed.out == ""
    assert ("printed in a step" in printed.err) == logs
    assert [path.name for path in tmp_path.rglob("*")] == (["primaite", "steps.log"] if logs else [])


def test_version_2_episodes_are_counted_and_actions_named(tmp_path):
    python, training = toy.install(tmp_path, "2.0.0"), toy.write(tmp_path / "t.yaml", {"num_train_steps": 3})
    with closing(PrimaiteEnv("six-node", training_config=training, python=python)) as env:
        training.unlink()  # as a run's stored copy is
        env.reset()
        steps = [env.step(action) for action in (2, 0, 1)]
        assert [env.reset(seed=seed)[0].tolist() for seed in (None, 0)] == [[0, 1], [0, 0]]
        assert env.observation_space == gymnasium.spaces.MultiDiscrete([9, 3])
        assert env.layout.action_names == ["do nothing", "add ALLOW ANY -> PC1 TCP:80 at 0", "turn off PC1"]
    assert [step[0].tolist() for step in steps] == [[1, 2], [2, 0], [3, 1]]
    assert [step[1:4] for step in steps] == [(-0.2, False, False), (0, False, False), (-0.1, False, True)]
    with pytest.raises(InputError, match="need PrimAITE 3 or 4"):
        PrimaiteEnv(toy.write_scenario(tmp_path / "s.yaml"), python=python)
    with pytest.raises(InputError, match="write node_id 1 in quotes"):
        PrimaiteEnv(toy.write(tmp_path / "l.yaml", [{"node_id": 1, "name": "PC1"}]), python=python)


def test_workers_step_at_the_same_time(python, tmp_path):
    (meeting := tmp_path / "meeting").mkdir()
    scenario = toy.write_scenario(tmp_path / "s.yaml", faults={1: "meet"}, signal=str(meeting))
    with closing(PrimaiteVecEnv(scenario, 2, python=python)) as envs:
        envs.reset()
        assert envs.step(np.array([1, 3]))[1].astype(int).tolist() == [1, 3]


def test_a_vector_matches_single_environments_and_trains_with_masks(env, python):
    with closing(make_vec("primaite:data_manipulation", 2, primaite_python=python)) as envs:
        assert layout_of(envs).idle_action == 1
        envs.seed(10)
        first = envs.reset()
        steps = [envs.step(np.full(2, action)) for action in (0, 1, 2)]
        assert np.array([step[1] for step in steps]).T.tolist() == [play(env, 10), play(env, 11)]
        observations, _, ended, infos = steps[-1]
        assert ended.all() and not steps[1][2].any()
        np.testing.assert_array_equal(observations, first)
        assert infos[1]["TimeLimit.truncated"]
        assert infos[1]["terminal_observation"].tolist() == [0, 0, 0, 1, 0, 0, 1, 0]

        buffer = MaskablePPO("MlpPolicy", envs, n_steps=6, batch_size=12, n_epochs=1).learn(12).rollout_buffer
    counts = buffer.observations[:, :4].argmax(axis=1)
    np.testing.assert_array_equal(buffer.actions.ravel() % 2, counts % 2)
