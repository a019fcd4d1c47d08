import numpy as np
import pytest
from qblue.agents import RunSettings
from qblue.agents.blue.episode_log import EpisodeLog
from qblue.agents.blue.ppo import PPOLearner
from qblue.envs import EnvSpec, layout_of
from stable_baselines3.common.logger import Logger


def advanced(settings, rollouts, folder):
    learner = PPOLearner(settings.resolved(), EpisodeLog(EnvSpec(settings).open_vec(settings.n_envs)), folder)
    for _ in range(rollouts):
        learner.advance(Logger(None, []))
    return learner.model


def test_salience_finds_the_nodes_among_a_firewall_that_does_nothing(tmp_path):
    model = advanced(RunSettings(env="six-node", agent="mlp", hidden=(4,), n_envs=2, n_epochs=1), 3, tmp_path)
    names = np.array(layout_of(model.get_env()).observation_names)[model.policy.features_extractor.source]
    salience, is_rule = model.policy.salience.numpy(), np.char.find(names, "rule") >= 0
    assert is_rule.sum() > 1000
    assert not is_rule[salience.argsort()[-10:]].any()
    assert salience[is_rule].mean() < salience.max() / 20


def test_settling_follows_its_schedule(small, tmp_path):
    settings = small(settle_after=1, learning_rate=0.01, ent_coef=0.4, action_cost=100, n_steps=8)
    model = advanced(settings, 4, tmp_path)  # the last rollout follows three updates: age 4
    assert (model.policy.optimizer.param_groups[0]["lr"], model.ent_coef) == pytest.approx((0.005, 0.1))
    acted = model.rollout_buffer.actions.ravel() != 0
    assert acted.any()
    np.testing.assert_allclose(model.rollout_buffer.rewards.ravel(), -75 * acted, atol=5)
