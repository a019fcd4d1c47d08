import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.qsampling import SamplerError, distinct_reads, make_sampler, truncated_free_energy

from .machines import brute_force, random_problem


@given(st.integers(0, 140), st.integers(1, 60), st.sampled_from([0.01, 0.5, 0.99]), st.integers(0, 99))
def test_distinct_reads_are_first_occurrences(n_units, n_reads, density, seed):
    reads = (np.random.default_rng(seed).random((3, n_reads, n_units)) < density).astype(np.float32)
    expected = [[read not in row[:index] for index, read in enumerate(row)] for row in reads.tolist()]
    assert distinct_reads(reads).tolist() == expected


def test_it_is_the_published_formula():
    problem = random_problem(3, 4, scale=1)
    reads = make_sampler("exact").sample(problem, 100, seed=0)
    for biases, row, result in zip(problem.biases, reads, truncated_free_energy(problem, reads), strict=True):
        energies = np.array([-biases @ s - s[:3] @ problem.couplings @ s[3:] for s in np.unique(row, axis=0)])
        p = np.exp(-energies) / np.exp(-energies).sum()
        assert result == pytest.approx(p @ energies + p @ np.log(p), abs=1e-5)


@pytest.mark.parametrize("scale", [0.3, 200])
def test_every_state_gives_the_true_free_energy(scale):
    problem = random_problem(3, 4, scale=scale)
    states, _, log_partition = brute_force(problem)
    reads = np.tile(states, (2, 3, 1)).astype(np.float32)
    np.testing.assert_allclose(truncated_free_energy(problem, reads), -log_partition, rtol=1e-5)


def test_reads_of_another_problem_are_refused():
    with pytest.raises(SamplerError, match=r"\(2, chains, 7\)"):
        truncated_free_energy(random_problem(3, 4), np.zeros((1, 5, 7), np.float32))
