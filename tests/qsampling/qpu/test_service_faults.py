"""The real client against a fake service that fails."""

import gc
import logging
import pickle
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qblue.qsampling import Problem, SamplerError, make_sampler
from qblue.qsampling.qpu import BudgetSpent, Ledger, OutOfRange, embed, offline_solver
from qblue.qsampling.qpu.dispatcher import ATTEMPTS

from .accuracy import lively_problem, worst_error
from .fake_service import NAME, TOKEN

PROBLEM = lively_problem(2, 2)


@pytest.fixture
def sampler(connect, tmp_path):
    sampler = connect(ledger=tmp_path / "ledger")
    sampler.calibrate((2, 2))
    return sampler


@pytest.mark.parametrize(("fault", "maybe_billed"), [(429, False), (503, True), ("drop", True), ("failed", True)])
def test_passing_faults_are_retried_and_never_undercounted(service, sampler, fault, maybe_billed):
    before = sampler.ledger.total()
    sampler.sample(PROBLEM, 10, seed=0)
    cost = sampler.ledger.total() - before
    service.faults.extend([fault] * 2)
    assert sampler.sample(PROBLEM, 10, seed=0).shape == (1, 10, 4)
    assert sampler.statistics()["retries"] == 2
    assert sampler.ledger.total() - before == pytest.approx(cost * (4 if maybe_billed else 2))
    assert sampler.ledger.total() >= service.seconds - 1e-9


def many_submissions(sampler, count):
    """A problem whose reads say which row they belong to."""
    wanted = np.random.default_rng(0).integers(2, size=(count * sampler.capacity((2, 2)), 4))
    return Problem(np.zeros((2, 2)), 1e4 * (2 * wanted - 1)), wanted[:, None]


@pytest.mark.parametrize("stage", ["poll_faults", "download_faults"])
@pytest.mark.parametrize("fault", [408, 429, 502, "drop", "garbled"])
def test_a_failed_poll_or_download_pays_for_nothing_twice(service, sampler, stage, fault):
    problem, wanted = many_submissions(sampler, 20)
    service.polled, service.queued_polls, runs = True, 2, len(service.received)
    getattr(service, stage).extend([fault] * 3)
    np.testing.assert_array_equal(sampler.sample(problem, 1, seed=0), wanted)
    assert not getattr(service, stage) and len(service.received) == runs + 20
    assert sampler.ledger.total() == pytest.approx(service.seconds)


faults = st.lists(st.sampled_from([None, 401, 404, 429, 500, "drop", "garbled"]), max_size=8)


@settings(max_examples=12)
@given(st.lists(st.sampled_from([None, 429, 503]), max_size=3), faults, faults)
def test_no_mixture_of_faults_runs_a_problem_twice(service, sampler, posts, polls, downloads):
    problem, wanted = many_submissions(sampler, 4)
    service.polled, service.received = True, []
    service.faults, service.poll_faults, service.download_faults = map(deque, (posts, polls, downloads))
    with suppress(SamplerError):
        np.testing.assert_array_equal(sampler.sample(problem, 1, seed=0), wanted)
    assert len({h.tobytes() for h, *_ in service.received}) == len(service.received) <= 4
    assert sampler.ledger.total() >= service.seconds - 1e-9


@pytest.mark.parametrize(("stage", "fault"), [("faults", "short"), ("download_faults", 502)])
def test_an_answer_that_cannot_be_had_stops_the_run_and_stays_counted(service, sampler, stage, fault):
    service.polled, runs = True, len(service.received)
    getattr(service, stage).extend([fault] * ATTEMPTS)
    with pytest.raises(SamplerError, match=f"last of {ATTEMPTS} attempts"):
        sampler.sample(PROBLEM, 10, seed=0)
    assert len(service.received) == runs + 1
    assert sampler.ledger.total() == pytest.approx(service.seconds)


def test_all_submissions_of_a_call_are_sent_before_any_is_awaited(service, sampler):
    problem, _ = many_submissions(sampler, 30)
    service.polled, service.queued_polls, runs = True, 10**6, len(service.received)
    trips, caller = sampler.statistics()["round_trips"], ThreadPoolExecutor(1)
    answer = caller.submit(sampler.sample, problem, 1, seed=0)
    for _ in range(2000):
        if (sent := len(service.received) - runs) < 30:
            time.sleep(0.01)
    service.queued_polls = 0
    answer.result()
    assert sent == 30 and sampler.statistics()["round_trips"] == trips + 1


def test_retries_end(service, sampler):
    service.faults.extend([503] * (ATTEMPTS + 3))
    with pytest.raises(SamplerError, match=f"last of {ATTEMPTS} attempts") as raised:
        sampler.sample(PROBLEM, 10, seed=0)
    assert len(service.faults) == 3
    assert "[token]" in str(raised.value)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (401, "API token"),
        (403, "unsupported parameter.*API token.*Something is wrong"),
        (400, "400: .*Something is wrong"),
        ("refused", "answer_mode has a bad value"),
        ("quota", "quota is spent"),
        ("offline", "offline"),
    ],
)
def test_lasting_faults_are_named_at_once_and_sampling_can_go_on(service, sampler, fault, cause):
    posts = service.posts
    service.faults.append(fault)
    with pytest.raises(SamplerError, match=cause):
        sampler.sample(PROBLEM, 10, seed=0)
    assert service.posts == posts + 1
    assert sampler.sample(PROBLEM, 10, seed=0).shape == (1, 10, 4)


def test_refused_problems_cost_nothing(service, sampler):
    service.faults.extend(["quota"] * 3)
    with pytest.raises(SamplerError, match="quota"):
        sampler.sample(many_submissions(sampler, 3)[0], 1, seed=0)
    assert sampler.ledger.total() == pytest.approx(service.seconds)


def test_a_problem_that_never_runs_is_cancelled(service, sampler, connect):
    service.faults.append("stuck")
    with pytest.raises(SamplerError, match=r"no answer in 1 s"):
        connect(timeout=1).sample(PROBLEM, 10, seed=0)
    assert len(service.cancelled) == 1


def test_a_lost_qubit_stops_the_run_and_resuming_embeds_around_it(service, connect):
    sampler, problem = connect(chain_strength=2), lively_problem(8, 4)
    sampler.sample(problem, 10, seed=0)
    lost = int(embed(sampler.solver, (8, 4)).labels[0])
    service.lose_qubits([lost])
    with pytest.raises(SamplerError, match="working graph of Fake_system1 has changed"):
        sampler.sample(problem, 10, seed=0)
    resumed = connect(chain_strength=2)
    assert worst_error(problem, resumed.sample(problem, 2000, seed=0)) < 0.05
    assert lost not in embed(resumed.solver, (8, 4)).labels


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("DWAVE_API_TOKEN", "wrong", "refused the API token"),
        ("DWAVE_API_TOKEN", f"{TOKEN}\n", "stray space or line break"),
        ("DWAVE_API_TOKEN", "", "has no API token"),
        ("DWAVE_API_SOLVER", "Other_system1", "Other_system1 is not open .* DWAVE_API_REGION"),
        ("DWAVE_PROFILE", "absent", "configuration cannot be used"),
    ],
)
def test_a_failed_connection_is_explained_and_leaves_no_threads(service, connect, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    threads = set(threading.enumerate())
    with pytest.raises(SamplerError, match=cause):
        connect().sample(PROBLEM, 10, seed=0)
    for thread in set(threading.enumerate()) - threads:
        thread.join(5)
        assert not thread.is_alive()


def test_a_dropped_sampler_leaves_no_threads(service):
    threads, sampler = set(threading.enumerate()), make_sampler("qpu", budget=5)
    sampler.sample(PROBLEM, 10, seed=0)
    started = set(threading.enumerate()) - threads
    assert len(started) >= 16
    del sampler
    gc.collect()
    for thread in started:
        thread.join(5)
        assert not thread.is_alive()


def test_an_offline_solver_is_named(service, connect):
    service.status = "OFFLINE"
    with pytest.raises(SamplerError, match=f"{NAME} is offline"):
        connect(solver=NAME).sample(PROBLEM, 10, seed=0)


def test_the_budget_is_never_passed_even_by_retries_or_a_second_sampler(service, sampler, connect, tmp_path):
    budget = service.seconds + 0.1
    first, second = (connect(budget=budget, ledger=tmp_path / "ledger") for _ in range(2))
    first.sample(PROBLEM, 10, seed=0)
    service.faults.extend(["drop"] * ATTEMPTS)
    with pytest.raises(BudgetSpent, match="--qpu-budget"):
        second.sample(PROBLEM, 10, seed=0)
    with pytest.raises(BudgetSpent):
        first.sample(PROBLEM, 10, seed=0)
    assert budget - 0.02 < service.seconds <= Ledger(tmp_path / "ledger").total() + 1e-9 <= budget


def test_nothing_is_sent_that_cannot_be_finished(service, sampler, connect):
    posts = service.posts
    with pytest.raises(BudgetSpent, match="calibration needs"):
        connect(budget=0.1).sample(lively_problem(13, 5), 10, seed=0)
    with pytest.raises(BudgetSpent):
        connect(budget=0.1).sample(lively_problem(2, 2, batch=500), 10, seed=0)
    with pytest.raises(OutOfRange, match="times the range"):
        sampler.sample(Problem(np.full((2, 2), 20), np.zeros((1, 4))), 10, seed=0)
    assert service.posts == posts


def test_the_token_reaches_no_file_and_no_log(service, connect, tmp_path, caplog):
    logging.getLogger("dwave.cloud").setLevel(logging.NOTSET)
    with caplog.at_level(1):
        connect(ledger=tmp_path / "ledger").sample(PROBLEM, 10, seed=0)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) > 4 and caplog.text
    assert not any(TOKEN in text for text in (caplog.text, *(path.read_text() for path in files)))


@pytest.mark.parametrize("options", [{"token": TOKEN}, {"solver": TOKEN}, {"ledger": TOKEN}, {"API-Token": TOKEN}])
def test_options_cannot_hold_a_token(options):
    with pytest.raises(SamplerError, match="dwave config create") as raised:
        make_sampler("qpu", budget=1, **options)
    assert TOKEN not in str(raised.value)


def test_a_pickle_holds_no_token_and_connects_again(sampler):
    pickled = pickle.dumps(sampler)
    assert TOKEN.encode() not in pickled
    with closing(pickle.loads(pickled)) as copy:
        assert copy.sample(PROBLEM, 10, seed=0).shape == (1, 10, 4)


def test_a_budget_is_required():
    with pytest.raises(SamplerError, match="--qpu-budget"):
        make_sampler("qpu")


def test_a_solver_that_was_used_is_known_offline(service, connect):
    assert connect().solver.model_dump() == offline_solver(NAME).model_dump()
