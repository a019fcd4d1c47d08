import numpy as np
import pytest
import torch
from qblue.experiments.benchmarks import _gibbs_peers as peers
from qblue.experiments.benchmarks import gibbs
from qblue.experiments.benchmarks.measure import BenchOptions
from qblue.qsampling import Problem, exact_moments, get_threads


@pytest.mark.parametrize(("device", "peer"), [("cpu", "dwave-samplers"), ("cpu:0", "plain torch, cpu:0")])
def test_it_measures_peers_and_restores_thread_counts(device, peer):
    before = get_threads(), torch.get_num_threads()
    measurements = gibbs.run(BenchOptions(quick=True, device=device))
    assert peer in {measurement.peer for measurement in measurements}
    assert all(0 < measurement.advantage < np.inf for measurement in measurements)
    assert (get_threads(), torch.get_num_threads()) == before


@pytest.mark.parametrize("peer", ["plain_torch", "scikit_learn", "dwave_samplers", "dwave_pytorch_plugin"])
def test_peers_do_the_same_job(peer):
    if peer == "dwave_pytorch_plugin":
        pytest.importorskip("dwave.plugins.torch")
    torch.manual_seed(0)
    problem = Problem([[1.5, -1], [0.5, 2], [-2, 1]], [[0.5, -1, 0, 1, -0.5]])
    reads = getattr(peers, peer)(problem, 4000, 10)()
    if peer == "dwave_samplers":
        reads = reads.record.sample
    means = (np.asarray(reads) > 0).mean(0)
    np.testing.assert_allclose(means, exact_moments(problem).marginals[0, : len(means)], atol=0.05)
