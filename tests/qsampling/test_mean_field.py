import numpy as np
import pytest
from qblue.qsampling import exact_moments, make_sampler
from scipy.special import entr, expit

from .machines import random_problem


@pytest.mark.parametrize("scale", [0.3, 3.0])
def test_iterations_lower_a_bound_on_the_free_energy(scale):
    problem = random_problem(5, 7, scale=scale)
    means = np.hstack([make_sampler("mean-field", iterations=n).sample(problem, 1, seed=0) for n in (1, 2, 5, 50)])
    bounds = problem.energies(means) - (entr(means) + entr(1 - means)).sum(2)
    assert (np.diff(bounds) < 1e-4).all()
    assert (bounds[:, -1] > -exact_moments(problem).log_partition).all()
    left, right = means[:, -1, :5], means[:, -1, 5:]
    np.testing.assert_allclose(right, expit(left @ problem.couplings + problem.biases[:, 5:]), atol=1e-4)
