from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qblue.envs import InputError, Sign
from qblue.policies import actions
from qblue.policies.forecast import Forecast
from qblue.policies.states import States
from qblue.qsampling import make_sampler

from .layered import (
    RecordingSampler,
    exact_values,
    gradient,
    hosts,
    log_probs,
    make_policy,
    network_energies,
    relative_error,
)

OBSERVATIONS = torch.tensor([[1.0, 0, 0, 1, 0, 0], [1, 1, 1, 1, 0, 1], [0, 0, 0, 0, 0, 0]])
SAMPLERS = {
    "gibbs": {},
    "exact": {},
    "mean-field": {},
    "annealing": {"sweeps": 20},
    "emulator": {"solver": "pegasus-2"},
}


def enumerated(policy, layout):
    """Each action's mean energy under the Boltzmann distribution of the mean of all actions' Hamiltonians."""
    energies = torch.stack([network_energies(policy, layout, observation) for observation in OBSERVATIONS])
    return -((-energies.mean(2, keepdim=True)).softmax(1) * energies).sum(1), energies


@pytest.mark.parametrize(
    ("sampler", "hidden"), [*((name, (2, 2)) for name in SAMPLERS), ("gibbs", (4,)), ("gibbs", (1, 1, 2))]
)
def test_the_heads_agree_with_enumeration_of_the_whole_network(sampler, hidden):
    layout = hosts(3)
    policy = make_policy(
        layout, hidden=hidden, sampler=sampler, sampler_options=SAMPLERS[sampler], couplings=0.15, others=0.5
    )
    weights = torch.randn(3, 7)
    estimate, exact = log_probs(policy, OBSERVATIONS), enumerated(policy, layout)[0].log_softmax(1)
    assert (exact - policy.policy_head(policy.states(OBSERVATIONS))[1].log_softmax(1)).abs().max() > 0.15
    torch.testing.assert_close(estimate, exact.float(), atol=0.05, rtol=0)
    assert relative_error(*(gradient((each * weights).sum(), policy) for each in (estimate, exact))) < 0.05

    values, exact = policy.predict_values(OBSERVATIONS)[:, 0], exact_values(policy, OBSERVATIONS)
    torch.testing.assert_close(values, exact.float(), atol=0.01, rtol=0)
    assert relative_error(*(gradient(each.sum(), policy) for each in (values, exact))) < 0.06


def test_mean_energies_are_the_actions_own_free_energies_to_first_order():
    errors = []
    for scale in (0.04, 0.01):
        policy = make_policy(hosts(3), hidden=(2, 2), action_scale=scale)
        mean_energies, energies = enumerated(policy, hosts(3))
        errors.append((mean_energies.log_softmax(1) - (-energies).logsumexp(1).log_softmax(1)).abs().max())
    assert errors[1] < errors[0] / 12


@given(st.integers(1, 400), st.integers(0, 99))
def test_the_prior_gives_each_operation_and_each_case_of_it_an_equal_share(n, seed):
    layout, observation = hosts(n), np.random.default_rng(seed).random(2 * n) < 0.2
    policy = make_policy(layout, hidden=(2,), action_scale=0, policy_head="mlp")
    shares = log_probs(policy, torch.tensor(observation)[None])[0].exp().detach().numpy()
    looks = observation.reshape(n, 2) @ [1, 2]
    odds = 2 * actions.IDLE_ODDS
    assert shares[0] == pytest.approx(odds / (odds + 2), rel=1e-3)
    for cases, own in ((looks, shares[1 : n + 1]), (4 * looks + np.roll(looks, -1), shares[n + 1 :])):
        totals = [own[cases == case].sum() for case in np.unique(cases)]
        np.testing.assert_allclose(totals, 1 / (odds + 2) / len(totals), rtol=1e-3)


@pytest.mark.parametrize("team_size", [2, 5])
def test_a_team_starts_by_acting_as_often_as_one_defender(team_size):
    policies = (make_policy(hosts(3), action_scale=0, team_size=size) for size in (1, team_size))
    alone, each = (1 - log_probs(policy, OBSERVATIONS)[:, 0].exp() for policy in policies)
    torch.testing.assert_close(each * team_size, alone)


def test_repeated_observations_are_evaluated_as_they_would_be_alone():
    policy = make_policy(hosts(3), policy_head="mlp", value_head="mlp")
    observations, chosen = OBSERVATIONS[[2, 0, 2, 1, 0, 2]], torch.tensor([0, 1, 2, 3, 4, 5])
    masks = torch.ones(6, 7)
    masks[2, 6] = 0
    together = policy.evaluate_actions(observations, chosen, masks)
    alone = [policy.evaluate_actions(observations[[row]], chosen[[row]], masks[[row]]) for row in range(6)]
    torch.testing.assert_close(list(together), [torch.cat(parts) for parts in zip(*alone, strict=True)])


def test_changes_add_up_until_they_are_a_crowd():
    policy = make_policy(hosts(200), policy_head="mlp", value_head="mlp")
    with torch.no_grad():
        policy.policy_head.actions.signatures.fill_(1)  # so it does not matter which hosts have changed
    n_sick = torch.tensor([0, 1, 20, actions.CROWD, actions.CROWD + 1, 150])
    observations = (torch.arange(400) % 2 == 0) & (torch.arange(400) < 2 * n_sick[:, None])
    logits, log_prior = policy.policy_head(policy.states(observations.float()))
    patching_the_last = (logits - log_prior)[:, 200]
    effects = (patching_the_last - patching_the_last[0]) / (patching_the_last[1] - patching_the_last[0])
    torch.testing.assert_close(effects, n_sick.clamp(max=actions.CROWD).float(), rtol=1e-3, atol=0)


def test_a_thousand_hosts_need_no_more_samples_than_ten():
    counts = []
    for n in (10, 1000):
        sampler = RecordingSampler()
        policy, observation = make_policy(hosts(n), sampler=sampler, n_reads=4), torch.zeros(1, 2 * n)
        observation[0, [0, 5]] = 1
        log_probs(policy, observation)
        counts.append(sampler.n_states)
    assert counts == [3, 3]


def test_states_met_in_one_rollout_are_sampled_together_in_the_next():
    sampler = RecordingSampler()
    policy = make_policy(hosts(3), sampler=sampler, n_reads=4)
    for _ in range(2):
        sampler.problems.clear()
        with torch.no_grad():
            for observation in OBSERVATIONS.flip(0):
                policy.eval().get_distribution(observation[None])
            policy.train().get_distribution(OBSERVATIONS)
    assert [problem.batch_size for problem in sampler.problems] == [4]


@pytest.mark.parametrize("batch", [1, 3])
def test_looking_terms_up_gives_the_same_as_multiplying(monkeypatch, batch):
    dense = log_probs(make_policy(hosts(3)), OBSERVATIONS[:batch])
    monkeypatch.setattr(actions, "_DENSE_UP_TO", 0)
    torch.testing.assert_close(log_probs(make_policy(hosts(3)), OBSERVATIONS[:batch]), dense)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"at_rest": [0, 0]}, "observation's 4 entries"),
        ({"roles": {}}, "needs operations and roles"),
        ({"roles": {"target": np.full(5, 2)}}, "some of its 2 entities"),
        ({"entities": [each._replace(signs=[Sign("sick", 4)]) for each in hosts(2).entities]}, "outside"),
    ],
)
def test_a_wrong_layout_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        make_policy(replace(hosts(2), **changes))


def test_on_a_qpu_both_heads_share_a_submission_and_each_gets_its_own_reads():
    sampler = make_sampler("emulator", solver="pegasus-4")
    policy = make_policy(hosts(3), sampler=sampler, n_reads=2000, hidden=(4, 4))
    for _ in range(2):
        before = sampler.statistics()["submissions"]
        with torch.no_grad():
            outputs = [policy.eval()(observation[None])[1] for observation in OBSERVATIONS.flip(0)][::-1]
            logits = log_probs(policy, OBSERVATIONS)
            policy.train().evaluate_actions(OBSERVATIONS, torch.zeros(3))
    assert sampler.statistics()["submissions"] == before + 1
    policy.use_sampler(make_sampler("exact"))
    with torch.no_grad():
        torch.testing.assert_close(torch.cat(outputs), policy.eval().predict_values(OBSERVATIONS), atol=0.01, rtol=0)
        torch.testing.assert_close(logits, log_probs(policy, OBSERVATIONS), atol=0.05, rtol=0)


def test_spare_room_goes_to_the_states_met_most_recently():
    forecast = Forecast()
    for key in range(10):
        expected = forecast.begin_rollout()
        forecast.meet(States(torch.zeros(1, 1), [key], torch.zeros(1, 1)))
    assert list(expected) == [8, 7, 6]
    orders = forecast.orders({"new": None}, [{9}, {9, 8}], capacity=8)
    assert [list(order) for order in orders] == [["new", 8, 7, 6], ["new", 7, 6]]
    assert forecast.orders({"new": None}, [set()], capacity=1) == [{"new": None}]
