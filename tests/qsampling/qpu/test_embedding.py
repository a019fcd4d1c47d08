import json
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from minorminer.utils import verify_embedding
from qblue.qsampling.qpu import DoesNotFit, embed, embedding, fits, largest_fit, offline_solver
from qblue.qsampling.qpu.bicliques import pack_bicliques
from qblue.qsampling.qpu.descriptions import parse_description
from qblue.qsampling.qpu.wiring import Wiring


def verify(solver, shape, copies):
    """minorminer's own check, of all the copies as one graph."""
    wanted = nx.disjoint_union_all([nx.complete_bipartite_graph(*shape)] * len(copies))
    chains = dict(enumerate(chain for chains in copies for chain in chains))
    assert verify_embedding(chains, wanted, nx.Graph(solver.couplers))


def changed(solver, keep_qubit=lambda qubit: True, keep_coupler=lambda pair: True):
    qubits = set(filter(keep_qubit, solver.qubits))
    couplers = [pair for pair in solver.couplers if qubits.issuperset(pair) and keep_coupler(pair)]
    return parse_description(solver.model_dump() | {"qubits": sorted(qubits), "couplers": couplers}, "test")


@pytest.mark.parametrize(("shape", "copies", "longest"), [((64, 64), 4, 6), ((156, 90), 1, 14)])
def test_published_sizes_embed_on_pegasus(shape, copies, longest):
    wiring = embed(offline_solver("pegasus"), shape, search_seconds=0)
    verify(wiring.solver, shape, wiring.copies)
    assert wiring.n_copies >= copies and wiring.lengths.max() <= longest


@pytest.mark.parametrize(("shape", "copies", "longest"), [((64, 64), 1, 8), ((85, 30), 4, 8), ((16, 16), 48, 3)])
def test_published_sizes_embed_on_a_real_advantage2(shared, shape, copies, longest):
    wiring = embed(offline_solver(shared / "qpu/advantage2_solver.json.gz"), shape, search_seconds=0)
    verify(wiring.solver, shape, wiring.copies)
    assert wiring.n_copies >= copies and wiring.lengths.max() <= longest


@settings(max_examples=15)
@given(st.sampled_from(["pegasus-4", "zephyr-3"]), st.tuples(*[st.integers(1, 14)] * 2), st.integers(0, 1000))
def test_copies_on_damaged_graphs_are_valid(spec, shape, seed):
    rng = np.random.default_rng(seed)
    solver = changed(offline_solver(spec), lambda _: rng.random() > 0.04, lambda _: rng.random() > 0.02)
    copies = pack_bicliques(solver, shape)
    verify(solver, shape, copies)
    assert Wiring(solver, shape, copies).n_copies == len(copies) > 0


def test_minorminer_takes_over_when_lines_do_not_do(empty_cache):
    solver = offline_solver("zephyr-2")
    lines = solver.topology.sites(np.arange(solver.topology.n_sites)).line
    solver = changed(solver, keep_coupler=lambda pair: lines[pair[0]] != lines[pair[1]] and sum(pair) % 3)
    assert not fits(solver, (9, 9))
    with pytest.raises(DoesNotFit):
        embed(solver, (9, 9), search_seconds=0.01)
    verify(solver, (9, 9), embed(solver, (9, 9), search_seconds=100).copies)


def test_a_failed_search_is_not_repeated_and_a_size_that_fits_is_named(empty_cache, monkeypatch):
    solver, searches = offline_solver("pegasus-3"), []
    monkeypatch.setattr(embedding, "search", lambda *arguments: searches.append(arguments))
    for shape in ((24, 24), (24, 24), (4096, 4096)):
        with pytest.raises(DoesNotFit, match="16x16 does"):
            embed(solver, shape)
    assert len(searches) == 1
    assert largest_fit(solver, (16, 16)) == (16, 16) and not fits(solver, (17, 17))


def test_the_cache_is_used_but_not_trusted(empty_cache, monkeypatch):
    solver = offline_solver("pegasus-3")
    copies = embed(solver, (13, 5)).copies
    (path,) = empty_cache.rglob("*.json")
    with monkeypatch.context() as patch:
        patch.delattr(embedding, "pack_bicliques")
        assert embed(solver, (13, 5)).copies == copies

    damaged = [None, [], [[]], "text", [copies[0][:-1]], [[[10**30]] * 18], [[[-1]] * 18], [[["a"]] * 18]]
    for content in ("", "[", *(json.dumps({"format_version": 1, "copies": each}) for each in damaged)):
        path.write_text(content)
        assert embed(solver, (13, 5)).copies == copies
    lost = copies[0][0][0]
    assert lost not in embed(changed(solver, lambda qubit: qubit != lost), (13, 5)).labels


def test_wiring_refuses_what_is_no_embedding():
    solver = offline_solver("pegasus-3")
    first, second = solver.couplers[0]
    far = next(
        qubit
        for qubit in reversed(solver.qubits)
        if not any(solver.joins(np.array(a), np.array(b)) for a, b in product((first, second), (qubit,)))
    )
    for chains, cause in (
        ([[first, far], [second]], "connected"),
        ([[first], [far]], "coupled"),
        ([[far]] * 2, "twice"),
    ):
        with pytest.raises(ValueError, match=cause):
            Wiring(solver, (1, 1), [chains])
