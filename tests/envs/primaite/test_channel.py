import ast
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.envs.primaite import worker
from qblue.envs.primaite.worker.channel import Channel

messages = st.dictionaries(st.text(), st.none() | st.integers() | st.text() | st.floats(allow_nan=False), max_size=4)


@given(st.lists(st.tuples(messages, st.binary(max_size=8), st.sampled_from([1, 30_000])), max_size=4))
def test_messages_of_any_size_arrive_whole_and_in_order(parts):
    sent = [(message, chunk * repeats) for message, chunk, repeats in parts]
    ends = os.pipe()
    channel = Channel(*ends)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: [channel.send(*item) for item in sent])
        assert [channel.receive(30) for _ in sent] == sent
    for end in ends:
        os.close(end)


def test_a_timeout_inside_a_message_loses_nothing_and_a_cut_is_noticed():
    (recorded, recorder), (read_end, write_end) = os.pipe(), os.pipe()
    Channel(recorded, recorder).send({"a": 1}, b"xyz")
    frame, channel = os.read(recorded, 100), Channel(read_end, write_end)
    os.write(write_end, frame[:10])
    with pytest.raises(TimeoutError):
        channel.receive(0.01)
    os.write(write_end, frame[10:] + frame[:-1])
    os.close(write_end)
    assert channel.receive(30) == ({"a": 1}, b"xyz")
    with pytest.raises(EOFError):
        channel.receive(30)


@pytest.mark.parametrize("file", sorted(Path(worker.__file__).parent.glob("*.py")), ids=lambda file: file.name)
def test_the_worker_needs_only_python_3_8_and_what_primaite_brings(file):
    allowed = (sys.stdlib_module_names - {"pickle", "socket"}) | {"primaite", "numpy", "gymnasium"}
    for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 8))):
        if isinstance(node, ast.Import):
            assert {alias.name.split(".")[0] for alias in node.names} <= allowed
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 1 or (node.level == 0 and node.module.split(".")[0] in allowed)
