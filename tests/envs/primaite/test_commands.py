"""`qblue train` and `qblue evaluate` through the bridge, on the stand-in for PrimAITE."""

import json

from qblue.agents import Run

from . import toy


def test_a_dead_worker_leaves_a_checkpoint_that_resumes_and_evaluates_with_masks(qblue, python, tmp_path, scratch):
    schedule, out = tmp_path / "schedule", tmp_path / "run"
    toy.write(schedule / "schedule.yaml", ["a.yaml", "a.yaml", "a.yaml", "a.yaml", "b.yaml"])
    toy.write_scenario(schedule / "a.yaml")
    (crashing := tmp_path / "crashing").touch()
    toy.write_scenario(
        schedule / "b.yaml", game={"max_episode_length": 2}, faults={2: "exit"}, only_while=str(crashing)
    )
    train = ("train", "--env", f"primaite:{schedule}", "--primaite-python", python, "--out", out)
    (tmp_path / "settings.yaml").write_text("{agent: mlp, hidden: 4, n_steps: 2}")
    train += ("--config", tmp_path / "settings.yaml")

    failed = qblue(*train, "--episodes", 5)
    assert failed.returncode == 2
    assert "ended with status 7" in failed.stderr and "out of memory" in failed.stderr
    assert not list(scratch.glob("qblue-primaite-*"))
    saved = Run(out).rewards.tolist()
    assert len(saved) == 3

    crashing.unlink()
    assert qblue(*train, "--episodes", 5, "--resume").returncode == 0
    assert Run(out).rewards[:3].tolist() == saved
    assert [episode.steps for episode in Run(out).episodes] == [3, 3, 3, 2, 3]  # the schedule carried on

    result = json.loads(qblue("evaluate", out, "--episodes", 3, "--primaite-python", python, "--json").stdout)
    odd_actions = ("do-nothing", "node-reset node_name=edge")  # valid in one step of three, and nothing else is then
    assert round(9 * sum(result["action_shares"].get(name, 0) for name in odd_actions)) == 3
