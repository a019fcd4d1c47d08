"""The arithmetic, against enumeration and torch's autograd."""

import itertools

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qblue.agents.detector import adam, kernels
from qblue.agents.detector.binning import fit_encodings, label_cuts
from qblue.agents.detector.context import TrainingContext
from qblue.agents.detector.default_preset import fit_default
from qblue.agents.detector.generative import train_generative
from qblue.agents.detector.machine import Machine
from qblue.agents.detector.on_torch import descend_on_device
from qblue.agents.detector.reconstruction import ReconstructionVerdict
from qblue.agents.detector.rows import collect_rows
from qblue.agents.detector.settings import DetectorSettings
from qblue.common.errors import InputError
from qblue.qsampling import make_sampler
from scipy.special import logsumexp
from sklearn.tree import DecisionTreeClassifier

from .flows import alert_rate, as_batch, make_flows


def states(n):
    return np.array(list(itertools.product([0.0, 1.0], repeat=n)))


def make_context(device=None, **options):
    settings = DetectorSettings(**options)
    sampler = make_sampler(settings.sampler) if settings.phase == "sampler" else None
    return TrainingContext(settings, sampler, None, device, lambda done, total: None)


@pytest.mark.parametrize("labelled", [True, False])
def test_log_odds_are_free_energies_by_enumeration(labelled):
    rng = np.random.default_rng(0)
    table, visible, hidden, label = (rng.normal(0, 2, shape) for shape in ((20, 7), 20, 7, 7))
    codes = rng.integers(20, size=(50, 6), dtype=np.int32)
    fields = table[codes].sum(1) + hidden
    if_1 = logsumexp((fields + label) @ states(7).T, axis=1) if labelled else 0
    expected = visible[codes].sum(1) + if_1 - logsumexp(fields @ states(7).T, axis=1)
    assert Machine.of(table, visible, hidden, label if labelled else None).log_odds(codes) == pytest.approx(
        expected, abs=2e-3
    )


def test_a_wide_saturated_machine_does_not_overflow():
    machine = Machine.of(np.full((1, 1024), 30.0), np.zeros(1), np.zeros(1024), None)
    assert machine.log_odds(np.zeros((1, 1), np.int32)) == pytest.approx([-30 * 1024], rel=1e-4)


@pytest.mark.parametrize("descend", [kernels.descend, lambda *arguments: descend_on_device(*arguments, "cpu")])
def test_descent_follows_autograd(descend):
    rng = np.random.default_rng(0)
    flows = make_flows(64).drop("label")
    encoding = fit_encodings(flows, np.arange(64) >= 32)[1]
    codes, n = encoding.encode(flows), encoding.n_codes
    units = np.zeros((64, n), np.float32)
    for row, feature in np.ndindex(codes.shape):
        is_number = encoding.features[feature].categories is None
        units[row, (encoding.starts[feature] if is_number else codes[row, feature]) : codes[row, feature] + 1] = 1
    state = np.zeros((3, n + 3, 5), np.float32)
    state[0] = rng.normal(0, 0.3, state[0].shape)

    weights = torch.tensor(state[0], requires_grad=True)
    fields = torch.tensor(units - units.mean(0)) @ weights[:n] + weights[n]
    softplus = torch.nn.functional.softplus
    logits = (softplus(fields + weights[n + 1]) - softplus(fields)).sum(1) + weights[n + 2, 0]
    (softplus(logits[:32]).sum() + softplus(-logits[32:]).sum()).backward()

    descend(codes, encoding.continues, units.mean(0), state, np.float32([0.01]), 5.0)
    assert state[1] / (1 - adam.MOMENTUM) == pytest.approx(weights.grad.numpy(), abs=1e-3)
    expected = weights.detach().numpy() * np.where(np.arange(n + 3) < n, 0.95, 1)[:, None]
    assert state[0] == pytest.approx(expected - 0.01 * state[1] / (np.sqrt(state[2]) + 1e-3), abs=1e-5)


def test_adam_follows_torchs():
    gradients = 100 * np.random.default_rng(0).normal(size=(5, 2, 3)).astype(np.float32)
    state, theirs = np.zeros((3, 2, 3), np.float32), torch.zeros(2, 3)
    optimiser = torch.optim.Adam([theirs], 0.1, (adam.MOMENTUM, adam.MEMORY))
    for gradient, rate in zip(gradients, adam.learning_rates(0.1, 10), strict=False):
        theirs.grad = torch.tensor(gradient)
        optimiser.step()
        kernels.adam(state, gradient, rate)
    assert state[0] == pytest.approx(theirs.numpy(), abs=1e-3)


def test_label_cuts_are_those_of_a_decision_tree():
    rng = np.random.default_rng(0)
    values = rng.integers(60, size=20_000)
    attack = rng.random(len(values)) < rng.random(60)[values]
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=17).fit(values[:, None], attack).tree_
    totals = (np.append(0, np.bincount(each).cumsum()) for each in (values, values[attack]))
    assert label_cuts(*totals).tolist() == sorted(tree.threshold[tree.feature == 0] + 0.5)


@pytest.mark.parametrize(
    "options",
    [{}, {"k": 5}, {"negative_phase": "pcd"}, {"negative_phase": "sampler"}, {"sampler": "exact"}, {"device": "cpu"}],
    ids=str,
)
def test_generative_training_learns_a_distribution(options):
    patterns = np.float32([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]])
    bits = np.abs(patterns.repeat(2000, 0) - (np.random.default_rng(0).random((4000, 6)) < 0.1))
    couplings, visible, hidden = train_generative(
        bits, make_context(**options), n_hidden=4, n_steps=300, learning_rate=0.03, advance=int
    )

    def log_weights(rows):
        return rows @ visible + np.logaddexp(0, rows @ couplings + hidden).sum(1)

    probabilities = np.exp(log_weights(patterns) - logsumexp(log_weights(states(6))))
    assert probabilities == pytest.approx(0.9**6 / 2, abs=0.1)  # independent units would give 1/64


def test_the_gpu_path_trains_a_good_detector_on_cpu_tensors():
    detector = fit_default(collect_rows([as_batch(make_flows(10_000))], 10_000, 0), make_context("cpu", steps=100))
    assert alert_rate(detector, "flood") > 0.99
    assert alert_rate(detector, "benign") < 0.05


@pytest.mark.parametrize("sampler", [None, "exact"])
def test_votes_follow_the_label_bits_conditional_distribution(sampler):
    rng = np.random.default_rng(1)
    couplings, biases, hidden = rng.normal(0, 1, (3, 4)), rng.normal(0, 1, 3), rng.normal(0, 1, 4)
    table = np.tile(rng.normal(0, 1, 4), (3000, 1))  # equal flows under 3,000 codes, so that each is drawn afresh
    exact = Machine.of(table, np.zeros(3000), hidden + couplings.sum(0), -couplings.sum(0))
    verdict = ReconstructionVerdict(exact, np.column_stack([couplings, biases]).astype(np.float32))
    log_weights = states(3) @ biases + np.logaddexp(0, states(3) @ couplings + table[0] + hidden).sum(1)
    benign_share = np.exp(log_weights - logsumexp(log_weights)) @ states(3).mean(1)
    codes = np.arange(3000, dtype=np.int32)[:, None]
    votes = verdict.votes(codes, k=30, sampler=sampler and make_sampler(sampler), n_reads=1, seed=0)
    assert votes.mean() == pytest.approx(0.5 - benign_share, abs=0.02)


numbers = st.lists(st.floats(), min_size=1, max_size=40)


@given(numbers, numbers, st.booleans())
def test_any_numbers_get_ordered_codes_in_range(training, later, benign_only):
    attack = (np.arange(len(training)) >= 20) & (not benign_only)
    coarse, encoding = fit_encodings(pl.DataFrame({"x": np.sort(training)}), attack)
    later = np.sort(later)
    codes, missing = encoding.encode(pl.DataFrame({"x": later}))[:, 0], np.isnan(later)
    assert np.array_equal(encoding.codes_in(coarse)[codes], coarse.encode(pl.DataFrame({"x": later}))[:, 0])
    assert codes.max() < encoding.n_codes
    assert (np.diff(codes[~missing]) >= 0).all()
    assert (codes[missing] == 0).all()
    assert encoding.restore(*encoding.stored()).n_codes == encoding.n_codes


def test_unseen_categories_share_a_code_but_numbered_ones_are_refused():
    encoding, _ = fit_encodings(pl.DataFrame({"service": ["dns", "http", "http"]}), np.zeros(3, bool))
    assert encoding.encode(pl.DataFrame({"service": ["http", "dns", "new", ""]})).ravel().tolist() == [0, 1, 2, 2]
    with pytest.raises(InputError, match="'service' holds numbers"):
        encoding.encode(pl.DataFrame({"service": ["0", "1"]}))
