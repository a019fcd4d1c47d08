import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qblue.policies import DBMPolicyHead, DBMValueHead, HeadSettings
from qblue.policies.tilt import Tilts, tilted_log_partition
from qblue.qsampling import make_sampler

from .layered import RecordingSampler, enumerated, gradient, randomise, relative_error

DEPTHS = [(6,), (5, 5), (4, 3, 4), (3, 3, 3, 3)]
COUPLING = 0.2  # between spins; in models this small it gives each unit the field that the default 64 x 64 has


def make_head(kind, hidden, sampler="gibbs", **changes):
    torch.manual_seed(1)
    settings = HeadSettings(
        **{
            "hidden": hidden,
            "n_reads": 2000,
            "action_step": 1,
            "action_bias_step": 1,
            "state_step": 1,
            "value_scale": 1,
        }
        | changes
    )
    sampler = make_sampler(sampler) if isinstance(sampler, str) else sampler
    head = DBMValueHead(5, settings, sampler) if kind == "value" else DBMPolicyHead(5, 6, settings, sampler)
    randomise(head, COUPLING, others=0.25)
    return head, torch.rand(4, 5).round()


@pytest.mark.parametrize("centred", [True, False])
@pytest.mark.parametrize("hidden", DEPTHS)
def test_values_and_gradients_agree_with_enumeration(hidden, centred):
    head, visible = make_head("value", hidden, centred=centred)
    values, exact = head(visible), enumerated(head, visible)
    torch.testing.assert_close(values, exact.float(), atol=0, rtol=0.01)
    assert relative_error(gradient(values.sum(), head), gradient(exact.sum(), head)) < 0.06


@pytest.mark.parametrize("level", [True, False])
@pytest.mark.parametrize("peak", [0, 3])
@pytest.mark.parametrize("hidden", DEPTHS)
def test_probabilities_and_gradients_agree_with_enumeration(hidden, peak, level):
    head, visible = make_head("policy", hidden, level_actions=level)
    with torch.no_grad():
        head.actions.couplings[:, 2] += peak * torch.randn(hidden[-1]).sign()
        head.actions.biases[2] += 2 * peak * level

    log_probs, exact = head(visible).log_softmax(1), enumerated(head, visible)

    if peak:
        assert exact[:, 2].exp().min() > 0.97
    torch.testing.assert_close(log_probs, exact.float(), atol=(0.3 if level else 0.25) if peak else 0.05, rtol=0)
    torch.testing.assert_close(log_probs.exp(), exact.exp().float(), atol=0.01, rtol=0)
    advantages = torch.randn(exact.shape)
    estimate, truth = (gradient((each * advantages).sum(), head) for each in (log_probs, exact))
    assert relative_error(estimate, truth) < 0.15


def test_strong_couplings_give_an_action_no_lead_among_undecided_units():
    shares = {}
    for level in (True, False):
        head = DBMPolicyHead(1, 6, HeadSettings(hidden=(8,), level_actions=level))
        with torch.no_grad():
            head.actions.couplings[:, 2] = 0.5
        shares[level] = head(torch.zeros(1, 1)).softmax(1)[0, 2].item()
    assert shares[True] == pytest.approx(1 / 6, abs=1e-5)
    assert shares[False] > 0.9


@given(st.lists(st.integers(1, 9), min_size=1, max_size=5), st.booleans(), st.sampled_from([0.01, 0.3, 100]))
def test_the_coupling_limit_holds_and_spares_weak_couplings(hidden, centred, scale):
    head, _ = make_head("value", hidden, centred=centred)
    randomise(head, scale)
    before = head.machine().couplings.detach() / 4
    head.machine.limit_couplings(0.8)
    after = head.machine().couplings.detach() / 4
    assert torch.linalg.svdvals(after).le(0.801).all()
    if scale == 0.01:
        assert torch.equal(before, after)
    elif len(hidden) == 2 and torch.linalg.svdvals(before)[0] > 0.8:
        torch.testing.assert_close(
            torch.linalg.svdvals(after), torch.linalg.svdvals(before).clamp(max=0.76), atol=0.01, rtol=0
        )


def test_it_beats_the_published_estimator_where_reads_cannot_cover_the_states():
    errors = {}
    for estimator in ("marginals", "truncated"):
        head, visible = make_head("policy", (6, 7), estimator=estimator, n_reads=100)
        errors[estimator] = (head(visible).log_softmax(1) - enumerated(head, visible)).abs().mean()
    assert errors["marginals"] < errors["truncated"] / 3


def test_outputs_rest_on_the_reads():
    class Stuck(RecordingSampler):
        def _sample(self, problem, n_reads, seeds):
            return 0 * super()._sample(problem, n_reads, seeds)

    head, visible = make_head("policy", (5, 5), Stuck())
    assert (head(visible).log_softmax(1) - enumerated(head, visible)).abs().max() > 0.1


@pytest.mark.parametrize("kind", ["value", "policy"])
def test_stored_reads_follow_the_weights_through_an_update(kind):
    sampler = RecordingSampler()
    head, visible = make_head(kind, (5, 5), sampler)
    finish = (lambda output: output) if kind == "value" else (lambda output: output.log_softmax(1))
    with torch.no_grad():
        before = finish(head.eval()(visible))
        for weights in head.train().machine.parameters():
            weights += 0.1 * torch.randn(weights.shape)

    after, exact = finish(head(visible)), enumerated(head, visible)

    assert len(sampler.problems) == 1
    assert (after - exact).abs().mean() < (before - exact).abs().mean() / 4


def test_changed_weights_are_sampled_again_in_evaluation():
    head, visible = make_head("policy", (5, 5))
    other, _ = make_head("policy", (5, 5))
    randomise(other, COUPLING)
    with torch.no_grad():
        head.eval()(visible)
        head.load_state_dict(other.state_dict())
        torch.testing.assert_close(head(visible), other.eval()(visible))


@given(st.integers(1, 70), st.integers(1, 300), st.sampled_from([0.01, 1.0, 15.0]), st.integers(0, 99))
def test_the_compiled_tilt_is_a_sum_of_softplus_terms(n_units, n_actions, scale, seed):
    torch.manual_seed(seed)
    log_odds, tilts = (
        (4 * torch.randn(3, n_units)).requires_grad_(),
        (scale * torch.randn(n_units, n_actions)).requires_grad_(),
    )
    weights, softplus = torch.randn(3, n_actions), torch.nn.functional.softplus
    expected = (softplus(log_odds.double()[..., None] + tilts) - softplus(log_odds.double())[..., None]).sum(1)
    wanted = torch.autograd.grad((expected * weights).sum(), (log_odds, tilts))

    for dtype in (torch.float32, torch.float64):  # the second takes the GPU's path
        result = tilted_log_partition(log_odds.to(dtype), Tilts.of(tilts.to(dtype)))
        torch.testing.assert_close(result.double(), expected, atol=1e-4, rtol=1e-5)
        torch.testing.assert_close(
            torch.autograd.grad((result * weights).sum(), (log_odds, tilts)), wanted, atol=1e-3, rtol=1e-3
        )
