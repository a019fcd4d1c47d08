import pytest


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """Settings under which a run takes a moment, with the working folder at `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.yaml").write_text("num_train_steps: 8\n")
    return {"env": "six-node", "training_config": "short.yaml", "episodes": 2, "hidden": [4, 4], "n_steps": 8}


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing has its own tests, and would take most of the time of these."""
    monkeypatch.setattr("qblue.experiments.report.build._FIGURES", {})
    monkeypatch.setattr("qblue.experiments.report.build.write_page", lambda *arguments, **values: None)
