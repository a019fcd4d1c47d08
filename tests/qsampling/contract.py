"""What every sampler promises. To join, subclass `SamplerContract` as `TestName` and give it a `sampler` fixture."""

import json

import numpy as np
import pytest
from qblue.qsampling import Problem, SamplerError, exact_moments, truncated_free_energy

from .machines import correlations_of, random_problem


class SamplerContract:
    n_reads = 4000
    tolerance = 0.035  # on a probability: 4.4 standard errors at `n_reads`
    weak_couplings = 0.3  # standard deviations
    strong_couplings = 2.0
    gives_bits = True  # not probabilities
    rows_are_independent = True  # a row's reads do not depend on the rest of its batch

    @pytest.mark.parametrize("sides", [(3, 4), (4, 1), (0, 3), (3, 0)], ids=str)
    def test_reads_have_the_promised_form(self, sampler, sides):
        reads = sampler.sample(random_problem(*sides, batch=3), 7, seed=0)
        assert reads.dtype == np.float32
        assert reads.shape == (3, 7 if self.gives_bits else 1, sum(sides))
        assert np.isin(reads, (0, 1)).all() if self.gives_bits else ((reads > 0) & (reads < 1)).all()

    def test_an_empty_batch_gives_no_reads(self, sampler):
        assert sampler.sample(random_problem(2, 3, batch=0), 5, seed=0).shape[::2] == (0, 5)

    @pytest.mark.parametrize("strength", ["weak_couplings", "strong_couplings"])
    def test_reads_agree_with_enumeration(self, sampler, strength):
        problem = random_problem(4, 3, scale=getattr(self, strength), seed=1)
        exact, reads = exact_moments(problem), sampler.sample(problem, self.n_reads, seed=2)
        np.testing.assert_allclose(reads.mean(1), exact.marginals, atol=self.tolerance)
        np.testing.assert_allclose(correlations_of(problem, reads), exact.correlations, atol=self.tolerance)
        np.testing.assert_allclose(self.free_energy(problem, reads), -exact.log_partition, atol=self.tolerance)

    def free_energy(self, problem, reads):
        return truncated_free_energy(problem, reads)

    @pytest.mark.parametrize("sides", [(0, 4), (4, 0)], ids=str)
    def test_one_layer_follows_its_biases(self, sampler, sides):
        problem = random_problem(*sides)
        reads = sampler.sample(problem, self.n_reads, seed=3)
        np.testing.assert_allclose(reads.mean(1), 1 / (1 + np.exp(-problem.biases)), atol=self.tolerance)

    def test_a_seed_repeats_its_reads(self, sampler):
        problem = random_problem(4, 3)
        first, again, other = (sampler.sample(problem, 20, seed=seed) for seed in (5, 5, 6))
        np.testing.assert_array_equal(first, again)
        assert np.array_equal(first, other) != self.gives_bits

    def test_equal_rows_get_their_own_reads(self, sampler):
        reads = sampler.sample(Problem(np.zeros((4, 3)), np.zeros((2, 7))), 20, seed=0)
        assert np.array_equal(*reads) != self.gives_bits

    def test_a_row_does_not_depend_on_its_batch(self, sampler):
        if not self.rows_are_independent:
            pytest.skip("this sampler's rows share a submission")
        problem, seeds = random_problem(4, 3, batch=5), np.array([9, 0, 2**64 - 1, 3, 4], np.uint64)
        together = sampler.sample(problem, 50, seed=seeds)
        for rows in ([2], [4, 1]):
            apart = sampler.sample(Problem(problem.couplings, problem.biases[rows]), 50, seed=seeds[rows])
            np.testing.assert_array_equal(apart, together[rows])

    def test_problems_sampled_together_each_follow_their_own_weights(self, sampler):
        sizes = [(4, 3, 2), (2, 2, 1), (4, 3, 0), (4, 3, 1)]
        problems = [
            random_problem(left, right, batch=batch, scale=self.weak_couplings, seed=seed)
            for seed, (left, right, batch) in enumerate(sizes)
        ]
        for problem, reads in zip(problems, sampler.sample_together(problems, self.n_reads, seed=0), strict=True):
            assert len(reads) == problem.batch_size
            if len(reads):
                np.testing.assert_allclose(reads.mean(1), exact_moments(problem).marginals, atol=self.tolerance)
        assert sampler.sample_together([], 5, seed=0) == []

    def test_the_problem_is_left_as_it_was(self, sampler):
        problem, untouched = random_problem(4, 3), random_problem(4, 3)
        sampler.sample(problem, 5, seed=0)
        np.testing.assert_array_equal(problem.couplings, untouched.couplings)
        np.testing.assert_array_equal(problem.biases, untouched.biases)

    @pytest.mark.parametrize(
        ("n_reads", "seed", "cause"), [(0, 0, "reads"), (2.5, 0, "reads"), (5, -1, "seed"), (5, [1, 2, 3], "seed")]
    )
    def test_bad_arguments_are_named(self, sampler, n_reads, seed, cause):
        with pytest.raises(SamplerError, match=cause):
            sampler.sample(random_problem(2, 2), n_reads, seed=seed)

    def test_statistics_can_be_stored(self, sampler):
        sampler.sample(random_problem(2, 2), 5, seed=0)
        assert json.loads(json.dumps(sampler.statistics(), allow_nan=False)) == sampler.statistics()
