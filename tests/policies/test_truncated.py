import numpy as np
import pytest
import torch
from qblue.policies import DBMPolicyHead, DBMValueHead, HeadSettings
from qblue.qsampling import make_sampler

from .layered import RecordingSampler, energies, enumerated, gradient, randomise, relative_error


def published_free_energy(head, state, reads, action=None):
    energy = energies(head, state, torch.tensor(np.unique(reads, axis=0)), action)
    probabilities = torch.exp(-energy) / torch.exp(-energy).sum()
    return (probabilities * energy).sum() + (probabilities * probabilities.log()).sum()


@pytest.mark.parametrize("hidden", [(5,), (3, 4), (64, 64), (6, 5, 11), (3, 4, 5, 2)])
def test_values_and_gradients_are_the_published_formula(hidden):
    torch.manual_seed(0)
    sampler = RecordingSampler()
    head = DBMValueHead(6, HeadSettings.from_preset("paper", hidden=hidden), sampler)
    randomise(head, couplings=0.2)
    visible = torch.rand(3, 6).round()

    values = head(visible)

    assert sampler.reads[0].shape == (3, 100, sum(hidden))
    expected = -torch.stack(
        [published_free_energy(head, *each) for each in zip(visible, sampler.reads[0], strict=True)]
    )
    torch.testing.assert_close(values, expected.float(), atol=1e-4, rtol=1e-5)
    assert relative_error(gradient(values.sum(), head), gradient(expected.sum(), head)) < 1e-4


@pytest.mark.parametrize(
    ("hidden", "batch", "action_scale"),
    [((5,), 2, 0.5), ((3, 4), 2, 0.5), ((64, 64), 11, 0.2), ((6, 5, 11), 11, 0.5), ((4, 30), 2, 6.0)],
)
def test_logits_and_gradients_are_the_published_formula(hidden, batch, action_scale):
    torch.manual_seed(0)
    sampler, n_actions = RecordingSampler(), 35
    head = DBMPolicyHead(6, n_actions, HeadSettings.from_preset("paper", hidden=hidden), sampler)
    randomise(head, couplings=0.2, actions=action_scale)
    visible, weights = torch.rand(batch, 6).round(), torch.randn(batch, n_actions)

    logits = head(visible)

    (reads,) = sampler.reads
    expected = -torch.stack(
        [published_free_energy(head, visible[row], reads[row], a) for row in range(batch) for a in range(n_actions)]
    ).reshape(batch, n_actions)
    torch.testing.assert_close(logits, expected.float(), atol=2e-4, rtol=1e-5)
    assert relative_error(gradient((logits * weights).sum(), head), gradient((expected * weights).sum(), head)) < 1e-3


def test_the_sampled_hamiltonian_is_the_mean_over_actions():
    torch.manual_seed(0)
    sampler = RecordingSampler()
    head = DBMPolicyHead(6, 7, HeadSettings.from_preset("paper", hidden=(3, 4, 2)), sampler)
    randomise(head, couplings=0.5, actions=1.0)
    visible = torch.rand(1, 6)

    head(visible)

    (problem,), (reads,) = sampler.problems, sampler.reads
    mean = torch.stack([energies(head, visible[0], torch.tensor(reads[0]), action) for action in range(7)]).mean(0)
    assert np.ptp(problem.energies(reads)[0] - mean.detach().numpy()) < 1e-4


def test_it_is_exact_once_the_reads_cover_every_state():
    torch.manual_seed(0)
    settings = HeadSettings.from_preset("paper", hidden=(2, 2), n_reads=3000)
    head = DBMPolicyHead(3, 4, settings, make_sampler("exact"))
    randomise(head, couplings=0.5, actions=1.0)
    visible = torch.rand(2, 3)
    torch.testing.assert_close(head(visible).log_softmax(1), enumerated(head, visible).float(), atol=1e-4, rtol=0)


def test_every_evaluation_draws_fresh_reads():
    sampler = RecordingSampler()
    head = DBMValueHead(3, HeadSettings.from_preset("paper"), sampler).eval()
    head(torch.ones(2, 3)), head(torch.ones(2, 3))
    assert len({reads.tobytes() for batch in sampler.reads for reads in batch}) == 4
