"""Opt-in checks on a real QPU: `QBLUE_TEST_QPU=1 pytest tests/qsampling/qpu/test_hardware.py`.

They use Ocean's own configuration and share a budget of 4.5 s. `checks` also run on the fake service, every time.
"""

import os
from contextlib import closing

import numpy as np
import pytest
from qblue.qsampling import Problem, make_sampler

from .accuracy import lively_problem, worst_error

SHAPE = (13, 5)


def rows_come_back_in_order(sampler):
    wanted = np.random.default_rng(0).integers(2, size=(10, sum(SHAPE)))
    reads = sampler.sample(Problem(np.zeros(SHAPE), 8 * (2 * wanted - 1)), 20, seed=0)
    np.testing.assert_array_equal(reads.mean(1).round(), wanted)


def a_chained_model_is_near_enumeration(sampler):
    problem = lively_problem(*SHAPE, seed=1)
    reads = np.concatenate([sampler.sample(problem, 500, seed=seed) for seed in range(4)], axis=1)
    assert worst_error(problem, reads) < 0.1
    assert sampler.statistics()["chain_break_fraction"] < 0.1


def the_timing_model_holds(sampler):
    from qblue.qsampling.qpu import embed
    from qblue.qsampling.qpu.dispatcher import MARGIN
    from qblue.qsampling.qpu.schedule import schedule

    sampler.sample(lively_problem(*SHAPE), 1, seed=0)
    before = sampler.ledger.total()
    sampler.sample(lively_problem(*SHAPE), 200, seed=0)
    (only,) = schedule(embed(sampler.solver, SHAPE), 1, 200)
    assert 0.5 * only.seconds < sampler.ledger.total() - before < MARGIN * only.seconds


checks = [rows_come_back_in_order, a_chained_model_is_near_enumeration, the_timing_model_holds]


@pytest.mark.skipif(os.environ.get("QBLUE_TEST_QPU") != "1", reason="spends real QPU time; set QBLUE_TEST_QPU=1")
def test_on_a_real_qpu():
    with closing(make_sampler("qpu", budget=4.5)) as sampler:
        for check in checks:
            check(sampler)


def test_on_the_fake_service(connect):
    sampler = connect(budget=4.5)
    for check in checks:
        check(sampler)
