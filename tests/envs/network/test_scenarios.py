import numpy as np
import pytest
from qblue.envs import layout_of, make, make_vec

from .defenders import repeating, returns, scripted_defender
from .small import Game


def test_six_node_is_won_by_one_patch():
    assert sum(Game(make("six-node")).wait(256)) == pytest.approx(-0.002 * 207)
    game = Game(make("six-node"))
    assert sum(game.wait(50) + game.play("patch TCP on PC1") + game.wait(205)) == pytest.approx(-0.002 - 4 * 0.0005)


def test_paper_adds_an_attack_on_the_other_pc():
    game, six_node = Game(make("paper")), make("six-node")
    assert (game.env.observation_space, game.env.action_space) == (six_node.observation_space, six_node.action_space)
    assert sum(game.wait(256)) == pytest.approx(-0.002 * (207 + 127))
    assert game.sees("PC2 TCP = COMPROMISED")
    game = Game(make("paper"))
    rewards = game.wait(50) + game.play("patch TCP on PC1") + game.wait(79) + game.play("patch TCP on PC2")
    assert sum(rewards + game.wait(125)) == pytest.approx(-0.008)


@pytest.mark.parametrize("name", ["ddos", "enterprise"])
def test_reading_the_observation_beats_every_blind_defence(name):
    envs = make_vec(name, 16)
    names = layout_of(envs).action_names
    assert "do nothing" in names
    assert any(action.startswith("add DENY ANY -> ANY") for action in names)
    scripted = returns(envs, scripted_defender(envs), seed=1000)
    for action, action_name in enumerate(names):
        blind = returns(envs, repeating(action), seed=1000)
        assert np.all(scripted > blind), action_name
        assert scripted.mean() > blind.mean() / 3, action_name
    assert scripted.mean() > returns(envs, scripted_defender(envs, use_firewall=False), seed=1000).mean() / 3


@pytest.mark.parametrize(("name", "n_nodes", "n_sources"), [("ddos", 6, 3), ("enterprise", 25, 15)])
def test_reds_source_and_timing_vary_and_show(name, n_nodes, n_sources):
    envs = make_vec(name, 64)
    assert len(envs.simulator.scenario.nodes) == n_nodes
    names = layout_of(envs).observation_names
    signs = [n for n, entry in enumerate(names) if entry.endswith("COMPROMISED") and not entry.startswith("FILES")]
    envs.seed(0)
    envs.reset()
    seen = np.array([envs.step(np.zeros(64, int))[0][:, signs] for _ in range(127)])
    assert seen.any(axis=(0, 1)).sum() == n_sources
    assert len(set(seen.any(axis=2).argmax(axis=0))) > 15
