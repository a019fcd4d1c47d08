import gzip
import json

import pytest
from dwave.cloud.solver import StructuredSolver
from hypothesis import given
from hypothesis import strategies as st
from qblue.qsampling import SamplerError
from qblue.qsampling.qpu import descriptions, fits, offline_solver

from .fake_service import describe, ideal_graph

DESCRIPTION = describe(ideal_graph("pegasus"), "abc")


def assert_times_are_oceans(solver, description, rel):
    for n_qubits, n_reads in ((1, 1), (30, 1000), (700, 100), (3000, 1000)):
        oceans = StructuredSolver(None, description).estimate_qpu_access_time(n_qubits, n_reads)
        assert solver.access_seconds(n_qubits, n_reads) == pytest.approx(oceans / 1e6, rel=rel)


def test_timing_is_oceans():
    assert_times_are_oceans(descriptions.parse_description(DESCRIPTION, "test"), DESCRIPTION, rel=1e-9)
    assert_times_are_oceans(offline_solver("Pegasus_3"), DESCRIPTION, rel=0.01)


def test_ideal_zephyr_has_a_real_advantage2s_limits_and_timing(shared):
    path = shared / "qpu/advantage2_solver.json.gz"
    ideal, real = offline_solver("zephyr-2"), offline_solver(path)
    assert_times_are_oceans(ideal, json.loads(gzip.decompress(path.read_bytes())), rel=0.01)
    assert (real.name, real.graph_id) == ("Advantage2_system1.5", "018d6fa6d0")
    assert all(getattr(ideal, name) == getattr(real, name) for name in ("h_range", "chain_range", "sum_range"))


@pytest.mark.parametrize("name", ["Advantage2_system4", "advantage2_research2"])
def test_a_listed_solver_has_its_listed_size_and_timing(name):
    solver = offline_solver(name)
    assert (solver.topology.shape, len(solver.qubits), len(solver.couplers)) == ([6], 1202, 10537)
    assert solver.access_seconds(1000, 100) == pytest.approx((8000 + 1000 + 100 * (20 + 45 + 20.6)) / 1e6)
    assert "stand-in" in solver.name


def test_nothing_is_guessed_from_a_name():
    with pytest.raises(SamplerError, match="D-Wave's list"):
        offline_solver("Advantage2_system9")


@pytest.mark.parametrize("content", [DESCRIPTION, DESCRIPTION["properties"]], ids=["whole", "properties"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(tmp_path, content, encoding):
    text = json.dumps(content, indent=1).replace("\n", "\r\n").encode(encoding)
    for name, data in (("a.json", text), ("a.json.GZ", gzip.compress(text))):
        (tmp_path / name).write_bytes(data)
        assert offline_solver(tmp_path / name).qubits == DESCRIPTION["properties"]["qubits"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b"{", "JSON"),
        ("a.json", b"[" * 50_000, "JSON"),
        ("a.json", b"[]", "JSON object"),
        ("a.json", b"{}", "topology"),
        ("a.gz", b"{}", "gzipped"),
        ("a.gz", gzip.compress(b"{}" * 99)[:-9], "ended"),
        ("a.gz", gzip.compress(b" " * 2**21), "more than 1 MiB"),
    ],
    ids=range(7),
)
def test_bad_files_are_named(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(descriptions, "MAX_BYTES", 2**20)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SamplerError, match=f"{name}.*{cause}"):
        offline_solver(tmp_path / name)


@given(
    st.sampled_from(sorted(DESCRIPTION["properties"])),
    st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=3), st.lists, max_leaves=4),
)
def test_a_damaged_property_gives_a_solver_or_a_message(name, value):
    try:
        solver = descriptions.parse_description(DESCRIPTION["properties"] | {name: value}, "the file")
    except SamplerError as error:
        assert "the file" in str(error)
    else:
        assert fits(solver, (4, 4)) or name == "couplers"
