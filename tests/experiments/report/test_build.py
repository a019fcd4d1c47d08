import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from qblue.common.errors import InputError
from qblue.experiments import build_report
from qblue.experiments.plateau import Estimate
from qblue.experiments.report.sources import read_sources
from qblue.experiments.report.tables import shown
from stable_baselines3.common.monitor import ResultsWriter

from ..plateau.synthetic import DELAY, FLOOR, step_curve

STORED_STUDY = Path(__file__).with_name("study-format-1")
HOSTILE = "_$\\bad{$<script>[red]\x1b[2J"


def write_monitor(path, returns, t_start=0.0, period=0.5):
    writer = ResultsWriter(str(path), header={"t_start": t_start, "env_id": "any"})
    for number, value in enumerate(returns, 1):
        writer.write_row({"r": float(value), "l": 256, "t": number * period})
    writer.close()


def write_primaite(session, returns, part="learning"):
    (session / part).mkdir(parents=True)
    rows = "".join(f"{number},{value / 256}\r\n" for number, value in enumerate(returns, 1))
    (session / part / "average_reward_per_episode_2023-08-01_10-00-00.csv").write_text(
        f"Episode,Average Reward\r\n{rows}"
    )
    (session / part / "all_transactions_2023-08-01_10-00-00.csv").write_text("Episode,Step,Reward\n1,1,0\n1,2,0\n")


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """Five seeds each of Monitor files that plateau at 10 to 14, and of PrimAITE sessions at 46 to 50."""
    monkeypatch.chdir(tmp_path)
    for seed in range(5):
        write_monitor(tmp_path / f"ppo/seed{seed}/monitor.csv", step_curve(10 + seed - DELAY))
        write_primaite(tmp_path / f"sessions/{seed}", step_curve(46 + seed - DELAY))
        write_primaite(tmp_path / f"sessions/{seed}", [0.0] * 10, "evaluation")
    return tmp_path


def test_a_report_from_other_programs_curves_in_which_names_stay_text(outside, qblue):
    done = qblue(
        "report", f"{HOSTILE}=ppo", "stock=sessions/*", "--do-nothing", FLOOR, "--episode-steps", 256, "--out", "r"
    )
    summary = json.loads((outside / "r/summary.json").read_text())
    assert summary["target"] == pytest.approx(-0.1)
    assert summary["agents"][HOSTILE]["plateau_episodes"] == [10, 11, 12, 13, 14]
    assert summary["agents"][HOSTILE]["seconds"] == 50
    assert (summary["pairs"][0]["ratio"]["value"], summary["pairs"][0]["faster"]) == (0.25, HOSTILE)

    assert "\x1b" not in done.stdout and "<script>[red]\\x1b[2J plateaus sooner" in done.stdout
    page = (outside / "r/report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 4
    for name in ("curves", "plateau", "plateaued", "returns-and-times"):
        assert (outside / f"r/{name}.png").read_bytes().startswith(b"\x89PNG")
        svg = (outside / f"r/{name}.svg").read_text()
        assert ElementTree.fromstring(svg).tag.endswith("svg") and "_$\\bad{$" in svg

    # The same folder again, now without learning: nothing is replaced unasked, and no stale plateau figure stays.
    again = ("report", "ppo", "--do-nothing", 0, "--out", "r")
    assert "--force" in qblue(*again).stderr
    assert "No agent clearly beats doing nothing" in qblue(*again, "--force").stdout
    assert sorted(path.stem for path in (outside / "r").glob("*.svg")) == ["curves", "returns-and-times"]


def test_primaite_curves_alone_keep_their_unit_and_can_be_cut(outside):
    report = build_report("sessions", out="r", target=-0.1 / 256, episodes=47)
    assert report.unit == "reward per step"
    assert report.analysis.agents["sessions"].plateau_episodes == [46, 47, None, None, None]


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (["ppo", "sessions"], "--episode-steps"),
        (["a=nowhere"], "nowhere does not exist"),
        (["a=empty"], "holds no runs"),
    ],
)
def test_bad_sources_are_refused_before_anything_is_written(outside, sources, cause):
    (outside / "empty").mkdir()
    with pytest.raises(InputError, match=cause):
        build_report(*sources, out="r")
    assert not (outside / "r").exists()


def test_every_episode_of_parallel_environments_counts_in_the_order_it_ended(tmp_path):
    write_monitor(tmp_path / "0", [1, 3, 5], t_start=100.0, period=2)
    write_monitor(tmp_path / "1", [2, 4], t_start=101.0, period=2)
    (run,) = read_sources([f"a={tmp_path}", f"a={tmp_path / '0.monitor.csv'}"])["a"]
    assert (run.returns.tolist(), run.seconds) == ([1, 2, 3, 4, 5], 6)


def test_bounds_stay_true_when_rounded():
    assert shown(Estimate(below=0.251, interval=(None, 0.4)), 2) == "< 0.26 [open, 0.40]"
    assert shown(Estimate(above=0.29), 2, percent=True) == "> 29%"


def test_a_study_of_format_version_1_opens(tmp_path, qblue):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    summary = json.loads(qblue("report", study, "--json").stdout)
    assert summary["do_nothing"] == pytest.approx(-0.414, abs=1e-3)
    assert list(summary["agents"]) == ["stock", "small/dbm"]
    assert summary["agents"]["small/dbm"]["sampler"] == "gibbs"
    returns = np.loadtxt(study / "runs/stock/seed-1/episodes.csv", delimiter=",", skiprows=1)[:, 2]
    assert summary["agents"]["stock"]["runs"][1]["final_level"] == pytest.approx(returns[-2:].mean())
    assert (summary["target"], summary["target_given"]) == (-0.3, True)


def change_run(folder, **changes):
    info = json.loads((folder / "run.json").read_text())
    info["settings"] |= changes
    (folder / "run.json").write_text(json.dumps(info))


@pytest.mark.parametrize(("changes", "cause"), [({"gamma": 0.123}, "gamma is 0.123"), ({"seed": 0}, "same seed")])
def test_runs_that_are_not_seeds_of_one_experiment_are_not_pooled(tmp_path, changes, cause):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    change_run(study / "runs/small%2Fdbm/seed-1", **changes)
    with pytest.raises(InputError, match=cause):
        build_report(study)


def test_environments_share_no_target(tmp_path):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    (study / "study.json").unlink()
    for run in study.glob("runs/stock/*"):
        change_run(run, env="ddos")
    with pytest.raises(InputError, match="different environments"):
        build_report(study)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format_version": 2}', "Upgrade"), ('{"format_', "damaged"), ('{"format_version": 1, "agents": 3}', "agents")],
)
def test_a_newer_or_damaged_study_file_is_refused(tmp_path, content, cause):
    (tmp_path / "study.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        build_report(tmp_path)


def test_a_study_whose_runs_all_stopped_at_once_still_has_a_report(tmp_path):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    for run in study.glob("runs/*/*"):
        (run / "episodes.csv").write_text("")
    summary = build_report(study).summary()
    assert len(summary["failures"]) == 4
    assert [agent["censored"] for agent in summary["agents"].values()] == [2, 2]
    assert "failed:" in (study / "report.html").read_text()
