import itertools

import dimod
import numpy as np
import pytest
from dwave.samplers import SimulatedAnnealingSampler
from qblue.qsampling import Problem, SamplerError, make_sampler
from qblue.qsampling.qpu import EmulatorSampler, OutOfRange, embed, offline_solver
from qblue.qsampling.qpu.device import Answer
from qblue.qsampling.qpu.emulator import Emulator
from qblue.qsampling.qpu.program import Ising, Program
from scipy.special import softmax

from ..contract import SamplerContract
from .accuracy import lively_problem, worst_error


class TestEmulator(SamplerContract):
    rows_are_independent = False

    @pytest.fixture
    def sampler(self):
        return make_sampler("emulator", solver="pegasus-4")


def test_the_device_is_thermal_on_the_qubits_even_when_chains_break():
    solver, rng = offline_solver("pegasus-3"), np.random.default_rng(0)
    wiring = embed(solver, (2, 13)).first(1)
    program = Program.of(Ising.of(lively_problem(2, 13), 2.0), wiring, 0.3, 20_000, rng=rng)
    states = np.array(list(itertools.product([-1, 1], repeat=wiring.n_qubits)), np.int8)

    def terms(spins):
        return np.column_stack([spins, spins[:, wiring.edges].prod(2)])

    exact = softmax(-2.0 * (terms(states) @ np.append(program.h, program.j))) @ terms(states)
    ups = Emulator(solver, 2.0, 0.0, 30).submit(program, 0)().ups
    np.testing.assert_allclose(terms(2 * ups.T.astype(np.int8) - 1).mean(0), exact, atol=0.025)
    assert exact[-1] < 0.9


@pytest.mark.parametrize(("solver", "beta"), [("pegasus-6", 2.0), ("zephyr-4", 20.0)])
def test_calibration_finds_a_hidden_temperature_and_long_chains_mix(solver, beta):
    sampler, problem = EmulatorSampler(solver=solver, beta=beta), lively_problem(50, 8, scale=0.4, batch=2)
    assert embed(sampler.solver, (50, 8)).lengths.max() >= 4
    assert worst_error(problem, sampler.sample(problem, 4000, seed=0)) < 0.05
    assert sampler.statistics()["effective_beta"] == pytest.approx(beta, rel=0.05)


def test_reads_do_not_depend_on_whether_the_cache_was_warm(empty_cache):
    problem, samplers = lively_problem(13, 5), [EmulatorSampler(solver="pegasus-3") for _ in range(2)]
    np.testing.assert_array_equal(*(sampler.sample(problem, 50, seed=0) for sampler in samplers))
    assert samplers[0].statistics()["submissions"] > samplers[1].statistics()["submissions"] == 1


def test_refinement_repairs_control_noise():
    problem = lively_problem(13, 5)
    noisy, refined = (
        EmulatorSampler(solver="pegasus-3", beta=5, noise=0.04, chain_strength=2, refine=sweeps) for sweeps in (0, 20)
    )
    assert worst_error(problem, noisy.sample(problem, 3000, seed=0)) > 0.07
    assert worst_error(problem, refined.sample(problem, 3000, seed=0)) < 0.04


def test_outgrown_weights_stop_or_are_shrunk_aloud():
    problem = Problem([[40.0, -40.0]], [[0.0, -20.0, 20.0]])
    with pytest.raises(OutOfRange, match="out_of_range: shrink"):
        EmulatorSampler(solver="pegasus-3").sample(problem, 10, seed=0)
    sampler = EmulatorSampler(solver="pegasus-3", Out_Of_Range="Shrink")
    with pytest.warns(UserWarning, match="too hot"):
        assert worst_error(problem, sampler.sample(problem, 2000, seed=0)) < 0.05
    assert sampler.statistics()["shrunk_fraction"] == 1


def test_broken_chains_are_reported_and_do_not_steer_the_temperature():
    sampler = EmulatorSampler(solver="pegasus-6", beta=4, chain_strength=0.7)
    beta = sampler.calibrate((30, 30)).chosen.beta
    with pytest.warns(UserWarning, match="chains break"):
        sampler.sample(lively_problem(30, 30, scale=3), 500, seed=0)
    assert sampler.statistics()["chain_break_fraction"] > 0.02
    figures = sampler.statistics()
    assert figures["beta_ratio"] < 0.9
    assert figures["effective_beta"] / figures["beta_ratio"] == pytest.approx(beta)


class Freezing(Emulator):
    """Anneals by single flips. As on real hardware, strong chains then freeze early, while the model is still hot."""

    def _run(self, program, rng):
        model = dimod.BQM.from_numpy_vectors(program.h, (*program.wiring.edges.T, program.j), 0, dimod.SPIN)
        reads = SimulatedAnnealingSampler().sample(
            model,
            num_reads=program.n_reads,
            beta_schedule_type="custom",
            beta_schedule=np.linspace(0.05, 5, 50),
            proposal_acceptance_criteria="Gibbs",
            seed=int(rng.integers(2**31)),
        )
        return Answer(reads.record.sample.T > 0, 0.01)


def test_calibration_avoids_chains_that_are_too_strong(monkeypatch):
    monkeypatch.setattr(EmulatorSampler, "_connect", lambda _: Freezing(offline_solver("pegasus-4"), 1.0, 0.0, 1))
    calibration = EmulatorSampler().calibrate((26, 26))
    strongest, chosen = calibration.trials[0], calibration.chosen
    assert strongest.chain_break_fraction < 0.001
    assert chosen.chain_strength <= 0.7 and chosen.error < strongest.error and chosen.beta > 1.5 * strongest.beta


def test_problems_of_one_shape_share_a_submission():
    sampler, problems = EmulatorSampler(solver="pegasus-4"), [lively_problem(13, 5, seed=seed) for seed in range(3)]
    sampler.calibrate((13, 5))
    before = sampler.statistics()
    reads = sampler.sample_together(problems, 3000, seed=0)
    assert max(map(worst_error, problems, reads)) < 0.05
    assert [sampler.statistics()[name] - before[name] for name in ("submissions", "round_trips")] == [1, 1]


def test_auto_scaled_reads_need_no_calibration_and_ignore_the_scale():
    sampler, problem = EmulatorSampler(solver="pegasus-3", auto_scale=True, beta=0.7), lively_problem(13, 5)
    tiny = Problem(1e-5 * problem.couplings, 1e-5 * problem.biases)
    means = [sampler.sample(each, 4000, seed=0).mean(1) for each in (problem, tiny)]
    np.testing.assert_allclose(*means, atol=0.04)
    assert abs(means[1] - 0.5).max() > 0.2 and sampler.statistics()["submissions"] == 2


def test_repeated_rows_are_paid_for_once():
    sampler, distinct = EmulatorSampler(solver="pegasus-3"), lively_problem(13, 5, batch=2)
    sampler.calibrate((13, 5))
    before = sampler.statistics()["submissions"]
    reads = sampler.sample(Problem(distinct.couplings, distinct.biases[[0, 1, 1] * 50]), 20, seed=np.zeros(150))
    assert sampler.statistics()["submissions"] == before + 1
    assert (reads[::3] == reads[0]).all() and (reads[1] == reads[2]).all() and (reads[0] != reads[1]).any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"budget": float("nan")}, "budget"),
        ({"budget": -1}, "budget"),
        ({"refin": 1}, "'refin'. Did you mean 'refine'"),
        ({"auto_scale": True, "chain_strength": 1}, "leave out chain_strength"),
        ({"noise": "much"}, "noise"),
        ({"chain_strength": 2.5}, "at most 2"),
        ({"solver": "chimera"}, "not pegasus, zephyr"),
        ({"solver": "zephyr-99"}, "2 to 32"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(SamplerError, match=cause):
        make_sampler("emulator", **{"solver": "pegasus-3"} | options).sample(lively_problem(2, 2), 1, seed=0)
