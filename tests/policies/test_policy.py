import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from qblue.policies import DBMPolicy, MaskableDBMPolicy
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_masked
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from .layered import RecordingSampler

SPACES = {
    "discrete": (spaces.Discrete(3, start=2), lambda cue: cue + 2),
    "multi-discrete": (spaces.MultiDiscrete([3, 2]), lambda cue: np.array([cue, 1])),
    "multi-binary": (spaces.MultiBinary(3), lambda cue: np.eye(3, dtype=np.int8)[cue]),
    "loads": (spaces.Box(0, 1e9, (1,)), lambda cue: np.float32([[0, 1e5, 1e9][cue]])),
    "dict": (
        spaces.Dict(a=spaces.Discrete(3), b=spaces.Box(-1, 1, (1,))),
        lambda cue: {"a": cue, "b": np.float32([0])},
    ),
}
SMALL = {"hidden": (16, 16)}


class CueGame(gymnasium.Env):
    """Ten steps; each pays 1 for the action that the observation names. Action 3 is never allowed."""

    action_space = spaces.Discrete(4)

    def __init__(self, kind="discrete"):
        self.observation_space, self.show = SPACES[kind]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.next_cue(), {}

    def next_cue(self):
        self.cue = int(self.np_random.integers(3))
        return self.show(self.cue)

    def step(self, action):
        reward, self.steps = float(action == self.cue), self.steps + 1
        return self.next_cue(), reward, False, self.steps == 10, {}

    def action_masks(self):
        return np.array([True, True, True, False])


def build(algorithm=PPO, kind="discrete", n_steps=32, **policy_kwargs):
    policy = MaskableDBMPolicy if algorithm is MaskablePPO else DBMPolicy
    extra = {"learning_rate": 0.01} if algorithm is A2C else {"learning_rate": 0.003, "n_epochs": 4}
    venv = make_vec_env(lambda: CueGame(kind), n_envs=2)
    return algorithm(policy, venv, n_steps=n_steps, gamma=0, seed=0, policy_kwargs=SMALL | policy_kwargs, **extra)


@pytest.mark.parametrize(
    ("algorithm", "kind", "heads"),
    [
        *((PPO, kind, {}) for kind in SPACES),
        (PPO, "discrete", {"policy_head": "mlp"}),
        (PPO, "discrete", {"value_head": "mlp", "hidden": (16,)}),
        (PPO, "discrete", {"hidden": (16, 16, 16)}),
        (A2C, "discrete", {"n_steps": 8}),
        (MaskablePPO, "dict", {}),
    ],
)
def test_it_learns_a_cue_and_survives_saving(algorithm, kind, heads, tmp_path):
    model = build(algorithm, kind, **heads).learn(1300)
    evaluate = evaluate_masked if algorithm is MaskablePPO else evaluate_policy
    assert evaluate(model, model.get_env(), n_eval_episodes=2)[0] == 10

    model.save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    observation, _ = model.policy.obs_to_tensor(model.get_env().reset())
    for loaded in (algorithm.load(tmp_path / "model").policy, type(model.policy).load(tmp_path / "policy")):
        loaded.set_training_mode(False)
        with torch.no_grad():
            torch.testing.assert_close(loaded(observation, True), model.policy(observation, True))


def test_the_paper_preset_trains_every_weight():
    model = build(preset="paper")
    before = {name: weights.clone() for name, weights in model.policy.named_parameters() if weights.numel()}
    model.learn(64)
    unchanged = [name for name, weights in before.items() if torch.equal(weights, model.policy.get_parameter(name))]
    assert unchanged == ["policy_head.body.state_biases", "policy_head.body.constant"]  # they shift all logits alike


@pytest.mark.parametrize("limit", [0.75, 0])
def test_training_keeps_couplings_within_their_limit(limit):
    policy = build(coupling_limit=limit).learn(900).policy
    norms = [
        torch.linalg.matrix_norm(head.body.machine().couplings / 4, 2)
        for head in (policy.policy_head, policy.value_head)
    ]
    assert (max(norms) <= 0.75) == bool(limit)


def test_each_distinct_state_is_sampled_once_per_head_per_rollout():
    model, sampler = build(), RecordingSampler()
    model.policy.use_sampler(sampler)
    model.learn(3 * 64)
    assert sampler.n_states == 3 * 2 * 3  # rollouts x heads x cues


def test_the_ratio_is_one_before_the_first_update_even_with_an_unseeded_sampler():
    class Unseeded(RecordingSampler):
        def _sample(self, problem, n_reads, seeds):
            return super()._sample(problem, n_reads, seeds + np.uint64(len(self.problems)))

    model = build().learn(512)
    model.policy.use_sampler(Unseeded())
    model.train = lambda: None
    model.learn(64)
    model.policy.set_training_mode(True)
    for batch in model.rollout_buffer.get(16):
        values, log_probs, _ = model.policy.evaluate_actions(batch.observations, batch.actions)
        torch.testing.assert_close(log_probs, batch.old_log_prob, atol=1e-5, rtol=0)
        torch.testing.assert_close(values.flatten(), batch.old_values, atol=1e-5, rtol=0)


def test_draws_follow_the_distribution_and_respect_masks():
    policy = build(MaskablePPO).learn(128).policy
    observations, masks = torch.full((20_000,), 3), np.tile([False, True, True, True], (20_000, 1))
    with torch.no_grad():
        actions, _, log_probs = policy(observations, action_masks=masks)
        distribution = policy.get_distribution(observations, masks)
        _, evaluated, _ = policy.evaluate_actions(observations, actions, torch.tensor(masks))
    assert (actions != 0).all()
    torch.testing.assert_close(actions.bincount() / 20_000, distribution.distribution.probs[0], atol=0.012, rtol=0)
    torch.testing.assert_close((log_probs, evaluated), (distribution.log_prob(actions),) * 2)
    with pytest.raises(ValueError, match="no action at all"):
        policy(observations[:1], action_masks=np.zeros((1, 4), bool))


@pytest.mark.parametrize("head", ["dbm", "mlp"])
def test_the_balanced_prior_gives_each_kind_an_equal_start(head):
    policy = build(policy_head=head, action_fields=[[0, -1], [1, 0], [1, 1], [1, 2]]).policy
    probabilities = policy.get_distribution(torch.tensor([2])).distribution.probs[0]
    torch.testing.assert_close(probabilities, torch.tensor([3, 1, 1, 1]) / 6, atol=0.01, rtol=0)


def test_continuous_actions_and_unknown_arguments_are_refused():
    with pytest.raises(ValueError, match="Discrete actions"):
        PPO(DBMPolicy, "Pendulum-v1")
    with pytest.raises(ValueError, match="hiden"):
        build(hiden=(4,))


def test_the_entropy_term_is_the_divergence_from_the_prior_over_allowed_actions():
    policy = build(MaskablePPO, action_fields=[[0], [1], [1], [1]]).learn(128).policy
    observation, mask = torch.tensor([3]), torch.tensor([[True, True, True, False]])
    prior = torch.tensor([3, 1, 1]) / 5
    probabilities = policy.get_distribution(observation, mask).distribution.probs[0, :3]
    barrier = policy.evaluate_actions(observation, torch.tensor([0]), mask)[2]
    torch.testing.assert_close(barrier[0], -(prior * (prior / probabilities).log()).sum())
