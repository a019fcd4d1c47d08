from dataclasses import replace

import dimod
import dwave.graphs
import networkx as nx
import numpy as np
import pytest
from dwave.embedding import embed_bqm
from dwave.system.coupling_groups import coupling_groups
from hypothesis import given
from hypothesis import strategies as st
from qblue.qsampling import Problem
from qblue.qsampling.annealing import to_bqm
from qblue.qsampling.qpu import OutOfRange, embed, offline_solver
from qblue.qsampling.qpu.program import Ising, Program
from qblue.qsampling.qpu.scaling import AutoScaled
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


@pytest.mark.parametrize("spec", ["pegasus-4", "zephyr-3"])
@pytest.mark.parametrize("bias", [0, 50])
def test_auto_scaling_gives_each_copy_what_ocean_and_the_service_would(spec, bias):
    wiring = embed(offline_solver(spec), SHAPE).first(2)
    problems = [lively_problem(*SHAPE, scale=scale, seed=1) for scale in (0.1, 3)]
    problems = [Problem(problem.couplings, problem.biases + bias) for problem in problems]
    ising = Ising.join([AutoScaled().ising(problem)[0] for problem in problems])
    program = Program.of(ising, wiring, None, 5, rng=np.random.default_rng(0))
    program.check()
    ours = dimod.BQM.from_numpy_vectors(
        program.h, (*wiring.edges.T, program.j), 0, "SPIN", variable_order=wiring.labels
    )
    graph = nx.Graph(wiring.labels[wiring.edges].tolist())
    for problem, chains in zip(problems, wiring.copies, strict=True):
        oceans = embed_bqm(to_bqm(problem, 0).spin, dict(enumerate(chains)), graph)
        oceans.normalize(wiring.solver.h_range, wiring.solver.chain_range)
        assert {qubit: ours.linear[qubit] for qubit in oceans.linear} == pytest.approx(dict(oceans.linear), abs=1e-5)
        assert [ours.quadratic[pair] for pair in oceans.quadratic] == pytest.approx([*oceans.quadratic.values()])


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
    for each in schedule(wiring, n_rows, n_reads):
        reads[each.first_row : each.first_row + each.n_rows] += each.replicas * each.n_reads
        assert each.n_rows * each.replicas <= wiring.n_copies and each.seconds <= 1
    assert (n_reads <= reads).all() and (reads < n_reads + 10 * wiring.n_copies).all()
