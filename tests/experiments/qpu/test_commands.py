import json
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from qblue.agents import RunSettings, evaluate, train
from qblue.envs import Entity, Sign
from qblue.experiments.benchmarks import negative_phase
from qblue.experiments.benchmarks.measure import BenchOptions
from qblue.experiments.qpu import calibrate_qpu, plan_evaluation, plan_training
from qblue.qsampling import Problem
from qblue.qsampling.qpu import EmulatorSampler

from ...policies.layered import hosts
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
        {"n_steps": 8, "episodes": 9},
        {"agent": "dbm-policy", "n_envs": 2, "n_steps": 16},
        {"agent": "dbm-value", "hidden": (6, 9, 6), "n_steps": 32},
        {"aids": False, "n_steps": 8},
        {"estimator": "truncated", "n_steps": 8, "batch_size": 4},
        {"preset": "paper", "n_reads": 20, "n_steps": 16, "batch_size": 8, "n_epochs": 2},
    ],
    ids=str,
)
def test_a_plan_is_a_close_upper_bound_when_no_state_repeats(tmp_path, changes):
    base = {"env": "gym:NeverTheSame-v0", "sampler": "emulator", "sampler_options": {"solver": "pegasus-3"}}
    settings = RunSettings(**base | {"hidden": (12, 9), "episodes": 4} | changes)
    plan = plan_training(settings, rehearse=2)
    calibrate_qpu(plan.shape, "emulator", solver="pegasus-3")
    spent = train(settings, tmp_path).info["sampler_statistics"]
    assert 0.8 * plan.submissions <= spent["submissions"] <= plan.submissions
    assert 0.8 * plan.qpu_seconds <= spent["qpu_seconds"] <= plan.qpu_seconds + 1e-9
    for name in ("submissions", "round_trips", "qpu_seconds"):
        assert getattr(plan, f"expected_{name}") == pytest.approx(spent[name], rel=0.05)


class AlwaysTheSame(NeverTheSame):
    def step(self, action):
        return np.zeros(40, np.int8), float(action), False, False, {}


gymnasium.register("AlwaysTheSame-v0", AlwaysTheSame, max_episode_steps=16)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_bound_does_not_depend_on_what_the_rehearsal_met(preset):
    shared = {"preset": preset, "solver": "pegasus-3", "hidden": (12, 9), "episodes": 6, "n_steps": 8}
    quiet, busy = (
        plan_training(RunSettings(env=f"gym:{name}TheSame-v0", **shared), rehearse=rehearse)
        for name, rehearse in (("Always", 1), ("Never", 3))
    )
    assert quiet.submissions == busy.submissions
    assert quiet.expected_submissions < busy.expected_submissions


class Restless(gymnasium.Env):
    """Three hosts that are hardly ever in a state that was seen before."""

    observation_space, action_space = gymnasium.spaces.MultiBinary(90), gymnasium.spaces.Discrete(7)
    layout = replace(
        hosts(3),
        entities=[Entity("host", str(i), [Sign(str(bit), 30 * i + bit) for bit in range(30)]) for i in range(3)],
        observation_names=list(map(str, range(90))),
        episode_steps=8,
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        return self.np_random.integers(2, size=90, dtype=np.int8), float(action), False, False, {}


gymnasium.register("Restless-v0", Restless, max_episode_steps=8)


def test_the_bound_holds_for_entities_that_never_repeat_in_training_and_evaluation(tmp_path):
    common = {"sampler": "emulator", "solver": "pegasus-3", "hidden": (12, 9), "n_reads": 4}
    settings = RunSettings(env="gym:Restless-v0", episodes=10, n_steps=4, batch_size=4, **common)
    plan = plan_training(settings, rehearse=6)
    calibrate_qpu(plan.shape, "emulator", solver="pegasus-3")
    run = train(settings, tmp_path)
    assert plan.qpu_seconds / 4 < run.qpu_seconds <= plan.qpu_seconds
    assert plan.expected_qpu_seconds == pytest.approx(run.qpu_seconds, rel=0.1)

    plan, played = plan_evaluation(run, episodes=6, rehearse=2), evaluate(run, episodes=6)
    assert played.qpu_seconds <= plan.qpu_seconds
    assert plan.expected_qpu_seconds == pytest.approx(played.qpu_seconds, rel=0.1)


def test_enterprise_is_cheap_on_a_real_advantage2_at_any_size(qblue, shared):
    solver = shared / "qpu/advantage2_solver.json.gz"
    small, large = (
        json.loads(qblue("qpu", "plan", "--env", env, "--episodes", 2, "--solver", solver, "--json").stdout)
        for env in ("enterprise", "office:250")
    )
    assert small["expected_qpu_seconds"] < 2 * 2 and large["expected_qpu_seconds"] < 2 * small["expected_qpu_seconds"]


def test_a_default_episode_is_within_its_targets_on_advantage(qblue):
    plan = json.loads(qblue("qpu", "plan", "--episodes", 30, "--json").stdout)
    assert plan["solver"] == "pegasus-16" and plan["fits"]
    assert plan["expected_round_trips"] <= 30 * 25 and plan["expected_total_seconds"] <= 20


def test_a_study_costs_its_sampled_agents_times_its_seeds(qblue, tmp_path):
    shared = "env: gym:NeverTheSame-v0\nepisodes: 1\nn_steps: 16\nhidden: 8,8\nsolver: pegasus-3\n"
    (tmp_path / "run.yaml").write_text(shared)
    (tmp_path / "study.yaml").write_text(f"{shared}agents: [stock, dbm, dbm-value]\nseeds: 3\n")
    one = json.loads(qblue("qpu", "plan", "--config", tmp_path / "run.yaml", "--json").stdout)
    study = json.loads(qblue("qpu", "plan", "--study", tmp_path / "study.yaml", "--json").stdout)
    assert list(study["agents"]) == ["dbm", "dbm-value"]
    assert study["agents"]["dbm"]["expected_submissions"] == 3 * one["expected_submissions"]
    runs = sum(plan["expected_qpu_seconds"] for plan in study["agents"].values())
    assert study["expected_total_seconds"] == pytest.approx(runs + one["expected_calibration_seconds"])


def test_a_detectors_plan_is_what_its_training_spends(qblue, tmp_path):
    rows = np.random.default_rng(0).integers(3, size=(200, 4))
    lines = [f"{','.join(map(str, row))},{'attack' if row.sum() > 5 else 'benign'}" for row in rows]
    (tmp_path / "flows.csv").write_text("\n".join(["a,b,c,d,label", *lines]))
    how = ["--sampler", "emulator", "--solver", "pegasus-3", "--steps", 5, "--hidden", 4, "--json"]
    plan = json.loads(qblue("qpu", "plan", "--flows", tmp_path / "flows.csv", *how).stdout)
    calibrate_qpu(tuple(plan["shape"]), "emulator", solver="pegasus-3")
    trained = json.loads(qblue("nids", "train", tmp_path / "flows.csv", "--out", tmp_path / "model", *how).stdout)
    spent = trained["sampler_statistics"]
    assert plan["expected_submissions"] == plan["submissions"] == spent["submissions"] == 5
    assert plan["expected_qpu_seconds"] == pytest.approx(spent["qpu_seconds"])


def test_an_unseen_graph_is_bounded_by_a_single_copy(qblue):
    arguments = ["--env", "gym:NeverTheSame-v0", "--episodes", 4, "--agent", "dbm-value", "--hidden", "8,8"]
    arguments += ["--reads", 8, "--solver", "Advantage2_system4", "--json"]
    plan = json.loads(qblue("qpu", "plan", *arguments).stdout)
    assert plan["copies"] > 16 and plan["submissions"] > 5 * plan["expected_submissions"]


@pytest.mark.parametrize(("option", "size"), [("--hidden", "300,200,100"), ("--shape", "600 X 90")])
def test_the_size_that_is_offered_fits(qblue, option, size):
    refused = qblue("qpu", "plan", "--solver", "Zephyr-3", option, size).stdout
    assert "do not fit" in refused
    offered = qblue(
        "qpu", "plan", "--solver", "zephyr-3", *refused.split()[-2:], "--episodes", 1, "--qpu-budget", 1e6
    ).stdout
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
        ("plan --shape 8x8 --study a.yaml", "only one"),
        ("plan --rehearse 0", "episodes"),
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
