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


def test_looking_terms_up_gives_the_same_as_multiplying(monkeypatch):
    dense = log_probs(make_policy(hosts(3)), OBSERVATIONS)
    monkeypatch.setattr(actions, "_DENSE_UP_TO", 0)
    torch.testing.assert_close(log_probs(make_policy(hosts(3)), OBSERVATIONS), dense)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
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
    assert list(expected) == [8, 7, 6, 5]
    orders = forecast.orders({"new": None}, [{9}, {9, 8}], capacity=8)
    assert [list(order) for order in orders] == [["new", 8, 7, 6], ["new", 7, 6]]
    assert forecast.orders({"new": None}, [set()], capacity=1) == [{"new": None}]
