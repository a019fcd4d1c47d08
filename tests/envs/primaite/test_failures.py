"""Every failure gives a clear error, and leaves no process or folder behind."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from qblue.envs import InputError, RunError
from qblue.envs.primaite import PrimaiteEnv, PrimaiteVecEnv, find_primaite

from . import toy


@pytest.fixture(autouse=True)
def _leaves_no_folder(scratch, monkeypatch):
    monkeypatch.delenv("QBLUE_PRIMAITE_PYTHON", raising=False)
    yield
    assert not list(scratch.iterdir())


def test_a_missing_interpreter(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="--primaite-python or QBLUE_PRIMAITE_PYTHON"):
        PrimaiteEnv("data_manipulation")
    monkeypatch.setenv("QBLUE_PRIMAITE_PYTHON", str(tmp_path / "absent"))
    with pytest.raises(InputError, match=r"absent: no interpreter is there. Point QBLUE_PRIMAITE_PYTHON"):
        PrimaiteVecEnv("data_manipulation", 2)


def test_a_program_that_is_no_interpreter(tmp_path):
    program = toy.write_program(tmp_path / "python", "echo cannot load libpython; exit 3")
    with pytest.raises(InputError, match=r"(?s)ended with status 3.*cannot load libpython"):
        find_primaite(program)
    program.write_bytes(b"\0\0")
    with pytest.raises(InputError, match="cannot run this interpreter"):
        find_primaite(program)


def test_a_virtual_environment_without_primaite():
    with pytest.raises(InputError, match="PrimAITE is not installed there"):
        find_primaite(sys.prefix if sys.prefix != sys.base_prefix else sys.executable)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("__version__ = '1.2.1'", r"1\.2\.1 is not supported. The supported releases are 2\.0, "),
        ("__version__ = '3.0.0b6'", r"3\.0\.0b6 is not supported"),
        ("__version__ = '4.1.0'", r"4\.1\.0 is not supported"),
        ("import absent_dependency", r"No module named 'absent_dependency'\n  at primaite/__init__.py:1"),
    ],
)
def test_an_unusable_installation(tmp_path, source, message):
    python = toy.install(tmp_path)
    (tmp_path / "primaite" / "__init__.py").write_text(source)
    with pytest.raises(InputError, match=message):
        find_primaite(python)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"game": None}, r"s\.yaml: PrimAITE 4.0.0 cannot run this: TypeError: .*\n  at primaite/__init__.py"),
        ({"blue": []}, "no proxy agent"),
        ({"blue": ["a", "b"]}, r"several proxy agents \(a, b\)"),
    ],
)
def test_a_rejected_scenario(python, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        PrimaiteEnv(toy.write_scenario(tmp_path / "s.yaml", **changes), python=python)


def test_names_and_paths(python, tmp_path, monkeypatch):
    found = find_primaite(python)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data_manipulation").mkdir()  # such as a run's output
    assert found.locate("data_manipulation") == found.scenarios["data_manipulation"]
    own = toy.write_scenario(tmp_path / "data_manipulation.yaml")
    assert found.locate("data_manipulation.yaml") == own
    with pytest.raises(InputError, match="Did you mean 'data_manipulation'"):
        found.locate("data_manipulatoin")
    with pytest.raises(InputError, match="has no schedule"):
        found.locate(tmp_path)


def test_files_that_primaite_is_not_given(python, tmp_path):
    (deep := tmp_path / "deep.yaml").write_text("[" * 100 + "]" * 100)
    with pytest.raises(InputError, match="nested deeper"):
        PrimaiteEnv(deep, python=python)
    with pytest.raises(InputError, match="a training file goes with PrimAITE 2"):
        PrimaiteEnv("data_manipulation", training_config=toy.write(tmp_path / "t.yaml", {}), python=python)


@pytest.mark.parametrize("text", ["soon", "0", "nan", "1e99"])
def test_a_bad_timeout(python, monkeypatch, text):
    monkeypatch.setenv("QBLUE_PRIMAITE_TIMEOUT", text)
    with pytest.raises(InputError, match="QBLUE_PRIMAITE_TIMEOUT: expected seconds"):
        find_primaite(python)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise", "failed during a step: KeyError: 'no such router'"),
        ("exit", r"(?s)ended with status 7.*out of memory"),
    ],
)
def test_a_failed_step(python, tmp_path, fault, message):
    env = PrimaiteEnv(toy.write_scenario(tmp_path / "s.yaml", faults={1: fault}), python=python)
    env.reset()
    with pytest.raises(RunError, match=message):
        env.step(0)
    assert not toy.is_running(env.worker.pid)
    with pytest.raises(RunError, match="has been closed"):
        env.reset()


def test_a_hung_step_says_where_though_the_wrapper_script_dies_first(python, tmp_path):
    pid_file = tmp_path / "pid"
    env = PrimaiteEnv(toy.write_scenario(tmp_path / "s.yaml", faults={1: "hang"}, signal=str(pid_file)), python=python)
    env.reset()
    env.session.start_step([0], details=False)
    toy.wait_until(lambda: pid_file.exists() and pid_file.read_text())
    env.worker.timeout = 0.01
    with pytest.raises(RunError, match=r"(?s)no answer in 0\.01 s.*Stopped at.*in misbehave.*time\.sleep"):
        env.session.finish()
    assert not toy.is_running(env.worker.pid)
    toy.wait_until(lambda: not toy.is_running(pid_file.read_text()))
    with pytest.raises(RunError, match="has been closed"):
        env.reset()


def test_only_this_episodes_output_is_quoted(python, tmp_path):
    env = PrimaiteEnv(toy.write_scenario(tmp_path / "s.yaml", faults={1: "exit"}), python=python)
    env.reset()
    with pytest.raises(RunError, match="Its last output:\n  printed in a step\n"):
        env.step(0)


def test_one_killed_worker_ends_the_others(python):
    envs = PrimaiteVecEnv("data_manipulation", 2, python=python)
    envs.reset()
    killed, other = (worker.pid for worker in envs.get_attr("worker"))
    os.killpg(killed, signal.SIGKILL)
    with pytest.raises(RunError, match="ended by signal 9"):
        envs.step(np.zeros(2, int))
    assert not toy.is_running(other)


def test_a_forgotten_environment_ends_its_worker(python):
    pid = PrimaiteEnv("data_manipulation", python=python).worker.pid
    assert not toy.is_running(pid)


def test_a_killed_parent_leaves_no_worker_even_in_a_hung_step(python, tmp_path):
    pid_file = tmp_path / "pid"
    scenario = toy.write_scenario(tmp_path / "s.yaml", faults={1: "hang"}, signal=str(pid_file))
    script = (
        "import sys, qblue.envs.primaite as p; e = p.PrimaiteEnv(sys.argv[1], python=sys.argv[2]); e.reset(); e.step(0)"
    )
    with subprocess.Popen([sys.executable, "-c", script, scenario, python]) as parent:
        try:
            toy.wait_until(lambda: pid_file.exists() and pid_file.read_text())
            assert toy.is_running(pid_file.read_text())
        finally:
            parent.kill()
    toy.wait_until(lambda: not toy.is_running(pid_file.read_text()))
