import dimod
import numpy as np
import pytest
from qblue.qsampling import DimodSampler, SamplerError
from qblue.qsampling.annealing import to_bqm

from .machines import brute_force, random_problem


class Grouping(dimod.Sampler):
    """Answers as a QPU does: equal reads grouped, and variables in an order of its own."""

    properties = None
    parameters = property(lambda self: {"num_reads": []})

    def sample(self, bqm, num_reads):
        states = ([[1, 1, 0], [0, 0, 1]], [2, 0, 1])
        return dimod.SampleSet.from_samples_bqm(states, bqm, num_occurrences=[3, 1], sort_labels=False)


def test_the_dimod_model_has_the_same_energies():
    problem = random_problem(3, 4)
    states, probabilities, log_partition = brute_force(problem)
    energies = to_bqm(problem, 1).energies((states, range(7)))
    np.testing.assert_allclose(np.exp(-energies - log_partition[1]), probabilities[1], rtol=1e-5)


def test_grouped_and_reordered_answers_are_restored():
    reads = DimodSampler(Grouping()).sample(random_problem(1, 2, batch=1), 4, seed=0)
    assert sorted(reads[0].tolist()) == [[0, 1, 0], [1, 0, 1], [1, 0, 1], [1, 0, 1]]


def test_a_child_that_does_not_fit_is_refused():
    with pytest.raises(SamplerError, match="returned 4 reads, not 9"):
        DimodSampler(Grouping()).sample(random_problem(1, 2), 9, seed=0)
    with pytest.raises(SamplerError, match="ExactSolver has no parameter 'num_reads'"):
        DimodSampler(dimod.ExactSolver())
