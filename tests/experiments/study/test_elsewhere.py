import json
from pathlib import Path

import pytest
from qblue.agents import evaluate
from qblue.experiments import StudySettings, compare, evaluate_study
from qblue.experiments.study.evaluations import StudyEvaluation
from scipy import stats

pytestmark = pytest.mark.usefixtures("no_figures")


def test_every_run_is_played_on_every_scenario(tiny, qblue):
    Path("short.yaml").write_text("num_train_steps: 64\n")
    compare(
        StudySettings.parse(tiny | {"env": "ddos", "agents": "stock,random", "seeds": 2, "workers": 1, "episodes": 1}),
        "study",
    )
    command = ("evaluate", "study", "--episodes", 2, "--workers", 1, "--training-config", "short.yaml")
    done = qblue(*command, "--env", "ddos", "--env", "proxy", "--json")
    home, away = json.loads(done.stdout)["scenarios"]

    alone = [evaluate(f"study/runs/stock/seed-{seed}", episodes=2, seed=seed) for seed in (0, 1)]
    means = [result.mean_return for result in alone]
    assert list(home["agents"]["stock"]["returns"].values()) == means
    assert home["agents"]["stock"]["interval"] == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())
    assert home["do_nothing"] == pytest.approx((alone[0].do_nothing_return + alone[1].do_nothing_return) / 2)
    assert means[0] != means[1]
    assert (done.returncode, away["agents"]["stock"]["mean"], len(away["agents"]["random"]["returns"])) == (1, None, 2)
    assert "stock on proxy: 2 of its runs could not be played" in done.stderr and "does not fit" in done.stderr

    assert "Did you mean 'ddos'" in qblue(*command, "--env", "dos").stderr
    assert "(doing nothing)" in qblue(*command).stdout
    assert [scenario.env for scenario in StudyEvaluation.read(Path("study")).scenarios] == ["proxy", "ddos"]
    compare(StudySettings(episodes=2, workers=1), "study", resume=True)
    assert not StudyEvaluation.read(Path("study")).scenarios  # it was of the weights before


def test_a_users_agents_join_a_study_and_its_evaluation_in_other_processes(tiny):
    options = {"learning_starts": 4, "buffer_size": 16, "policy_kwargs": {"net_arch": [2]}}
    own = {
        "dqn": {"algorithm": "stable_baselines3:DQN", "algorithm_options": options},
        "mine": {"function": lambda observation: 0},
    }
    small = {"env": "ddos", "agents": "dqn,mine", "seeds": 1, "per_agent": own, "do_nothing": -1}
    settings = StudySettings.parse(tiny | small)
    report = compare(settings.with_workers(1), "study")
    assert (report.failures, list(report.learners)) == ({}, ["dqn"])
    assert "stable_baselines3" not in Path("study/study.json").read_text()
    assert compare(StudySettings(workers=1), "study", resume=True).failures == {}  # what is finished needs no code

    only_one = settings.parse(settings.flat() | {"agents": "mine", "per_agent": {"mine": own["mine"]}})
    (result,) = evaluate_study("study", episodes=1, workers=2, own=only_one).scenarios
    assert result.agents["mine"].mean == result.do_nothing
    assert "never stores code" in result.agents["dqn"].failures["seed-0"]


def test_an_evaluation_through_the_emulator_has_a_cost_and_one_budget(tiny):
    small = {"env": "ddos", "agents": "dbm", "seeds": 2, "hidden": [2, 2], "n_reads": 2, "do_nothing": 0, "workers": 1}
    compare(StudySettings.parse(tiny | small), "study")
    emulated = {"episodes": 1, "workers": 1, "sampler": "emulator", "solver": "pegasus-4"}
    evaluate("study/runs/dbm/seed-0", episodes=1, sampler="emulator", solver="pegasus-4")  # calibrates
    result = evaluate_study("study", **emulated).scenarios[0].agents["dbm"]
    assert result.qpu_seconds > 0 and 0 <= result.chain_break_fraction < 1
    limited = evaluate_study("study", qpu_budget=0.99 * result.qpu_seconds, **emulated).scenarios[0].agents["dbm"]
    assert list(limited.returns) == ["seed-0"] and "budget" in limited.failures["seed-1"]
