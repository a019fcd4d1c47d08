from qblue.experiments.benchmarks import nids
from qblue.experiments.benchmarks.measure import BenchOptions


def test_the_peer_does_the_whole_job(tmp_path):
    from qblue.envs.nids import read_flows, write_synthetic_flows

    file = write_synthetic_flows(tmp_path / "flows.csv", 300)
    nids._peer_train(file, tmp_path / "peer")
    nids._peer_score(tmp_path / "peer", file, tmp_path / "verdicts.csv")
    alerts = [line.split(",")[1] == "1" for line in (tmp_path / "verdicts.csv").read_text().splitlines()[1:]]
    assert (alerts == next(read_flows(file)).attack).mean() > 0.99


def test_training_and_scoring_are_each_set_beside_the_peer(tmp_path):
    measurements = nids.run(BenchOptions(out=tmp_path, quick=True))
    assert [each.case.split(",")[0] for each in measurements if each.advantage] == ["file to model", "file to verdicts"]
