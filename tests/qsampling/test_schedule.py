from itertools import product

import numpy as np
import pytest
from qblue.qsampling import Problem, SamplerError, exact_moments, make_sampler
from qblue.qsampling.annealing import to_bqm
from qblue.qsampling.gibbs_torch import sample_on_device
from qblue.qsampling.sampler import row_seeds

from .machines import random_problem
from .test_gibbs_torch import DEVICES


@pytest.mark.parametrize("sides", [(4, 3), (5, 0)])
def test_scaled_reads_are_those_of_each_machine_at_the_given_size(sides):
    problem = random_problem(*sides, batch=3)
    problem = Problem(problem.couplings / 100, problem.biases * np.array([[0], [0.01], [50]]))
    reads = make_sampler("gibbs", scale_to=0.8, sweeps=50).sample(problem, 20_000, seed=0)
    for row in range(3):
        h, j, _ = to_bqm(problem, row).to_ising()
        factor = 0.8 / (max(map(abs, [*h.values(), *j.values()])) or 1)
        scaled = Problem(problem.couplings * factor, problem.biases[[row]] * factor)
        np.testing.assert_allclose(reads[row].mean(0), exact_moments(scaled).marginals[0], atol=0.015)


def test_annealed_reads_follow_the_enumerated_chain():
    problem = Problem(np.full((4, 4), 4.0), np.full((1, 8), -7.2))  # two modes, of which all ones is the deeper
    states = np.array(list(product([0, 1], repeat=4)))
    step = np.exp(states @ (states @ problem.couplings - 7.2).T).T  # the odds of one side's states given the other's
    chances = np.full(16, 1 / 16)
    for beta in np.arange(1, 21) / 20:
        chances = chances @ np.linalg.matrix_power(step**beta / (step**beta).sum(1, keepdims=True), 2)
    annealed, quenched = (make_sampler("gibbs", anneal=on).sample(problem, 20_000, seed=0) for on in (True, False))
    assert annealed[..., :4].mean() == pytest.approx(chances @ states.mean(1), abs=0.01)
    assert quenched[..., :4].mean() != pytest.approx(chances @ states.mean(1), abs=0.05)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("options", [{"anneal": True}, {"scale_to": 2}, {"anneal": True, "scale_to": 9.5}])
def test_torch_follows_the_same_schedule(device, options):
    problem, sampler = random_problem(40, 33, batch=7), make_sampler("gibbs", sweeps=4, **options)
    reads = sample_on_device(problem, 50, sampler.schedule, row_seeds(1, 7), device)
    assert (reads != sampler.sample(problem, 50, seed=1)).any(2).sum() <= 2


@pytest.mark.parametrize("options", [{"anneal": "no"}, {"scale_to": 0}, {"scale_to": True}, {"scale_to": np.nan}])
def test_a_wrong_schedule_is_refused(options):
    with pytest.raises(SamplerError, match=next(iter(options))):
        make_sampler("gibbs", **options)
