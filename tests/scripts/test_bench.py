import json
import sys

import pytest
from qblue.experiments import benchmarks

BODIES = {
    "two_words": "return [Measurement(f'on {options.device}', 's', 2, 'peer', 6), Measurement('solo', 'MB', 1234.5)]",
    "needy": "raise Skipped('needs --data')",
    "plot": "(options.out / 'plot.svg').write_text('new'); return []",
    "_helper": "raise AssertionError",
}


@pytest.fixture
def add_benchmark(tmp_path, monkeypatch):
    """Replaces the real benchmarks by those in BODIES, and works in an empty folder."""
    modules, names = tmp_path / "modules", []
    modules.mkdir()
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(benchmarks, "__path__", [str(modules)])

    def add(name, body):
        names.append(name)
        imports = "from ...common.errors import InputError\nfrom .measure import Measurement, Skipped"
        (modules / f"{name}.py").write_text(f"{imports}\ndef run(options): {body}")

    for name, body in BODIES.items():
        add(name, body)
    yield add
    for name in names:
        sys.modules.pop(f"{benchmarks.__name__}.{name}", None)


def test_one_benchmark_prints_a_table_and_leaves_nothing(qblue, add_benchmark, tmp_path):
    result = qblue("bench", "Two_Words")
    assert result.returncode == 0
    assert "two-words on cpu s 2 peer 6 3x two-words solo MB 1,234" in " ".join(result.stdout.split())
    assert not any((tmp_path / "work").iterdir())


def test_all_run_and_skips_are_explained(qblue, add_benchmark):
    assert qblue("bench", "--list").stdout.split() == ["needy", "plot", "two-words"]
    result = qblue("bench")
    assert result.returncode == 0
    assert "Skipped needy: needs --data" in result.stdout
    assert "Files are in bench-" in result.stdout


def test_a_failure_keeps_the_other_results(qblue, add_benchmark):
    add_benchmark("broken", "raise InputError('bad file')")
    result = qblue("bench", "--json")
    printed = json.loads(result.stdout)
    assert (result.returncode, result.stderr) == (2, "Error: broken: bad file\n")
    assert (printed["failed"], printed["skipped"]) == ({"broken": "bad file"}, {"needy": "needs --data"})
    assert [figure["advantage"] for figure in printed["measured"]["two-words"]] == [3, None]


@pytest.mark.parametrize(("name", "message"), [("needy", "needs --data"), ("plott", "Did you mean 'plot'?")])
def test_a_name_that_cannot_run_is_an_error(qblue, add_benchmark, name, message):
    result = qblue("bench", name)
    assert result.returncode == 2
    assert message in result.stderr


def test_earlier_output_needs_force(qblue, add_benchmark, tmp_path):
    (tmp_path / "plot.svg").write_text("old")
    assert "--force" in qblue("bench", "plot", "--out", tmp_path).stderr
    assert (tmp_path / "plot.svg").read_text() == "old"
    assert qblue("bench", "plot", "--out", tmp_path, "--force").returncode == 0
    assert (tmp_path / "plot.svg").read_text() == "new"


def test_options_come_from_a_file_too(qblue, add_benchmark, tmp_path):
    config = tmp_path / "bench.yaml"
    config.write_text("Device: cuda\nquick: yes\n")
    assert "on cuda" in qblue("bench", "two-words", "--config", config).stdout
    assert "on mps" in qblue("bench", "two-words", "--config", config, "--device", "mps").stdout
    config.write_text("quik: yes\n")
    assert "Did you mean 'quick'?" in qblue("bench", "--config", config).stderr
