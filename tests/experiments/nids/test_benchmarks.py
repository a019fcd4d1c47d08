import pytest
from qblue.experiments.benchmarks import nids, nids_accuracy
from qblue.experiments.benchmarks.measure import BenchOptions

from ...agents.detector.flows import make_flows


def test_the_peer_does_the_whole_job(tmp_path):
    from qblue.envs.nids import read_flows, write_synthetic_flows

    file = write_synthetic_flows(tmp_path / "flows.csv", 300)
    nids._peer_train(file, tmp_path / "peer")
    nids._peer_score(tmp_path / "peer", file, tmp_path / "verdicts.csv")
    alerts = [line.split(",")[1] == "1" for line in (tmp_path / "verdicts.csv").read_text().splitlines()[1:]]
    assert (alerts == next(read_flows(file)).attack).mean() > 0.99


def test_training_and_scoring_are_each_set_beside_the_peer(tmp_path):
    measurements = nids.run(BenchOptions(out=tmp_path, quick=True))
    assert [each.case.split(",")[0] for each in measurements if each.advantage] == [
        "file to model",
        "file to verdicts",
    ] * 5


def test_the_accuracy_benchmark_really_leaves_a_type_out(tmp_path):
    pytest.importorskip("pyod")
    make_flows(900, kinds=["benign"] * 4 + ["flood", "leak"]).write_csv(tmp_path / "cicids2017_sample.csv")
    measurements = nids_accuracy.run(BenchOptions(out=tmp_path, quick=True, data=tmp_path))
    by_case = {(each.case.partition(": ")[2], each.peer): each for each in measurements}
    known, new = (by_case[case, "gradient boosting"] for case in ("known attacks at 2.0%", "left-out types"))
    assert min(known.ours, known.theirs) > 0.95
    assert new.ours < 0.3 < 0.7 < new.theirs
