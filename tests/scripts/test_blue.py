import json

import numpy as np
import pytest
from qblue.agents import RunSettings, evaluate, train
from scipy import stats


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    (tmp_path_factory.getbasetemp() / "huge.yaml").write_text("n_steps: 60000\nn_envs: 64")
    return train(RunSettings(env="ddos", episodes=2, hidden=(8, 8)), tmp_path_factory.mktemp("run")).path


def test_train_prints_one_object_and_names_its_sampler(qblue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = json.loads(
        qblue("train", "--env", "ddos", "--episodes", 1, "--hidden", "4,4", "--sampler", "exact", "--json").stdout
    )
    assert (printed["sampler"], printed["episodes"], printed["settings"]["hidden"]) == ("exact", 1, [4, 4])
    assert (tmp_path / "runs/ddos-dbm-seed-0/run.json").exists()


def test_evaluate_gives_an_interval_the_floor_and_named_actions(qblue, run, tmp_path):
    result = json.loads(qblue("evaluate", run, "--episodes", 4, "--json", "--timeline", tmp_path / "one.svg").stdout)
    assert result["interval"] == pytest.approx(tuple(stats.ttest_1samp(result["returns"], 0).confidence_interval()))
    assert sum(result["action_shares"].values()) == pytest.approx(1)
    assert any("WEB" in name for name in result["action_shares"])
    assert "<svg" in (tmp_path / "one.svg").read_text()

    idle = train(RunSettings(env="ddos", agent="do-nothing", episodes=1), tmp_path / "idle")
    assert result["do_nothing_return"] == np.mean(evaluate(idle, episodes=4).returns)
    assert evaluate(run, episodes=2).returns == result["returns"][:2]
    assert evaluate(run, episodes=2, seed=1).returns != result["returns"][:2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --env papr --out OUT", "Did you mean 'paper'"),
        ("train --episodes 0 --out OUT", "episodes: Input should be greater"),
        ("train --config missing.yaml --out OUT", "missing.yaml: No such file"),
        ("train --env ddos --sampler exact --hidden 64,64 --out OUT", "at most 20 units"),
        ("train --env ddos --sampler qpu --out OUT", "--qpu-budget"),
        ("train --env gym:CartPole-v1 --agent do-nothing --out OUT", "no action that does nothing"),
        ("train --env gym:Blackjack-v1 --out OUT", "observations"),
        ("train --config RUN/../huge.yaml --out OUT", "Lower n_steps"),
        ("train --out RUN", "already holds a run"),
        ("train --out RUN/run.json", "run.json"),
        ("evaluate OUT", "run.json does not exist"),
        ("evaluate RUN --env paper", "it has no weights for the operation"),
        ("evaluate RUN --timeline one.docx", ".png, .svg or .pdf"),
    ],
)
def test_a_mistake_gives_status_2_and_one_line(qblue, run, tmp_path, arguments, cause):
    result = qblue(*(word.replace("RUN", str(run)).replace("OUT", str(tmp_path / "out")) for word in arguments.split()))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_control_codes_in_names_stay_text(qblue, tmp_path):
    assert "\x1b" not in qblue("evaluate", tmp_path / "\x1b[2Jrun").stderr
