import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.qsampling import Problem, SamplerError, exact, exact_moments, make_sampler

from .machines import brute_force, random_problem


@given(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0.1, 2, 500]), st.integers(0, 99))
def test_moments_equal_a_sum_over_every_state(n_left, n_right, scale, seed):
    problem = random_problem(n_left, n_right, scale=scale, seed=seed)
    states, probabilities, log_partition = brute_force(problem)
    moments = exact_moments(problem)
    correlations = np.einsum("bs,si,sj->bij", probabilities, states[:, :n_left], states[:, n_left:])
    np.testing.assert_allclose(moments.log_partition, log_partition, atol=1e-9)
    np.testing.assert_allclose(moments.marginals, probabilities @ states, atol=1e-9)
    np.testing.assert_allclose(moments.correlations, correlations, atol=1e-9)


def test_working_in_blocks_changes_nothing(monkeypatch):
    problem = random_problem(9, 6)
    whole = exact_moments(problem)
    monkeypatch.setattr(exact, "_VALUES_AT_ONCE", 100)
    np.testing.assert_allclose(exact_moments(problem).correlations, whole.correlations)


def test_two_large_sides_are_refused():
    with pytest.raises(SamplerError, match=r"at most 20 units.*21x64"):
        make_sampler("exact").sample(random_problem(21, 64), 1, seed=0)


@pytest.mark.parametrize(
    ("couplings", "biases", "cause"),
    [
        ([[1.0]], [[0.0]], "shape"),
        ([1.0], [[0.0]], "shape"),
        ([[np.nan]], [[0, 0]], "finite"),
        ([[1]], [[0, np.inf]], "finite"),
    ],
)
def test_a_malformed_problem_is_refused(couplings, biases, cause):
    with pytest.raises(SamplerError, match=cause):
        Problem(couplings, biases)
