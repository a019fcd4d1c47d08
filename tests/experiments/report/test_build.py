import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from qblue.common.errors import InputError
from qblue.common.storage import write_json
from qblue.experiments import build_report
from qblue.experiments.pages import figure_style
from qblue.experiments.plateau import Estimate
from qblue.experiments.report import figures
from qblue.experiments.report.files import FIGURES, report_files
from qblue.experiments.report.sources import read_sources
from qblue.experiments.report.tables import evaluation_table
from qblue.experiments.report.wording import shown
from qblue.experiments.study.evaluations import AgentResult, ScenarioResult, StudyEvaluation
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
        pdf = (outside / f"r/{name}.pdf").read_bytes()
        assert b"/CIDFontType2" in pdf and b"/ToUnicode" in pdf and b"/Type3" not in pdf
    assert page.index("plateaus sooner than stock (median episodes: 12 against 48)") < page.index("<img")
    assert page.index("<img") < page.index("<table")
    (pair,) = csv.DictReader((outside / "r/table-pairs.csv").read_text().splitlines())
    assert [float(pair[key]) for key in ("ratio_low", "ratio_high")] == summary["pairs"][0]["ratio"]["interval"]
    assert r"\_\$\textbackslash{}bad\{\$" in (outside / "r/table-agents.tex").read_text()

    # The same folder again, now without learning: nothing is replaced unasked, and no stale plateau figure stays.
    again = ("report", "ppo", "--do-nothing", 0, "--out", "r")
    assert "--force" in qblue(*again).stderr
    assert "No agent clearly beats doing nothing" in qblue(*again, "--force").stdout
    assert sorted(path.stem for path in (outside / "r").glob("*.svg")) == ["curves", "returns-and-times"]
    assert sorted(path.name for path in (outside / "r").glob("*pai*")) == []


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("qblue.experiments.report.build.save_figure", lambda *arguments: "")
    monkeypatch.setattr("qblue.experiments.report.build._FIGURES", dict.fromkeys(FIGURES, id))


def test_references_are_level_lines_and_a_censored_baseline_is_hatched(outside, no_figures):
    write_monitor(outside / "script/monitor.csv", [1.0, 3.0])
    write_monitor(outside / "idle/monitor.csv", [FLOOR] * 20)
    sources = ("ppo", "stock=sessions/*", "My_Script=script", "do-nothing=idle")
    report = build_report(*sources, out="r", episode_steps=256, episodes=40, references="my-script")
    assert report.analysis.target == pytest.approx(-0.1)
    assert report.finding().startswith("ppo plateaus sooner than stock (median episodes: 12 against more than 40), and")
    curves = figures.learning_curves(report)
    legend = [text.get_text() for text in curves.legends[0].texts]
    assert legend == ["ppo", "stock", "My_Script", "do-nothing", "target"]
    assert list(curves.axes[0].lines[2].get_ydata()) == [2, 2]
    assert [bool(bar.get_hatch()) for bar in figures.plateau_bars(report).axes[0].patches] == [True, True]
    with pytest.raises(InputError, match="Did you mean 'ppo'"):
        build_report("ppo", out="other", references=["pp0"])


@pytest.mark.parametrize("name", ["report.html", "curves.png", "plateau.pdf", "summary.json", "table-runs.csv"])
def test_a_users_file_is_never_replaced(tmp_path, name):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    (study / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} is not a report's file"):
        build_report(study, force=True)
    assert (study / name).read_text() == "mine"
    assert report_files(study) == []


def test_an_unmarked_report_is_ours_only_beside_its_summary(tmp_path):
    with figure_style():
        for suffix, options in (("png", {}), ("svg", {"metadata": {"Date": None}})):
            Figure().savefig(tmp_path / f"curves.{suffix}", **options)  # as release 0.1.0 did
    Figure().savefig(tmp_path / "plateau.png")  # a user's own plots
    Figure().savefig(tmp_path / "plateau.svg")
    assert report_files(tmp_path) == []
    write_json(tmp_path / "summary.json", {"format_version": 1, "env": None, "unit": "return", "do_nothing": -1})
    assert [path.name for path in report_files(tmp_path)] == ["curves.svg", "curves.png", "summary.json"]


def test_a_reports_tables_are_not_read_as_curves(tmp_path, no_figures):
    (tmp_path / "a.csv").write_text("episode,reward\n1,0\n")
    build_report(f"a={tmp_path}", out=tmp_path / "report")
    assert len(read_sources([f"a={tmp_path}"])["a"]) == 1


def test_primaite_curves_alone_keep_their_unit_and_can_be_cut(outside, no_figures):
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
    assert shown(Estimate(above=0.29, interval=(0.2, None)), 2, percent=True) == "> 29% [20%, open]"
    assert shown(Estimate(below=0.122, interval=(None, 0.124)), 2) == "< 0.13 [open, 0.13]"


def test_a_missing_interval_has_a_reason():
    assert shown(Estimate(0.5), 2) == "0.50 (too few seeds)"
    assert shown(Estimate(below=0.5, interval=(None, None)), 2) == "< 0.50 (too many censored)"


def test_a_study_of_format_version_1_opens(tmp_path, qblue, no_figures):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    summary = json.loads(qblue("report", study, "--json").stdout)
    assert summary["do_nothing"] == pytest.approx(-0.414, abs=1e-3)
    assert list(summary["agents"]) == ["stock", "small/dbm"]
    assert summary["agents"]["small/dbm"]["sampler"] == "gibbs"
    returns = np.loadtxt(study / "runs/stock/seed-1/episodes.csv", delimiter=",", skiprows=1)[:, 2]
    assert summary["agents"]["stock"]["runs"][1]["final_level"] == pytest.approx(returns[-2:].mean())
    assert (summary["target"], summary["target_given"]) == (-0.3, True)


def test_a_studys_evaluation_is_a_table_of_agents_by_scenarios(tmp_path, no_figures):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    played = AgentResult({"seed-0": -0.1, "seed-1": -0.3}, -0.2, (-1.47, 1.07), {}, "emulator", 2.5, 0.01)
    refused = AgentResult({}, None, None, {"seed-0": "It does <not> fit."})
    scenarios = [
        ScenarioResult("ddos", 5, 0, False, -0.9, {"stock": refused, "small/dbm": played}),
        ScenarioResult("six-node", 5, 0, True, -0.414, {"stock": AgentResult({"seed-0": -0.5}, -0.5, None, {})}),
    ]
    StudyEvaluation(scenarios).write(study)
    assert evaluation_table(build_report(study)) == (
        ["Agent", "ddos", "six-node"],
        [
            ["stock", "could not play", "-0.5000 (too few seeds)"],
            ["small/dbm", "-0.2000 [-1.4700, 1.0700]", "-"],
            ["do-nothing", "-0.9000", "-0.4140"],
        ],
    )
    page = (study / "report.html").read_text()
    assert all(text in page for text in ("-0.2000 [-1.4700, 1.0700]", "does &lt;not&gt; fit", "1.00% broken chains"))
    assert "small/dbm,ddos,-0.2,-1.47,1.07,-0.9,2,0" in (study / "table-evaluation.csv").read_text()
    assert {"table-evaluation.csv", "table-evaluation.tex"} < {path.name for path in report_files(study)}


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


def test_a_folder_that_reported_on_another_scenario_measures_doing_nothing_again(tmp_path, no_figures):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    (study / "study.json").unlink()
    for run in study.glob("runs/*/*"):
        change_run(run, env="paper")
    assert build_report(study).analysis.do_nothing == pytest.approx(-0.668, abs=1e-3)  # and not six-node's -0.414


def test_environments_share_no_target(tmp_path, no_figures):
    study = shutil.copytree(STORED_STUDY, tmp_path / "study")
    (study / "study.json").unlink()
    for run in study.glob("runs/stock/*"):
        change_run(run, env="ddos")
    with pytest.raises(InputError, match="different environments"):
        build_report(study)
    assert build_report(study, target=-0.3).analysis.do_nothing is None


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
