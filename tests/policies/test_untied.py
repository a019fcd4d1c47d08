import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qblue.policies import actions, marginals

from .layered import (
    RecordingSampler,
    action_energies,
    entity_energies,
    exact_log_probs,
    exact_values,
    gradient,
    log_probs,
    make_policy,
    relative_error,
)

DEPTHS = [(6,), (5, 5), (4, 3, 4), (3, 3, 3, 3)]
SEEN = torch.tensor([[1.0, 0, 0, 1, 1], [0, 1, 1, 1, 0], [1, 1, 0, 0, 0], [0, 0, 1, 0, 1]])


@pytest.mark.parametrize("hidden", DEPTHS)
def test_values_and_gradients_agree_with_enumeration(hidden):
    policy = make_policy(hidden=hidden)
    values, exact = policy.predict_values(SEEN)[:, 0], exact_values(policy, SEEN)
    torch.testing.assert_close(values, exact.float(), atol=0.01 * sum(hidden) * np.log(2), rtol=0)  # 1% of log Z
    assert relative_error(gradient(values.sum(), policy), gradient(exact.sum(), policy)) < 0.06


@pytest.mark.parametrize("peak", [0, 3])
@pytest.mark.parametrize("hidden", DEPTHS)
def test_marginals_give_each_actions_own_free_energy(hidden, peak):
    policy = make_policy(hidden=hidden, estimator="marginals")
    with torch.no_grad():
        own = torch.cat([peak * torch.randn(hidden[-1]).sign(), torch.tensor([3.0 * peak])])
        policy.policy_head.actions.weights[:, 2] += own / actions.UNTIED_STEP

    estimate, exact = log_probs(policy, SEEN), exact_log_probs(policy, SEEN)

    if peak:
        assert exact[:, 2].exp().min() > 0.97
    torch.testing.assert_close(estimate, exact.float(), atol=0.3 if peak else 0.05, rtol=0)
    torch.testing.assert_close(estimate.exp(), exact.exp().float(), atol=0.01, rtol=0)
    advantages = torch.randn(exact.shape)
    assert relative_error(*(gradient((each * advantages).sum(), policy) for each in (estimate, exact))) < 0.15


@given(st.lists(st.integers(1, 9), min_size=1, max_size=5), st.sampled_from([0.01, 0.3, 100]))
def test_the_coupling_limit_holds_and_spares_weak_couplings(hidden, scale):
    machine = make_policy(hidden=hidden, couplings=scale).value_head.body.machine
    before = machine().couplings.detach() / 4
    machine.limit_couplings(0.8)
    after = machine().couplings.detach() / 4
    assert torch.linalg.svdvals(after).le(0.801).all()
    if scale == 0.01:
        assert torch.equal(before, after)
    elif len(hidden) == 2 and torch.linalg.svdvals(before)[0] > 0.8:
        expected = torch.linalg.svdvals(before).clamp(max=0.76)
        torch.testing.assert_close(torch.linalg.svdvals(after), expected, atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("estimate", "enumerate_"),
    [(log_probs, exact_log_probs), (lambda policy, seen: policy.predict_values(seen)[:, 0], exact_values)],
)
def test_stored_reads_follow_the_weights_through_an_update(estimate, enumerate_):
    sampler = RecordingSampler()
    policy = make_policy(hidden=(5, 5), sampler=sampler, estimator="marginals")
    with torch.no_grad():
        before = estimate(policy.eval(), SEEN)
        for name, weights in policy.train().named_parameters():
            weights += 0.1 * torch.randn(weights.shape) * (".machine." in name)

    after, exact = estimate(policy, SEEN), enumerate_(policy, SEEN)

    assert len(sampler.problems) == 1
    assert (after - exact).abs().mean() < (before - exact).abs().mean() / 4


def test_changed_weights_are_sampled_again_in_evaluation():
    policy, other = make_policy(hidden=(5, 5)).eval(), make_policy(hidden=(5, 5), others=0.5).eval()
    with torch.no_grad():
        log_probs(policy, SEEN)
        policy.load_state_dict(other.state_dict())
        torch.testing.assert_close(log_probs(policy, SEEN), log_probs(other, SEEN))


def test_tilts_in_pieces_are_the_same(monkeypatch):
    log_odds, tilts = torch.randn(5, 3, requires_grad=True), torch.randn(3, 4)
    whole = marginals.tilted(log_odds, tilts)
    monkeypatch.setattr(marginals, "_TILTS_AT_ONCE", 24)
    pieces = marginals.tilted(log_odds, tilts)
    torch.testing.assert_close(*((each, torch.autograd.grad(each.sum(), log_odds)) for each in (whole, pieces)))


def test_an_entry_that_is_as_in_the_first_state_has_a_gradient():
    policy = make_policy(n_entries=4000, hidden=(16,), policy_head="mlp")
    seen = torch.zeros(1, 4000, requires_grad=True)
    assert torch.autograd.grad(log_probs(policy, seen)[0, 0], seen)[0].count_nonzero() == 4000


def papers_free_energies(energies):
    probabilities = (-energies).softmax(0)
    return (probabilities * energies).sum(0) + (probabilities * probabilities.log()).sum(0)


@pytest.mark.parametrize("hidden", [(5,), (3, 4), (64, 64), (6, 5, 11), (3, 4, 5, 2)])
def test_the_truncated_estimator_is_the_papers_formula(hidden):
    sampler = RecordingSampler()
    policy = make_policy(hidden=hidden, n_actions=35, sampler=sampler, estimator="truncated", n_reads=100)
    head, visible, weights = policy.value_head, policy.states(SEEN).visible, torch.randn(4, 35)

    estimate, worth = log_probs(policy, SEEN), head.body.worth(policy.states(SEEN))

    for_policy, for_values = ([torch.tensor(np.unique(row, axis=0)) for row in reads] for reads in sampler.reads)
    energies = [action_energies(policy, *each) for each in zip(visible, for_policy, strict=True)]
    expected = (-torch.stack([papers_free_energies(each) for each in energies])).log_softmax(1)
    torch.testing.assert_close(estimate, expected.float(), atol=2e-4, rtol=1e-5)
    assert relative_error(*(gradient((each * weights).sum(), policy) for each in (estimate, expected))) < 1e-3
    assert (
        np.ptp(
            sampler.problems[0].energies(for_policy[0].expand(4, -1, -1).numpy())[0]
            - energies[0].mean(1).detach().numpy()
        )
        < 1e-3
    )

    energies = [entity_energies(head.body.machine, *each)[0] for each in zip(visible, for_values, strict=True)]
    expected = -torch.stack([papers_free_energies(each) for each in energies]) - sum(hidden) * np.log(2)
    torch.testing.assert_close(worth, expected.float(), atol=1e-4, rtol=1e-5)
    assert relative_error(*(gradient(each.sum(), policy) for each in (worth, expected))) < 1e-4


def test_the_truncated_estimator_is_exact_once_the_reads_cover_every_state():
    policy = make_policy(hidden=(2, 2), estimator="truncated", sampler="exact", n_reads=3000, action_scale=1)
    torch.testing.assert_close(log_probs(policy, SEEN), exact_log_probs(policy, SEEN).float(), atol=1e-4, rtol=0)


def test_the_truncated_estimator_draws_fresh_reads_every_time():
    sampler = RecordingSampler()
    policy = make_policy(estimator="truncated", sampler=sampler, n_reads=10).eval()
    policy.predict_values(SEEN), policy.predict_values(SEEN)
    assert len({reads.tobytes() for batch in sampler.reads for reads in batch}) == 8
