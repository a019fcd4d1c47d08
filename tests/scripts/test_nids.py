import json
import subprocess
import sys

import polars as pl
import pytest
from qblue.agents.detector.settings import DetectorSettings
from qblue.envs.nids import download
from qblue.experiments import nids

from ..agents.detector.flows import make_flows

HOSTILE = "<script>$x$[red]\x1b[2J"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model, its training file, and a test file that has a new attack type and 25 of the training rows."""
    folder, training = tmp_path_factory.mktemp("nids"), make_flows()
    training.write_csv(folder / "train.csv")
    test = make_flows(375, 1, ["benign", "flood", "leak"]).with_columns(pl.col("rate") + 0.001)
    pl.concat([test, training.head(25)]).write_csv(folder / "test.csv")
    nids.train(folder / "train.csv", folder / "model")
    return folder


def test_evaluate_agrees_with_score_and_reports_overlap(qblue, folder, tmp_path):
    model, test = folder / "model", folder / "test.csv"
    result = json.loads(qblue("nids", "evaluate", model, test, "--json", "--baselines", "--out", tmp_path).stdout)
    assert qblue("nids", "score", model, test, test, "--out", tmp_path / "verdicts.csv").returncode == 0
    verdicts, attack = pl.read_csv(tmp_path / "verdicts.csv"), pl.read_csv(test)["label"] != "benign"
    assert verdicts["row"].to_list() == list(range(800))
    assert verdicts["attack"].to_list() == (verdicts["score"] > 0).cast(int).to_list()
    assert result["accuracy"] == (verdicts["attack"][:400] == attack.cast(int)).mean()
    assert (result["rows_in_training"], result["without_rows_in_training"]["rows"]) == (25, 375)
    assert [result["attack_types"][name]["in_training"] for name in ("flood", "leak")] == [True, False]
    assert set(result["baselines"]) > {"random forest", "gradient boosting", "isolation forest"}
    assert result["baselines"]["gradient boosting, same alarm rate"]["fpr"] < 0.1
    assert result["baselines"]["random forest"]["attack_types"]["flood"]["recall"] == 1
    assert {each["without_rows_in_training"]["rows"] for each in result["baselines"].values()} == {375}
    assert result["drift"] == {}
    assert json.loads((tmp_path / "metrics.json").read_text()) == result
    assert (tmp_path / "report.html").read_text().count("<img") == 2
    assert "--force" in qblue("nids", "evaluate", model, test, "--out", tmp_path).stderr


def test_baselines_refuse_another_split(qblue, folder):
    test = folder / "test.csv"
    result = qblue("nids", "evaluate", folder / "model", test, "--baselines", "--train", test)
    assert (result.returncode, "not those of the detector" in result.stderr) == (2, True)


def test_users_names_stay_text(qblue, tmp_path):
    file, model = tmp_path / "flows.csv", tmp_path / "model"
    flows = make_flows(kinds=["fine", "flood"]).with_columns(pl.col("label").replace("flood", HOSTILE))
    flows.rename({"rate": "=cmd|' /c calc'!A1", "label": "kind"}).write_csv(file)
    labels = "--label-column", "kind", "--benign-label", "fine"
    assert qblue("nids", "train", file, "--out", model, *labels).returncode == 0
    flows = pl.read_csv(file).filter(pl.col("kind") != "fine")
    flows.write_csv(file)
    shown = qblue("nids", "evaluate", model, file, "--out", tmp_path / "report", *labels).stdout
    assert "<script>$x$[red]\\x1b[2J" in shown
    page = (tmp_path / "report/report.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page
    qblue("nids", "score", model, file, "--explain", 1, "--out", tmp_path / "verdicts.csv")
    named = pl.read_csv(tmp_path / "verdicts.csv")["features"].drop_nulls()
    assert named.str.contains("cmd").any()
    assert not named.str.contains("^[=+@-]").any()


@pytest.mark.parametrize("rates", [[10], [10, 1000, 10]])
def test_only_alerts_are_explained(qblue, folder, tmp_path, rates):
    flows = pl.DataFrame({"rate": rates}).with_columns(sent=400, received=400, wait=1, service=pl.lit("http"))
    flows.write_csv(tmp_path / "flows.csv")
    qblue("nids", "score", folder / "model", tmp_path / "flows.csv", "--explain", 99, "--out", tmp_path / "out.csv")
    rows = pl.read_csv(tmp_path / "out.csv").select("attack", "features").rows()
    expected = [(1, "rate") if rate > 20 else (0, None) for rate in rates]
    assert [(attack, names and names.split()[0]) for attack, names in rows] == expected


def test_score_never_replaces_its_input_or_leaves_half_a_file(qblue, folder, tmp_path):
    torn = tmp_path / "torn.csv"
    torn.write_text((folder / "test.csv").read_text() + "1,2\n")
    result = qblue("nids", "score", folder / "model", torn, "--out", tmp_path / "out.csv")
    assert (result.returncode, "line 402" in result.stderr) == (2, True)
    assert "one of the inputs" in qblue("nids", "score", folder / "model", torn, "--out", torn, "--force").stderr
    assert list(tmp_path.iterdir()) == [torn]


def test_a_sample_is_announced_and_a_config_is_read(qblue, folder, tmp_path):
    (tmp_path / "settings.yaml").write_text("Max-Rows: 100\nsteps: 10\n")
    result = qblue("nids", "train", folder / "train.csv", "--out", tmp_path, "--config", tmp_path / "settings.yaml")
    assert "Trained on 200 of 1,500 rows" in result.stdout and "random sample" in result.stdout


def test_an_unlabelled_capture_trains_only_when_called_benign(qblue, tmp_path):
    make_flows(200, kinds=["benign"]).drop("label").write_csv(tmp_path / "flows.csv")
    command = "nids", "train", tmp_path / "flows.csv", "--out", tmp_path / "model", "--json"
    assert "no label column" in qblue(*command).stderr
    assert json.loads(qblue(*command, "--assume-benign").stdout)["rows_by_label"] == {"benign": 200}


def test_a_paper_model_says_how_it_reached_its_verdicts(qblue, folder, tmp_path):
    qblue("nids", "train", folder / "train.csv", "--out", tmp_path, "--preset", "paper", "--steps", 5, "--hidden", 8)
    evaluate = "nids", "evaluate", tmp_path, folder / "test.csv"
    assert "after 3 Gibbs sweeps" in qblue(*evaluate, "--k", 3).stdout
    assert "7 reads of the exact sampler" in qblue(*evaluate, "--sampler", "exact", "--reads", 7).stdout
    assert "are exact" in qblue("nids", "evaluate", folder / "model", folder / "test.csv", "--k", 3).stderr


def test_fetch_lists_the_files_and_the_credit(qblue, tmp_path, monkeypatch):
    file = tmp_path / "nsl-kdd" / "KDDTrain+.txt"
    monkeypatch.setattr(download, "fetch", lambda name, cache, progress: [file])
    assert qblue("nids", "fetch", "NSL_KDD").stdout == f"{file}\n{download.DATA_SETS['nsl-kdd'].credit}\n"


def test_scoring_imports_nothing_slow(folder, tmp_path):
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from qblue.scripts.main import main; main()"
    )
    arguments = "nids", "score", folder / "model", folder / "test.csv", "--out", tmp_path / "out.csv"
    loaded = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "torch", "matplotlib", "pandas", "dimod"} & set(loaded.split())


def test_a_new_network_is_noticed_and_calibration_restores_the_false_alarm_rate(qblue, folder, tmp_path):
    other = make_flows(4000, 5, ["benign"]).with_columns(pl.col("received") * 30)
    local, later, model = tmp_path / "local.csv", tmp_path / "later.csv", tmp_path / "model"
    other.head(1000).drop("label").write_csv(local)
    other.tail(3000).write_csv(later)
    for command in (["score", "--out", tmp_path / "verdicts.csv"], ["evaluate"]):
        warning = qblue("nids", *command, folder / "model", later).stderr
        assert "Features that moved: received." in warning and "qblue nids calibrate" in warning
    assert nids.evaluate(folder / "model", later)["fpr"] > 0.3
    assert "on 1,000 benign flows" in qblue("nids", "calibrate", folder / "model", local, "--out", model).stdout
    result = qblue("nids", "evaluate", model, later, "--json")
    assert (0.005 < json.loads(result.stdout)["fpr"] < 0.03, result.stderr) == (True, "")
    assert nids.evaluate(model, folder / "test.csv")["attack_types"]["flood"]["recall"] > 0.95


@pytest.mark.parametrize("kinds", [["benign"], ["flood"], ["benign", "scan", "scan", "scan"]])
def test_another_mix_of_the_same_traffic_is_not_drift(folder, tmp_path, kinds):
    for rows in (3, 30, 3000):
        make_flows(rows, 7, kinds).write_csv(tmp_path / "flows.csv")
        assert nids.score(folder / "model", tmp_path / "flows.csv", tmp_path / "out.csv", force=True)["drift"] == {}


@pytest.mark.parametrize("files", [[], ["train.csv"]])
def test_a_new_rate_is_never_set_on_rows_that_were_trained_on(qblue, folder, tmp_path, files):
    files = [folder / name for name in files]
    shown = qblue("nids", "calibrate", folder / "model", *files, "--false-alarm-rate", 0.2, "--out", tmp_path).stdout
    assert "20% false alarms" in shown and "unseen" in shown
    make_flows(3000, 8, ["benign"]).write_csv(tmp_path / "flows.csv")
    assert nids.evaluate(tmp_path, tmp_path / "flows.csv")["fpr"] == pytest.approx(0.2, abs=0.07)


def test_a_second_label_is_left_out_so_that_noise_scores_as_noise(qblue, tmp_path):
    noise = make_flows(1500, kinds=["benign"]).with_columns(make_flows(1500, 1)["label"])
    noise.with_columns(Cat="label", Sub_Cat=pl.col("label").rank("dense")).write_csv(file := tmp_path / "flows.csv")
    command = "nids", "train", file, "--out", tmp_path / "model", "--force", "--test-share", 0.4, "--steps", 50
    result = json.loads(qblue(*command, "--json").stdout)
    assert (result["columns_left_out"], result["test"]["auc"]) == (["cat", "sub_cat"], pytest.approx(0.5, abs=0.08))
    shown = qblue(*command, "--keep-column", "cat", "--ignore-column", "sent", "--ignore-column", "wait").stdout
    assert "gives the label away: sub_cat." in shown and "Features: received, rate, service, cat." in shown


def test_a_test_share_has_no_duplicate_in_training_and_baselines_respect_it(tmp_path):
    distinct = make_flows(500).with_columns(empty=None)
    pl.concat([distinct] * 3).write_csv(file := tmp_path / "flows.csv")
    info = nids.train(file, tmp_path / "model", DetectorSettings(test_share=0.3, steps=20)).info
    result = nids.evaluate(tmp_path / "model", file, baselines=True)
    assert (info.rows + info.rows_held_out, info.rows_held_out / 1500) == (1500, pytest.approx(0.3, abs=0.06))
    assert result["baselines"]["random forest"]["without_rows_in_training"]["rows"] == info.rows_held_out
    held_out = nids.evaluate(tmp_path / "model", file, held_out_only=True)
    assert (held_out["rows"], held_out["rows_in_training"]) == (info.rows_held_out, 0)


def test_a_model_remembers_its_labels_and_column_names(qblue, tmp_path):
    flows, file = make_flows(400, kinds=["fine", "calm", "odd", "Unknown", "flood"]), tmp_path / "flows.csv"
    flows.write_csv(file, include_header=False)
    labels = "--benign-label", "fine", "--benign-label", "calm", "--ignore-label", "odd"
    trained = qblue("nids", "train", file, "--out", tmp_path, "--column-names", ",".join(flows.columns), *labels)
    counts = dict(flows["label"].value_counts().rows())
    assert f"Left out {counts['odd'] + counts['Unknown']} rows" in trained.stdout
    result = nids.evaluate(tmp_path, file)
    assert (result["tn"] + result["fp"], result["tp"] + result["fn"]) == (
        counts["fine"] + counts["calm"],
        counts["flood"],
    )


@pytest.mark.parametrize(("trained_on", "expected"), [("flood", False), ("scan", True), ("attack", None)])
def test_whether_a_type_was_in_training(tmp_path, trained_on, expected):
    for name, kind in (("train.csv", trained_on), ("test.csv", "scan")):
        make_flows(50, kinds=["benign", kind]).write_csv(tmp_path / name)
    nids.train(tmp_path / "train.csv", tmp_path, DetectorSettings(steps=2))
    assert nids.evaluate(tmp_path, tmp_path / "test.csv")["attack_types"]["scan"]["in_training"] is expected


def test_verdicts_say_which_flow_they_are_about_in_inert_text(qblue, folder, tmp_path):
    flows = make_flows(3).with_columns(uid=pl.Series(["C1", "=1+1", "a;@b\x1b"]), SrcAddr=pl.lit("::1"), Dport=443)
    (file := tmp_path / "flows.csv").write_text(flows.write_csv().replace("\n", "\n1,2\n", 1))
    result = qblue("nids", "score", folder / "model", file, "--skip-torn", "--out", tmp_path / "out.csv")
    assert "Skipped 1 torn line." in result.stdout
    verdicts = pl.read_csv(tmp_path / "out.csv")
    assert verdicts["id"].to_list() == ["C1", "'=1+1", "a;'@b\N{REPLACEMENT CHARACTER}"]
    assert verdicts["file", "line", "src_ip", "dst_port", "time"].row(0) == (str(file), 3, "::1", 443, None)


@pytest.mark.parametrize("name", ["verdicts.csv", "report.html", "metrics.json", "curves.png", "scores.svg"])
def test_force_never_replaces_a_users_file(qblue, folder, tmp_path, name):
    (own := tmp_path / name).write_text("row,attack,score,my notes\n")
    command = ("score", "--out", own) if name == "verdicts.csv" else ("evaluate", "--out", tmp_path)
    result = qblue("nids", *command, folder / "model", folder / "test.csv", "--force")
    assert (result.returncode, "so it stays" in result.stderr) == (2, True)
    assert own.read_text() == "row,attack,score,my notes\n"
