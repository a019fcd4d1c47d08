import errno
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.common.storage import read_arrays, sole_writer, write_arrays, write_file
from qblue.envs import InputError

ARRAYS = {"weights": np.arange(6, dtype=np.float32).reshape(2, 3).T, "step": np.array(3)}


def test_arrays_come_back_as_written(tmp_path):
    write_arrays(tmp_path / "model", ARRAYS, {"format_version": 1, "note": "é"})
    arrays, header = read_arrays(tmp_path / "model", 1)
    np.testing.assert_equal(arrays, ARRAYS)
    assert header == {"format_version": 1, "note": "é"}


@given(st.floats(0, 0.999), st.integers(0, 255))
def test_a_cut_or_changed_byte_is_never_read_as_other_data(tmp_path, where, change):
    path = tmp_path / "model"
    write_arrays(path, ARRAYS, {"format_version": 1})
    content = bytearray(path.read_bytes())
    position = int(where * len(content))
    content[position] ^= change
    path.write_bytes(content if change else content[:position])
    try:
        np.testing.assert_equal(read_arrays(path, 1), (ARRAYS, {"format_version": 1}))  # padding may change freely
    except InputError as error:
        assert str(path) in str(error)


def test_a_newer_version_is_refused(tmp_path):
    write_arrays(tmp_path / "model", ARRAYS, {"format_version": 2})
    with pytest.raises(InputError, match="Upgrade qblue"):
        read_arrays(tmp_path / "model", 1)


def test_a_full_disk_leaves_the_old_file_and_names_it(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_file(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError) as caught:
        write_file(tmp_path / "file", "new")
    assert caught.value.filename == str(tmp_path / "file")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with sole_writer(tmp_path), pytest.raises(InputError, match="Another command"), sole_writer(tmp_path):
        pass
