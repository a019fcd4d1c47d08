import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from qblue.agents.detector.rows import collect_rows, row_hashes

from .flows import as_batch


def numbered(counts):
    labels = np.repeat(list(counts), list(counts.values()))
    return pl.DataFrame({"x": np.arange(len(labels), dtype=float), "label": labels})


def test_a_sample_keeps_rare_types_whole_and_is_uniform():
    counts = {"first": 3, "benign": 20_000, "flood": 9000, "scan": 4000, "last": 7}
    rows = collect_rows(map(as_batch, numbered(counts).iter_slices(1000)), 1000, 0)
    assert np.bincount(rows.types).tolist() == [1000, 3, 495, 495, 7]
    assert abs(rows.flows["x"].filter(~rows.attack).mean() - 10_003) < 600
    assert rows.rows_read == counts
    assert len(np.unique(rows.hashes)) == sum(counts.values())


@given(st.lists(st.sampled_from(["benign", "a", "a", "b", "c"]), min_size=1, max_size=120), st.integers(5, 50))
def test_a_sample_does_not_depend_on_the_batches(labels, batch_size):
    flows = pl.DataFrame({"x": np.arange(len(labels), dtype=float), "label": labels})
    whole, cut = (collect_rows(map(as_batch, flows.iter_slices(size)), 10, 0) for size in (1000, batch_size))
    assert whole.flows.equals(cut.flows)
    assert len(set(cut.types)) == len(set(labels))
    assert max(cut.attack.sum(), (~cut.attack).sum()) <= 10


def test_hashes_ignore_spelling_but_not_values():
    flows = pl.DataFrame({"a": [0.0, -0.0, np.nan, -np.nan, 1, 2, 1], "b": [0.0, 0, 0, 0, 2, 1, 2], "c": [*"xxxxxxy"]})
    hashes = row_hashes(flows)
    assert [hashes.tolist().index(each) for each in hashes] == [0, 0, 2, 2, 4, 5, 6]
