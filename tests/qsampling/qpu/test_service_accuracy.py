"""The real client against the fake service, whose temperature the sampler is not told."""

import numpy as np
import pytest
from qblue.qsampling import Problem
from qblue.qsampling.qpu import embed

from .accuracy import lively_problem, worst_error
from .fake_service import ideal_graph


def error_on_small_models(service, sampler, shapes=((13, 5), (2, 2))):
    """Rescaling is a constant factor, which calibration absorbs, when the chains are a problem's largest values.
    So there is also a model without chains."""
    assert embed(sampler.solver, (13, 5)).lengths.max() > 1
    problems = [lively_problem(*shape, batch=2) for shape in shapes]
    return max(worst_error(problem, sampler.sample(problem, 3000, seed=0)) for problem in problems)


@pytest.mark.parametrize(("family", "beta"), [("pegasus", 3.3), ("zephyr", 9.5)])
def test_chained_models_agree_with_enumeration(service, connect, family, beta):
    service.beta = beta
    service.use_graph(ideal_graph(family), "first")
    sampler = connect()
    assert error_on_small_models(service, sampler) < 0.05
    assert sampler.statistics()["effective_beta"] == pytest.approx(beta, rel=0.1)
    assert sampler.statistics()["qpu_seconds"] == pytest.approx(service.seconds)
    assert sampler.statistics()["submissions"] == len(service.received)
    assert all(parameters["auto_scale"] is False for *_, parameters in service.received)


MISTAKES = {
    "auto_scale left on": lambda h, j, parameters: (h, j, parameters | {"auto_scale": True}),
    "sign of h": lambda h, j, parameters: (-h, j, parameters),
    "sign of J": lambda h, j, parameters: (h, np.where(j < -0.4, j, -j), parameters),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_that_check_catches_mistakes(service, connect, mistake):
    sampler = connect(chain_strength=1.5)
    for shape in ((13, 5), (2, 2)):
        sampler.calibrate(shape)
    service.tamper = MISTAKES[mistake]
    assert error_on_small_models(service, sampler, shapes=[(13, 5)] if "sign" in mistake else [(2, 2)]) > 0.1


def test_read_counts_are_respected_when_the_service_merges_reads(service, connect):
    service.always_merges = True
    service.lose_qubits(sorted(ideal_graph("pegasus"))[5:])
    problem = Problem(np.zeros((3, 0)), [[2.0, -2.0, 1.5]])
    assert worst_error(problem, connect().sample(problem, 2000, seed=0)) < 0.05


def test_gauges_cancel_a_bias_in_the_hardware(service, connect):
    sampler, problem = connect(), Problem(np.zeros((2, 2)), np.zeros((200, 4)))
    sampler.calibrate((2, 2))
    service.h_offset = 0.1  # without gauges, every unit would be on a third of the time
    assert sampler.sample(problem, 20, seed=0).mean() == pytest.approx(0.5, abs=0.03)


def test_a_drifting_temperature_is_tracked_and_remembered(service, connect):
    sampler, problem = connect(chain_strength=2), lively_problem(8, 4, batch=4)
    sampler.sample(problem, 200, seed=0)
    service.beta *= 1.5
    for seed in range(8):
        sampler.sample(problem, 200, seed=seed)
    assert sampler.statistics()["effective_beta"] == pytest.approx(service.beta, rel=0.1)

    resumed = connect(chain_strength=2)
    resumed.sample(problem, 1, seed=0)
    assert resumed.statistics()["submissions"] == 1
    assert resumed.statistics()["effective_beta"] == pytest.approx(service.beta, rel=0.15)


def test_many_rows_return_in_order_from_polled_submissions(service, connect):
    service.polled = True
    sampler = connect(solver="Fake_system1", chain_strength=2)
    wanted = np.random.default_rng(0).integers(2, size=(90, 18))
    reads = sampler.sample(Problem(np.zeros((13, 5)), 1e4 * (2 * wanted - 1)), 2, seed=0)
    np.testing.assert_array_equal(reads, wanted[:, None].repeat(2, axis=1))


def test_reads_past_the_solvers_limit_are_split(service, connect):
    service.properties["num_reads_range"] = [1, 100]
    sampler, problem = connect(), lively_problem(2, 2)
    assert worst_error(problem, sampler.sample(problem, 4001, seed=0)) < 0.05
    assert max(parameters["num_reads"] for *_, parameters in service.received) <= 100
