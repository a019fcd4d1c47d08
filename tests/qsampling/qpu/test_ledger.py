import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from functools import partial

import pytest
from qblue.qsampling import SamplerError
from qblue.qsampling.qpu import BudgetSpent, EmulatorSampler, Ledger
from qblue.qsampling.qpu.emulator import Emulator

from .accuracy import lively_problem

fork = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")


def in_processes(*jobs):
    processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
    return [process.exitcode for process in processes]


@fork
def test_parallel_runs_share_one_budget(tmp_path):
    def spend(solver):
        with suppress(BudgetSpent), (tmp_path / solver).open("w", buffering=1) as receipts:
            while True:
                Ledger(tmp_path / "ledger", budget=40).reserve(solver, 1.0)
                receipts.write("1\n")

    assert in_processes(*(lambda solver=solver: spend(solver) for solver in "abc")) == [0, 0, 0]
    assert sum(len((tmp_path / solver).read_text().split()) for solver in "abc") == 40
    assert Ledger(tmp_path / "ledger").total() == 40


@fork
def test_a_kill_while_waiting_for_an_answer_leaves_its_time_counted(tmp_path, monkeypatch):
    sampler, problem = EmulatorSampler(solver="pegasus-3", ledger=tmp_path / "ledger"), lively_problem(2, 2)
    sampler.calibrate((2, 2))
    before = sampler.ledger.total()
    with monkeypatch.context() as patch:
        patch.setattr(Emulator, "submit", lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        assert in_processes(lambda: sampler.sample(problem, 10, seed=0)) == [-signal.SIGKILL]
    after_kill = sampler.ledger.total()
    sampler.sample(problem, 10, seed=0)
    assert after_kill - before >= sampler.ledger.total() - after_kill > 0.015


@fork
def test_kills_at_any_moment_leave_a_whole_ledger(tmp_path):
    ledger = Ledger(tmp_path / "ledger")
    ledger.reserve("a", 1.0)

    def churn(seconds):
        threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGKILL)).start()
        while True:
            ledger.reserve("a", 1 / 3)
            ledger.settle("a", 1 / 3, 0.25)

    assert set(in_processes(*(partial(churn, 0.01 * step) for step in range(1, 7)))) == {-signal.SIGKILL}
    assert ledger.total() > 1


def test_format_version_1_is_read(tmp_path):
    (tmp_path / "ledger").write_text('{"format_version": 1, "qpu_seconds": {"a": 1.5, "b": 2}}')
    assert Ledger(tmp_path / "ledger").total() == 3.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "damaged"),
        ('{"format_version": 1, "qpu_seconds": {"a": NaN}}', "damaged"),
        ('{"format_version": 1, "qpu_seconds": {"a": -1}}', "damaged"),
        ('{"format_version": 2, "qpu_seconds": {}}', "Upgrade"),
        ('{"format_version": 2}', "Upgrade"),
    ],
)
def test_an_unreadable_ledger_stops_spending_and_is_kept(tmp_path, content, cause):
    (tmp_path / "ledger").write_text(content)
    with pytest.raises(SamplerError, match=cause):
        Ledger(tmp_path / "ledger").reserve("a", 1.0)
    assert (tmp_path / "ledger").read_text() == content
