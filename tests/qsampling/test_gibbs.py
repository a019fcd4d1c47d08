import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba import njit
from qblue.qsampling import Problem, SamplerError, exact_moments, get_threads, gibbs_sweeps, make_sampler, set_threads
from qblue.qsampling.gibbs_kernel import _fire, build_tables, run_chains
from qblue.qsampling.lanes import load
from qblue.qsampling.noise import split
from scipy import stats
from scipy.linalg import hadamard
from scipy.special import expit

from .machines import brute_force, correlations_of, random_problem


@pytest.fixture
def threads():
    previous = get_threads()
    yield set_threads
    set_threads(previous)


def large_job(seed=0):
    """Enough work to be shared among threads, in pieces that end in the middle of rows."""
    return make_sampler().sample(random_problem(70, 45, batch=7, seed=seed), 301, seed=1)


def test_whole_states_follow_the_boltzmann_distribution():
    problem = random_problem(3, 4, scale=0.7, batch=1)
    _, probabilities, _ = brute_force(problem)
    numbers = make_sampler().sample(problem, 300_000, seed=0)[0] @ 2 ** np.arange(6, -1, -1)
    assert stats.chisquare(np.bincount(numbers.astype(int), minlength=128), 300_000 * probabilities[0]).pvalue > 1e-3


@pytest.mark.parametrize("sides", [(8, 100), (131, 6)], ids=str)
def test_wide_machines_agree_with_enumeration(sides):
    problem = random_problem(*sides)
    exact, reads = exact_moments(problem), make_sampler().sample(problem, 20_000, seed=0)
    np.testing.assert_allclose(reads.mean(1), exact.marginals, atol=0.016)
    np.testing.assert_allclose(correlations_of(problem, reads), exact.correlations, atol=0.016)


def test_the_sigmoid_is_within_its_documented_bound():
    @njit
    def fire(fields, words):
        return [_fire(load(fields, at), load(words, at)) for at in range(0, len(fields), 32)]

    extremes = np.geomspace(20, 3e38, 64)
    fields = np.concatenate([np.linspace(-20, 20, 64_000), extremes, -extremes]).astype(np.float32)
    for margin, expected in [(-1.5e-6, 1), (1.5e-6, 0)]:
        uniform = expit(fields.astype(float)) + margin
        bits = np.array(fire(fields, ((2 * uniform - 1) * 2**31).astype(np.float32)), "<u4").view(np.uint8)
        assert (np.unpackbits(bits, bitorder="little")[(uniform > 0) & (uniform < 1)] == expected).all()


def test_huge_weights_decide_every_draw():
    problem = Problem([[3e30, -3e30]], [[1e35, -1e30, 1e30]])
    assert (make_sampler().sample(problem, 1000, seed=0) == [1, 1, 0]).all()


def test_keys_are_splitmix64():
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert split(np.uint64(0), np.arange(3, dtype=np.uint64)).tolist() == published


def test_random_bits_are_independent():
    """Over units, sides, and neighbouring chains and seeds, no pair and no parity within 16 units is biased."""
    n = 40_000
    reads = make_sampler(sweeps=1).sample(Problem(np.zeros((48, 48)), np.zeros((2, 96))), n + 1, seed=[0, 1])
    spins = 2 * np.hstack([reads[0, 1:], reads[0, :-1], reads[1, 1:]]) - 1
    pairs = (spins.T @ spins)[np.triu_indices(288, 1)]
    counts = np.bincount(np.packbits(spins[:, :16] > 0, axis=1).view(np.uint16)[:, 0], minlength=2**16)
    parities = (hadamard(256, float) @ counts.reshape(256, 256) @ hadamard(256, float)).ravel()[1:]
    for scores in (pairs / np.sqrt(n), parities / np.sqrt(n)):
        assert np.abs(scores).max() < 5.5
        assert scores.std() == pytest.approx(1, abs=0.015)


def test_one_sweep_draws_right_then_left():
    problem = random_problem(3, 1, scale=2, batch=1)
    reads = gibbs_sweeps(problem, np.tile([1, 0, 1, 0], (1, 40_000, 1)), 1, seed=0)[0]
    weights, biases = problem.couplings[:, 0], problem.biases[0]
    right = expit(weights[0] + weights[2] + biases[3])
    left = right * expit(biases[:3] + weights) + (1 - right) * expit(biases[:3])
    np.testing.assert_allclose(reads.mean(0), [*left, right], atol=0.01)


def test_a_fractional_start_is_a_probability():
    copier = Problem(80 * np.eye(3), np.full((1, 6), -40))
    reads = gibbs_sweeps(copier, np.tile([0, 0.2, 1, 1, 1, 0], (1, 40_000, 1)), 3, seed=0)[0]
    assert reads.mean(0)[[0, 2]].tolist() == [0, 1]
    assert reads.mean(0)[1] == pytest.approx(0.2, abs=0.01)


def test_start_is_checked_and_never_changed():
    problem, start = random_problem(3, 4), np.ones((2, 5, 7), np.float32)
    assert gibbs_sweeps(problem, start, 2, seed=0).min() == 0
    assert gibbs_sweeps(problem, start, 0, seed=0).min() == start.min() == 1
    with pytest.raises(SamplerError, match=r"\(2, chains, 7\)"):
        gibbs_sweeps(problem, start[..., :6], 1, seed=0)


def test_couplings_changed_in_place_are_noticed():
    problem = Problem([[50.0]], [[100, -25]])
    assert make_sampler().sample(problem, 1, seed=0).tolist() == [[[1, 1]]]
    problem.couplings[:] = 0
    assert make_sampler().sample(problem, 1, seed=0).tolist() == [[[1, 0]]]


def test_more_reads_extend_fewer():
    problem = random_problem(40, 33, batch=3)
    many, few = (make_sampler().sample(problem, n_reads, seed=4) for n_reads in (300, 7))
    np.testing.assert_array_equal(many[:, :7], few)


def test_reads_are_the_same_at_any_thread_count(threads):
    threads(1)
    expected = large_job()
    for count in (2, 5):
        threads(count)
        np.testing.assert_array_equal(large_job(), expected)


def test_python_threads_can_sample_at_once(threads):
    threads(2)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(large_job, range(6))), list(map(large_job, range(6))))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_sample(threads):
    threads(2)
    expected = large_job()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(large_job(), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_no_kind_of_array_compiles_the_kernel_again():
    problem = random_problem(5, 4)
    expected = gibbs_sweeps(problem, np.ones((2, 3, 9)), 2, seed=[1, 1])
    awkward = Problem(np.asfortranarray(problem.couplings), np.broadcast_to(problem.biases, (2, 9)))
    start, seeds = np.broadcast_to(np.float32(1), (2, 3, 9)), np.broadcast_to(np.uint64(1), 2)
    np.testing.assert_array_equal(gibbs_sweeps(awkward, start, np.int32(2), seed=seeds), expected)
    assert len({signature[:-1] for signature in run_chains.signatures}) == len(build_tables.signatures) == 1
