"""Agents trained through the emulator, and through the real client and the fake service."""

import json
from pathlib import Path

import numpy as np
import pytest
from qblue.agents import Run, RunSettings, train
from qblue.qsampling.qpu import Ledger
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ...qsampling.qpu.fake_service import NAME, TOKEN, serving

SCENARIO = str(Path(__file__).with_name("two-node.yaml"))


def test_a_small_agent_learns_through_the_emulator(tmp_path):
    common = {"env": SCENARIO, "episodes": 60, "seed": 0}
    sampling = {"sampler": "emulator", "sampler_options": {"solver": "pegasus-4"}}
    small = {"hidden": (16, 16), "n_steps": 32, "learning_rate": 3e-3}
    run = train(RunSettings(**common, **sampling, **small), tmp_path / "dbm")
    floors = [train(RunSettings(**common, agent=agent), tmp_path / agent) for agent in ("do-nothing", "random")]
    best_ten = np.convolve(run.rewards, np.ones(10) / 10, "valid").max()
    assert best_ten > 0.5 * max(floor.rewards.mean() for floor in floors)  # returns are negative

    logged = EventAccumulator(str(run.path / "tensorboard")).Reload().Tags()["scalars"]
    for name in ("qpu_seconds", "chain_break_fraction", "effective_beta"):
        assert f"emulator/{name}" in logged and name in run.info["sampler_statistics"]


def test_a_run_on_the_service_stops_at_its_budget_and_at_faults_and_resumes(qblue, tmp_path):
    out = tmp_path / "run"
    (tmp_path / "small.yaml").write_text("n_steps: 32\nn_reads: 8\nsampler_options: {chain_strength: 2}\n")
    first = ["--env", SCENARIO, "--sampler", "qpu", "--hidden", "8,8", "--config", tmp_path / "small.yaml"]
    with serving(tmp_path) as service:
        assert "--qpu-budget" in qblue("train", *first, "--out", out).stderr

        assert qblue("train", *first, "--episodes", 1, "--qpu-budget", 20, "--out", out).returncode == 0
        budget = service.seconds + 0.06  # a few submissions
        stopped = qblue("train", "--resume", "--episodes", 5, "--qpu-budget", budget, "--out", out)
        assert stopped.returncode == 2 and f"budget of {budget:g} s is spent" in stopped.stderr
        assert budget - 0.06 < service.seconds <= budget
        before = Run(out).rewards.tolist()
        assert 0 < len(before) < 5

        service.faults.extend([429, "quota"])
        stopped = qblue("train", "--resume", "--qpu-budget", 20, "--out", out)
        assert stopped.returncode == 2 and "quota is spent" in stopped.stderr

        finished = qblue("train", "--resume", "--out", out, "--json")
        assert finished.returncode == 0, finished.stderr
    run = Run(out)
    assert run.finished and run.rewards.tolist()[: len(before)] == before
    assert Ledger(out / "qpu-ledger").by_solver() == {NAME: pytest.approx(service.seconds)}
    assert run.qpu_seconds == pytest.approx(service.seconds)
    assert json.loads(finished.stdout)["sampler"] == "qpu"
    assert not any(TOKEN.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())
