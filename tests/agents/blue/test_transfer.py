from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from qblue.agents import RunSettings, evaluate, load_model, train
from qblue.envs import InputError, layout_of, make, network


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(RunSettings(env="office:25", episodes=16, seed=0), tmp_path_factory.mktemp("office"))


def probabilities(run, env, moves):
    """Of each action by name, after `moves` were played by name."""
    world, policy = make(env), load_model(run, env=env).policy.eval()
    names = layout_of(world).action_names
    observations = [world.reset(seed=0)[0], *(world.step(names.index(move))[0] for move in moves)]
    with torch.no_grad():
        row = policy.get_distribution(torch.tensor(observations[-1][None])).distribution.probs[0]
    return dict(zip(names, row.tolist(), strict=True))


def test_the_order_of_a_scenarios_items_changes_no_probability(trained, tmp_path):
    items = yaml.safe_load(network.lay_down_text("office:25"))
    shuffled = [item for item in reversed(items) if item["item_type"] in ("NODE", "NODE_ACTIONS", "ACL_ACTIONS")]
    (tmp_path / "other.yaml").write_text(yaml.safe_dump([item for item in items if item not in shuffled] + shuffled))
    names, other_names = (layout_of(make(env)).action_names for env in ("office:25", tmp_path / "other.yaml"))
    assert names != other_names
    moves = [names[1], names[40]]
    own, other = (probabilities(trained, env, moves) for env in ("office:25", str(tmp_path / "other.yaml")))
    assert other == pytest.approx(own, abs=1e-4)


@pytest.mark.parametrize("env", ["office:50", "office:300"])
def test_usual_traffic_adds_nothing_to_the_view_of_a_network_of_any_size(trained, env):
    world, policy = make(env), load_model(trained, env=env).policy.eval()
    states = policy.states(torch.tensor(np.array([world.reset(seed=1)[0], world.step(0)[0]])))
    without_traffic, with_traffic = (states.rows != states.rest).sum(1)
    assert with_traffic == 0 < without_traffic


def test_an_operations_couplings_to_the_whole_network_carry_over_as_a_mean(trained):
    heads = [load_model(trained, env=env).policy.policy_head.actions for env in ("office:50", "office:300")]
    small, large = (head.network_couplings * len(head.signatures) for head in heads)
    assert small.abs().max() > 1
    torch.testing.assert_close(small, large)


def test_a_run_that_counted_from_the_first_observation_does_so_on_another_network(tmp_path):
    (other := tmp_path / "other.yaml").write_text(network.lay_down_text("ddos").replace("CLIENT_A", "LAPTOP"))
    policy = load_model(Path(__file__).parent / "heads-format-2/tied", env=str(other)).policy
    first = make(other).reset(seed=0)[0].ravel()
    assert first.tolist() == policy.units.first.tolist() != layout_of(make(other)).at_rest


def test_it_defends_a_larger_network_and_says_what_carried_over(trained):
    result = evaluate(trained, env="office:60", episodes=2)
    assert result.mean_return > result.do_nothing_return / 2
    assert "10 of 10 operations" in result.carried_over
    assert evaluate(trained, episodes=1).carried_over is None


def test_training_starts_from_another_networks_weights(trained, tmp_path):
    run = train(RunSettings(env="office:60", episodes=2, init_from=trained.path), tmp_path)
    assert np.mean(run.rewards) > -2  # a new agent starts near -8
    assert train(RunSettings(episodes=3), tmp_path, resume=True).info["carried_over"].startswith("Carried over")


@pytest.mark.parametrize(
    ("env", "cause"), [("ddos", "no weights for the operation 'add ALLOW'"), ("gym:CartPole-v1", "describes none")]
)
def test_what_has_no_counterpart_is_refused(trained, tmp_path, env, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(trained, env=env, episodes=1)
    with pytest.raises(InputError, match=cause):
        train(RunSettings(env=env, init_from=trained.path), tmp_path)
