from qblue.envs import make
from qblue.experiments.benchmarks import simulator
from qblue.experiments.benchmarks.measure import BenchOptions


def test_without_primaite_no_peer_is_claimed(tmp_path, monkeypatch):
    monkeypatch.delenv("QBLUE_PRIMAITE_PYTHON", raising=False)
    measurements = simulator.run(BenchOptions(tmp_path, quick=True))
    assert [m.case for m in measurements] == [
        f"six-node, 2,525 actions: {way}" for way in ("Gymnasium step", "batch of 2")
    ]
    assert all(m.ours > 0 and m.advantage is None for m in measurements)


def test_the_large_network_is_as_large_as_it_says(tmp_path):
    env = make(simulator._hundred_nodes(tmp_path))
    env.reset(seed=0)
    assert len(env.simulator.scenario.nodes) == 100
    assert sum(env.step(0)[1] for _ in range(256)) < 0
