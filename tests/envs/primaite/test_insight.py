"""Seeing inside an episode, on the stand-in for PrimAITE."""

from contextlib import closing

import numpy as np
import pytest
from qblue.envs import InputError, primaite
from qblue.envs.timeline import CONDITIONS

from ..network.test_timeline import rows
from . import toy


@pytest.fixture(scope="module")
def episodes(python):
    """The rewards and infos of two episodes."""
    with closing(primaite.PrimaiteEnv("data_manipulation", python=python)) as env:
        played = []
        for actions in ([0, 1, 2], [1, 3, 3]):
            env.reset(seed=len(played))
            _, rewards, _, _, infos = zip(*map(env.step, actions), strict=True)
            played.append((rewards, infos))
    return played


def test_the_parts_add_up_to_the_mean_return(episodes):
    rewards, infos = zip(*episodes, strict=True)
    assert primaite.reward_by_part(infos) == pytest.approx({"action own": 5, "luck": np.sum(rewards) / 2 - 5})


def test_reds_idle_steps_are_not_attempts(episodes):
    infos = [infos for _, infos in episodes]
    assert primaite.red_attempts(infos) == {"node-shutdown": (4, 2)}
    assert primaite.red_success_rate(infos) == 0.5
    assert primaite.red_success_rate([infos[0][:1]]) is None


def test_the_timeline_shows_hosts_and_both_sides(episodes, tmp_path):
    rewards, infos = episodes[1]
    hosts, red, blue, *_ = primaite.draw_timeline(infos, rewards, tmp_path / "episode.png").axes
    assert [list(CONDITIONS)[code] for code in rows(hosts)["web"]] == ["good", "good", "off or restarting"]
    assert rows(red)["node-shutdown"].tolist() == [0, 1, 2]
    assert {label: row.tolist() for label, row in rows(blue).items()} == {"node-reset": [0, 2, 2]}
    with pytest.raises(InputError, match="needs the details"):
        primaite.draw_timeline([{}], [0], tmp_path / "episode.png")


def test_a_vector_gives_details_only_when_asked_and_logs_only_what_was_played(python, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    scenario = toy.write_scenario(tmp_path / "s.yaml", io_settings={"save_agent_actions": True})
    with closing(primaite.PrimaiteVecEnv(scenario, 1, python=python, logs=True)) as envs:
        for seed, action in enumerate([0, 1]):
            envs.seed(seed)
            envs.reset()
            infos = [envs.step(np.array([action]))[3][0] for _ in range(3)]
            assert ("agent_actions" in infos[0]) == (seed == 1)
            envs.set_attr("details", True)
    logs = {path.name: path.read_text() for path in (tmp_path / "primaite").iterdir()}
    assert logs == {"episode_1.json": "3", "episode_2_do-nothing.json": "3"}


def test_only_scenarios_that_can_train_are_listed(tmp_path):
    python, data = toy.install(tmp_path), tmp_path / "primaite" / "config" / "_package_data"
    toy.write_scenario(data / "no_blue.yaml", blue=[])
    toy.write_scenario(data / "faulty.yaml", actions=[["do-nothing", {}], ["misspelt", {}]])
    toy.write_scenario(data / "team.yaml", blue=["a", "b"])
    assert primaite.find_primaite(python).trainable() == ["data_manipulation", "team"]
