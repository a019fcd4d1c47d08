import os
import tempfile

import pytest
from qblue.envs.primaite import find_primaite

from . import toy


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """An interpreter with the stand-in for PrimAITE 4."""
    return toy.install(tmp_path_factory.mktemp("stand in"))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where workers put their temporary folders."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture(scope="session")
def real():
    if not os.environ.get("QBLUE_PRIMAITE_PYTHON"):
        pytest.skip("needs real PrimAITE: set QBLUE_PRIMAITE_PYTHON")
    return find_primaite()
