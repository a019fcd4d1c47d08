"""The published heads against answers recorded from Kent et al.'s own classes (U75AT053, commit 51cc9d6).

Each record has weights, states, the reads that their annealer drew for each distinct state, the biases that it was
given, their outputs, and their gradients of `upstream` times the values or the log-probabilities.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qblue.policies.published import PublishedHead
from qblue.policies.reweighting import reweigh
from qblue.qsampling import Sampler, make_sampler

RECORDS = json.loads((Path(__file__).parent / "published-answers.json").read_text())


class Replay(Sampler):
    name = "replay"

    def __init__(self, reads):
        self.reads = reads

    def _sample(self, problem, n_reads, seeds):
        self.problem = problem
        return self.reads


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_outputs_and_gradients_are_the_authors(record, dtype):
    hidden, n_actions = record["hidden"], len(record["weights"]["action_biases"])
    layers = np.split(np.arange(sum(hidden)), np.cumsum(hidden)[:-1])
    order = np.concatenate(layers[::2] + layers[1::2])  # they keep the layers in turn

    def as_ours(arrays):
        tensors = {name: torch.tensor(values, dtype=dtype) for name, values in arrays.items()}
        return tensors | {"hidden_biases": tensors["hidden_biases"][order]}

    rows = np.argsort(np.unique(record["states"], axis=0, return_index=True)[1])  # and sort the distinct states
    reads = np.array([[list(read) for read in reads] for reads in record["reads"]], np.float32)
    sampler = Replay(reads[rows][..., order])
    states = torch.tensor(record["states"], dtype=dtype)
    head = PublishedHead(states.shape[1], n_actions, hidden, sampler.reads.shape[1], sampler).to(dtype)
    head.load_state_dict(as_ours(record["weights"]) | {"seed": head.seed})

    ours, theirs = head(states).reshape(len(states), -1), torch.tensor(record["outputs"], dtype=dtype)
    if n_actions:
        ours, theirs = ours.log_softmax(1), theirs.log_softmax(1)
    torch.testing.assert_close(ours, theirs, atol=1e-6 * max(10, n_actions / 10), rtol=0)
    np.testing.assert_allclose(
        sampler.problem.biases, 16 * np.array(record["sampled_biases"])[rows][:, order], atol=1e-5
    )
    (ours * torch.tensor(record["upstream"])).sum().backward()
    for name, expected in as_ours(record["gradients"]).items():
        gradient = head.get_parameter(name).grad
        torch.testing.assert_close(0 * expected if gradient is None else gradient, expected, atol=2e-4, rtol=1e-4)


def test_initial_weights_are_normal_and_their_sizes_sum_to_one():
    head = PublishedHead(1890, 2525, (64, 64), 200, make_sampler())
    weights = torch.cat([weights.detach().ravel() for weights in head.parameters()])
    assert weights.abs().sum() == pytest.approx(1)
    assert weights.std() / weights.abs().mean() == pytest.approx((np.pi / 2) ** 0.5, rel=0.01)
    assert head.constant == 0


@given(st.integers(1, 14), st.sampled_from([1, 31, 32, 70]), st.sampled_from([0.01, 1, 30]), st.integers(0, 99))
def test_the_tables_agree_with_matrix_products(n_units, n_actions, scale, seed):
    rng = np.random.default_rng(seed)
    log_weights = np.where(rng.random((3, 9)) < 0.3, -np.inf, scale * rng.normal(size=(3, 9)))
    log_weights[:, 4] = 0
    units, tilts = rng.integers(2, size=(3, 9, n_units)), scale * rng.normal(size=(n_units, n_actions))
    upstream = torch.tensor(rng.normal(size=(3, n_actions)) * [[1], [0], [1]])

    def results(dtype):
        inputs = [torch.tensor(array, dtype=dtype, requires_grad=True) for array in (log_weights, tilts)]
        log_sums, entropies = reweigh(inputs[0], torch.tensor(units, dtype=dtype), inputs[1])
        return log_sums, entropies, *torch.autograd.grad((log_sums * upstream).sum(), inputs)

    torch.testing.assert_close(results(torch.float32), results(torch.float64), atol=3e-4, rtol=1e-4, check_dtype=False)
