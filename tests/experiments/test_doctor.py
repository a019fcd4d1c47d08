import json
from importlib import metadata

import pytest
from qblue.experiments.doctor import diagnose

from ..envs.primaite import toy


@pytest.fixture(autouse=True)
def _bare_machine(tmp_path, monkeypatch):
    (empty := tmp_path / "dwave.conf").write_text("[defaults]\n")
    monkeypatch.setenv("DWAVE_CONFIG_FILE", str(empty))
    for variable in ("QBLUE_PRIMAITE_PYTHON", "DWAVE_API_TOKEN", "DWAVE_PROFILE"):
        monkeypatch.delenv(variable, raising=False)


def by_part(result):
    return {finding["part"]: finding for finding in json.loads(result.stdout)["findings"]}


def test_optional_parts_are_missing_but_nothing_is_broken(qblue):
    result = qblue("doctor", "--json")
    assert (result.returncode, json.loads(result.stdout)["ok"]) == (0, True)
    found = by_part(result)
    assert [found[part]["status"] for part in ("libraries", "D-Wave", "PrimAITE")] == ["ok", "missing", "missing"]
    assert "QBLUE_PRIMAITE_PYTHON" in found["PrimAITE"]["detail"]


def test_it_names_the_primaite_it_found(qblue, tmp_path):
    config = toy.write(tmp_path / "doctor.yaml", {"primaite_python": str(toy.install(tmp_path, "3.3.0"))})
    result = qblue("doctor", "--config", config)
    assert result.returncode == 0
    assert "3.3.0 on Python" in result.stdout and "Scenarios: data_manipulation" in result.stdout


def test_a_broken_primaite_fails_with_its_message_and_the_known_trap(qblue, tmp_path):
    python = toy.install(tmp_path)
    (tmp_path / "primaite" / "__init__.py").write_text("raise ImportError('No module named pkg_resources')")
    result = qblue("doctor", "--primaite-python", python, "--json")
    finding = by_part(result)["PrimAITE"]
    assert (result.returncode, finding["status"]) == (2, "broken")
    assert "No module named pkg_resources" in finding["detail"] and "setuptools" in finding["detail"]


@pytest.mark.parametrize(("config", "status"), [("[defaults]\ntoken = made-up", "ok"), ("token = made-up", "broken")])
def test_a_token_is_never_shown(qblue, tmp_path, config, status):
    (tmp_path / "dwave.conf").write_text(config)
    result = qblue("doctor", "--json")
    assert by_part(result)["D-Wave"]["status"] == status
    assert "made-up" not in result.stdout + result.stderr


def test_absent_and_old_libraries_are_named(monkeypatch):
    monkeypatch.setattr(metadata, "requires", lambda name: ["numpy>=99", 'absent-tuner; extra == "tune"'])
    found = {finding.part: finding for finding in diagnose()}
    assert found["libraries"].status == "broken" and "not >=99" in found["libraries"].detail
    assert found["tune extra"].status == "missing" and "absent-tuner is not installed" in found["tune extra"].detail
