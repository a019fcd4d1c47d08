from contextlib import ExitStack, closing

import pytest
from qblue.qsampling import make_sampler

from .fake_service import serving


@pytest.fixture
def service(tmp_path):
    with serving(tmp_path) as service:
        yield service


@pytest.fixture
def connect(service):
    """Makes `qpu` samplers on the fake service, and closes them."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(make_sampler("qpu", **{"budget": 60} | options)))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("QBLUE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
