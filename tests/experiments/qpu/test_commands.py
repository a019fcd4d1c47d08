import json

import gymnasium
import numpy as np
import pytest
from qblue.agents import RunSettings, train
from qblue.experiments.benchmarks import negative_phase
from qblue.experiments.benchmarks.measure import BenchOptions
from qblue.experiments.qpu import calibrate_qpu, plan_training
from qblue.qsampling import Problem
from qblue.qsampling.qpu import EmulatorSampler

from ...qsampling.qpu.fake_service import NAME, serving


class NeverTheSame(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.MultiBinary(40), gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        return self.np_random.integers(2, size=40, dtype=np.int8), float(action), False, False, {}


gymnasium.register("NeverTheSame-v0", NeverTheSame, max_episode_steps=16)


@pytest.mark.parametrize(
    "changes",
    [
        {"n_steps": 8},
        {"agent": "dbm-policy", "n_envs": 2, "n_steps": 16},
        {"agent": "dbm-value", "hidden": (6, 9, 6), "n_steps": 32},
        {"preset": "paper", "n_steps": 16, "batch_size": 8, "n_epochs": 2},
    ],
    ids=str,
)
def test_a_plan_is_a_close_upper_bound_when_no_state_repeats(tmp_path, changes):
    base = {"env": "gym:NeverTheSame-v0", "sampler": "emulator", "sampler_options": {"solver": "pegasus-3"}}
    settings = RunSettings(**base | {"hidden": (12, 9), "episodes": 2} | changes)
    plan = plan_training(settings)
    calibrate_qpu(plan.shape, "emulator", solver="pegasus-3")
    spent = train(settings, tmp_path).info["sampler_statistics"]
    assert 0.8 * plan.submissions <= spent["submissions"] <= plan.submissions
    assert 0.8 * plan.qpu_seconds <= spent["qpu_seconds"] <= plan.qpu_seconds + 1e-9


def test_a_default_episode_is_within_its_targets_on_advantage(qblue):
    plan = json.loads(qblue("qpu", "plan", "--json").stdout)
    assert plan["solver"] == "pegasus-16" and plan["fits"]
    assert plan["submissions_per_episode"] <= 5632 / 10 and plan["qpu_seconds_per_episode"] <= 15


@pytest.mark.parametrize(("option", "size"), [("--hidden", "300,200,100"), ("--shape", "600 X 90")])
def test_the_size_that_is_offered_fits(qblue, option, size):
    refused = qblue("qpu", "plan", "--solver", "Zephyr-3", option, size).stdout
    assert "do not fit" in refused
    offered = qblue("qpu", "plan", "--solver", "zephyr-3", *refused.split()[-2:], "--qpu-budget", 1e6).stdout
    assert "units fit" in offered and "covers this" in offered


def test_a_real_solver_is_planned_on_a_stand_in_until_it_has_been_used(qblue, tmp_path):
    def solver(name):
        return json.loads(qblue("qpu", "plan", "--shape", "8x0", "--solver", name, "--json").stdout)["solver"]

    with serving(tmp_path) as service:
        assert solver("Advantage2_system1") == "Advantage2_system1 (stand-in)"
        result = json.loads(qblue("qpu", "calibrate", "--shape", "8x0", "--qpu-budget", 2, "--json").stdout)
        assert result["calibration"]["chosen"]["beta"] == pytest.approx(service.beta, rel=0.05)
        assert result["qpu_seconds"] == pytest.approx(service.seconds)
        assert solver(NAME) == NAME


def test_a_run_uses_the_stored_calibration(qblue):
    printed = qblue("qpu", "calibrate", "--sampler", "emulator", "--solver", "zephyr-2", "--hidden", "11,7").stdout
    assert "classical emulator" in printed
    sampler = EmulatorSampler(solver="zephyr-2")
    sampler.sample(Problem(np.zeros((11, 7)), np.zeros((1, 18))), 1, seed=0)
    assert sampler.statistics()["submissions"] == 1
    assert f"effective beta {sampler.statistics()['effective_beta']:.3g}" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("plan --agent mlp", "samples nothing"),
        ("plan --shape 85", "as in 85x30"),
        ("plan --shape 0x0", "as in 85x30"),
        ("plan --shape 8x8 --hidden 8", "only one"),
        ("plan --shape 8x8 --problems 0", "problems"),
        ("plan --problems 3", "--shape"),
        ("plan --episode-steps 0", "steps"),
        ("plan --shape 8x8 --solver Advantage_system4.json", "description file"),
        ("calibrate", "--qpu-budget"),
        ("calibrate --sampler gibbs", "Only qpu and emulator"),
    ],
)
def test_mistakes_are_named(qblue, tmp_path, arguments, cause):
    with serving(tmp_path):
        result = qblue("qpu", *arguments.split())
    assert result.returncode == 2 and cause in result.stderr


def test_the_timing_study_measures_a_qpu_when_it_has_a_budget(tmp_path):
    with serving(tmp_path) as service:
        measurements = negative_phase.run(BenchOptions(tmp_path, quick=True, qpu_budget=5))
    assert service.received and NAME in measurements[0].peer
    table = np.genfromtxt(tmp_path / "negative-phase.csv", delimiter=",", names=True)
    *faster, slower = table[table["visible"] == 8]
    assert all(row["cd_seconds"] <= row["qpu_seconds"] for row in faster)
    assert slower["cd_seconds"] > slower["qpu_seconds"]
    break_even = next(each.ours for each in measurements if each.case.startswith("Break-even k, 8x8"))
    assert not faster or faster[-1]["k"] <= round(break_even) <= slower["k"]
    assert (tmp_path / "negative-phase.png").stat().st_size
