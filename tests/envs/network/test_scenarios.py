import numpy as np
import pytest
from qblue.common.errors import InputError
from qblue.envs import layout_of, make, make_vec
from qblue.envs.network import lay_down_text, own_compat, scripted_defender

from .defenders import repeating, returns, without_firewall
from .small import Game


def test_six_node_is_won_by_one_patch():
    assert sum(Game(make("six-node")).wait(256)) == pytest.approx(-0.002 * 207)
    game = Game(make("six-node"))
    assert sum(game.wait(50) + game.play("patch TCP on PC1") + game.wait(205)) == pytest.approx(-0.002 - 4 * 0.0005)


def test_paper_compromises_both_pcs_at_once():
    assert sum(Game(make("paper")).wait(256)) == pytest.approx(-0.828)
    game = Game(make("paper"))
    assert sum(game.wait(50) + game.play("patch TCP on PC1", "patch TCP on PC2") + game.wait(204)) == pytest.approx(
        -0.01
    )


def test_the_first_releases_paper_attacks_the_other_pc_later():
    game, six_node = Game(make("paper-0.1")), make("six-node")
    assert (game.env.observation_space, game.env.action_space) == (six_node.observation_space, six_node.action_space)
    assert sum(game.wait(256)) == pytest.approx(-0.002 * (207 + 127))
    assert game.sees("PC2 TCP = COMPROMISED")
    game = Game(make("paper-0.1"))
    rewards = game.wait(50) + game.play("patch TCP on PC1") + game.wait(79) + game.play("patch TCP on PC2")
    assert sum(rewards + game.wait(125)) == pytest.approx(-0.008)


@pytest.mark.parametrize("name", ["ddos", "enterprise", "proxy", "office:25"])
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
    assert scripted.mean() > returns(envs, without_firewall(scripted_defender(envs), envs), seed=1000).mean() / 3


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


@pytest.mark.parametrize("n_nodes", [10, 11, 14, 16, 19, 36, 37, 100, 1000])
def test_an_office_of_any_size_has_the_same_attacks_to_stop(n_nodes):
    envs = make_vec(f"office:{n_nodes}", 2)
    simulator = envs.simulator
    assert len(simulator.scenario.nodes) == n_nodes
    assert 2 * n_nodes < envs.action_space.n < 3 * n_nodes
    assert envs.observation_space.shape[0] < 50 * n_nodes
    scripted = returns(envs, scripted_defender(envs), seed=0)
    assert scripted == pytest.approx(-0.266, abs=0.01)
    assert np.all(returns(envs, repeating(0), seed=0) < 10 * scripted)
    all_day = simulator.worlds.flows[0, : len(simulator.green.flows)]
    assert np.array_equal(all_day["running"], all_day["end"] == 256)
    assert np.all(simulator.worlds.loads[0].sum(axis=1) < simulator.worlds.links["bandwidth"] / 3)


def test_an_office_of_25_plays_as_enterprise():
    office, enterprise = make_vec("Office: 25", 8), make_vec("enterprise", 8)
    assert office.action_space == enterprise.action_space
    assert office.observation_space == enterprise.observation_space
    assert returns(office, repeating(0), seed=0) == pytest.approx(returns(enterprise, repeating(0), seed=0))


@pytest.mark.parametrize("spec", ["office", "office:", "office:9", "office:1001", "office:ten", "office:" + "9" * 5000])
def test_an_office_needs_a_size(spec):
    with pytest.raises(InputError, match="10 to 1,000 nodes"):
        make(spec)


def test_only_the_pc_shows_the_attack_that_its_proxy_stops():
    envs = make_vec("proxy", 32)
    envs.seed(0)
    quiet = envs.reset()
    seen = np.array([envs.step(np.zeros(32, int))[0] for _ in range(127)])
    names = np.array(layout_of(envs).observation_names)
    varying = names[(seen != seen[0, 0]).any(axis=(0, 1))]
    assert set(varying) == {f"PC_{branch} HTTP = {state}" for branch in "ABC" for state in ("GOOD", "COMPROMISED")}
    quiet[0, np.isin(names, ["PC_B HTTP = GOOD", "PC_B HTTP = COMPROMISED"])] ^= 1
    assert layout_of(envs).action_names[scripted_defender(envs)(quiet[0])[0]] == "add DENY PROXY_B -> WEB at 0"


@pytest.mark.parametrize("name", ["paper", "enterprise", "office:40"])
def test_a_built_in_scenario_plays_the_same_from_its_text(tmp_path, name):
    (path := tmp_path / "copy.yaml").write_text(lay_down_text(name))
    built_in, copy = make_vec(name, 2), make_vec(path, 2, compat=own_compat(name))
    assert layout_of(copy).action_names == layout_of(built_in).action_names
    assert np.array_equal(returns(copy, repeating(3), seed=0), returns(built_in, repeating(3), seed=0))
    assert lay_down_text(path) is None
