from dataclasses import replace

import dimod
import dwave.graphs
import numpy as np
import pytest
from dwave.system.coupling_groups import coupling_groups
from hypothesis import given
from hypothesis import strategies as st
from qblue.qsampling.qpu import OutOfRange, embed, offline_solver
from qblue.qsampling.qpu.program import Ising, Program
from qblue.qsampling.qpu.schedule import schedule

from .accuracy import lively_problem

SHAPE = (20, 6)
specs, seeds = st.sampled_from(["pegasus-4", "zephyr-3"]), st.integers(0, 1000)


def program_for(spec, seed, beta=3.0, strength=2.0, **problem):
    wiring = embed(offline_solver(spec), SHAPE)
    problem = lively_problem(*SHAPE, batch=wiring.n_copies, seed=seed, **problem)
    return problem, Program.of(Ising.of(problem, beta), wiring, strength, 5, rng=np.random.default_rng(seed))


@given(specs, seeds)
def test_unbroken_states_have_the_models_energies_over_beta(spec, seed):
    problem, program = program_for(spec, seed)
    wiring, rng = program.wiring, np.random.default_rng(seed + 1)
    ups = (rng.random((wiring.lengths.size, 5)) < 0.5)[wiring.owners]
    units, broken = program.read(ups, rng=rng)
    physical = dimod.BQM.from_numpy_vectors(program.h, (*wiring.edges.T, program.j), 0, dimod.SPIN)
    offsets = 3.0 * physical.energies(2 * ups.T.astype(np.int8) - 1) - problem.energies(units.astype(float)).sum(0)
    np.testing.assert_allclose(offsets, offsets[0], atol=1e-4)
    assert broken == 0 and (program.j[wiring.n_links :] == -2).all() and program.flipped.any()
    assert wiring.solver.joins(*wiring.labels[wiring.edges].T).all()


def test_ties_are_broken_at_random_and_counted():
    _, program = program_for("pegasus-4", 0)
    program, wiring = replace(program, flipped=program.flipped & False), program.wiring
    ups = np.repeat((wiring.parents < 0)[:, None], 2000, axis=1)
    units, broken = program.read(ups, rng=np.random.default_rng(0))
    assert (wiring.lengths == 2).any()
    np.testing.assert_allclose(units.mean(1), np.choose(wiring.lengths.clip(max=3) - 1, [1, 0.5, 0]), atol=0.05)
    assert broken == 2000 * (wiring.lengths > 1).sum()


@given(specs, seeds, st.sampled_from(["h_range", "j_range", "sums"]))
def test_whatever_is_within_range_passes_the_check_in_every_gauge(spec, seed, tight):
    problem, program = program_for(spec, seed)
    limits = {"per_group_coupling_range" if "zephyr" in spec else "per_qubit_coupling_range": (-4.5, 0.5)}
    solver = program.wiring.solver.model_copy(update=limits if tight == "sums" else {tight: (-0.01, 0.02)})
    wiring = embed(solver, SHAPE)
    beta = 1.000001 * Ising.of(problem, 1.0).range_used(wiring, 2.0)
    Program.of(Ising.of(problem, beta), wiring, 2.0, 5, rng=np.random.default_rng(seed)).check()


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("h", 4.1, "bias"),
        ("h", np.nan, "bias"),
        ("j", 1.1, "coupling"),
        ("j", -2.0, "summed"),
        ("n_reads", 9000, "reads"),
    ],
)
def test_the_check_names_what_is_out_of_range(field, value, cause):
    _, program = program_for("pegasus-4", 0)
    with pytest.raises(OutOfRange, match=cause):
        replace(program, **{field: 0 * getattr(program, field) + value}).check()


def test_zephyrs_coupling_groups_are_oceans():
    lattice = offline_solver("zephyr-3").topology
    for group in filter(None, coupling_groups(dwave.graphs.zephyr_graph(3))):
        others, qubits = np.array(group).T
        assert len(set(lattice.in_far_half(qubits, others))) == 1
    wiring = embed(offline_solver("zephyr-3"), SHAPE)
    assert len(np.unique(wiring.groups)) > wiring.n_qubits


@given(st.integers(1, 40), st.integers(1, 30_000))
def test_a_schedule_gives_every_row_its_reads_within_the_limits(n_rows, n_reads):
    wiring, reads = embed(offline_solver("pegasus-4"), SHAPE), np.zeros(n_rows, int)
    for job in schedule(wiring, n_rows, n_reads):
        reads[job.first_row : job.first_row + job.n_rows] += job.replicas * job.n_reads
        assert job.n_rows * job.replicas <= wiring.n_copies and job.seconds <= 1
    assert (n_reads <= reads).all() and (reads < n_reads + 10 * wiring.n_copies).all()
