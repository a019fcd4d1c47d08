"""`qblue train` and `qblue evaluate` through the bridge, on the stand-in for PrimAITE."""

import json

import pytest
from qblue.agents import Run, RunSettings, train

from . import toy


def test_a_dead_worker_leaves_a_checkpoint_that_resumes_and_evaluates_with_masks(qblue, python, tmp_path, scratch):
    schedule, out = tmp_path / "schedule", tmp_path / "run"
    toy.write(schedule / "schedule.yaml", ["a.yaml", "a.yaml", "a.yaml", "a.yaml", "b.yaml"])
    toy.write_scenario(schedule / "a.yaml")
    (crashing := tmp_path / "crashing").touch()
    toy.write_scenario(
        schedule / "b.yaml", game={"max_episode_length": 2}, faults={2: "exit"}, only_while=str(crashing)
    )
    command = ("train", "--env", f"primaite:{schedule}", "--primaite-python", python, "--out", out)
    (tmp_path / "settings.yaml").write_text("{agent: mlp, hidden: 4, n_steps: 2}")
    command += ("--config", tmp_path / "settings.yaml")

    failed = qblue(*command, "--episodes", 5)
    assert failed.returncode == 2
    assert "ended with status 7" in failed.stderr and "out of memory" in failed.stderr
    assert not list(scratch.glob("qblue-primaite-*"))
    saved = Run(out).rewards.tolist()
    assert len(saved) == 3

    crashing.unlink()
    assert qblue(*command, "--episodes", 5, "--resume").returncode == 0
    assert Run(out).rewards[:3].tolist() == saved
    assert [episode.steps for episode in Run(out).episodes] == [3, 3, 3, 2, 3]  # the schedule carried on

    result = json.loads(qblue("evaluate", out, "--episodes", 3, "--primaite-python", python, "--json").stdout)
    odd_actions = ("do-nothing", "node-reset node_name=edge")  # valid in one step of three, and nothing else is then
    assert round(9 * sum(result["action_shares"].get(name, 0) for name in odd_actions)) == 3


def test_a_team_trains_resumes_and_is_evaluated_by_defender_variant_and_part(qblue, python, tmp_path):
    toy.write(tmp_path / "schedule/schedule.yaml", ["=a.yaml", "b.yaml"])
    for name in ("=a.yaml", "b.yaml"):
        toy.write_scenario(tmp_path / "schedule" / name, blue=["one", "two"])
    settings = RunSettings(env=f"primaite:{tmp_path / 'schedule'}", primaite_python=python, agent="stock", episodes=2)
    before = train(settings, out := tmp_path / "run").episodes
    episodes = train(settings.with_changes(episodes=3), out, resume=True).episodes
    assert episodes[:2] == before
    assert episodes[0].variant == episodes[2].variant != episodes[1].variant
    assert [episode.reward for episode in episodes] == [sum(episode.defenders.values()) / 2 for episode in episodes]
    header, *rows = (out / "episodes.csv").read_text().splitlines()
    assert header == "episode,steps,reward,seconds,variant,reward_one,reward_two"
    assert ",=" not in "".join(rows)

    result = json.loads(qblue("evaluate", out, "--episodes", 3, "--primaite-python", python, "--json").stdout)
    assert sum(result["defenders"].values()) / 2 == pytest.approx(result["mean_return"])
    assert sum(result["reward_parts"].values()) == pytest.approx(result["mean_return"])
    assert sorted(variant["episodes"] for variant in result["variants"].values()) == [[1, 3], [2]]
    assert result["red_success_rate"] == 0.5  # in each episode it fails once and succeeds once
    assert sum(attempts["tried"] for attempts in result["red_attempts"].values()) == 6

    timeline = ("evaluate", out, "--episodes", 1, "--primaite-python", python, "--force", "--timeline")
    assert "Part of the reward" in qblue(*timeline, tmp_path / "ours.svg").stdout
    assert "<svg" in (tmp_path / "ours.svg").read_text()
    (tmp_path / "theirs.svg").write_text("<svg/>")
    assert "so it stays" in qblue(*timeline, tmp_path / "theirs.svg").stderr

    alone = train(settings.with_changes(blue="two"), tmp_path / "alone")
    assert not alone.episodes[0].defenders and alone.scenario_id != Run(out).scenario_id
