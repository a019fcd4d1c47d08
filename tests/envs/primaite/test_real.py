"""Against real PrimAITE, when QBLUE_PRIMAITE_PYTHON is set. Each test runs on the releases that it is about."""

import json
import os
import re
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import yaml
from pettingzoo.test import parallel_api_test
from qblue.agents import RunSettings, export, train
from qblue.envs import InputError, make, make_vec
from qblue.envs.primaite import PrimaiteParallelEnv

from . import toy

# PrimAITE as its own documentation uses it, with none of the bridge.
PLAY_DIRECTLY = """
import json, sys
sys.modules["torch"] = None
from gymnasium.spaces import flatten
from primaite.session.environment import PrimaiteGymEnv
env, episodes = PrimaiteGymEnv(sys.argv[1]), []
def flat(observation):
    return (flatten(env.observation_space, observation) if type(observation) in (dict, int) else observation).tolist()
for seed, actions in zip([7, None], json.loads(sys.argv[2])):
    episodes.append([[flat(env.reset(seed=seed)[0]), env.action_masks().tolist()]])
    for action in actions:
        observation, reward, _, truncated, _ = env.step(action)
        episodes[-1].append([flat(observation), env.action_masks().tolist(), reward, truncated])
json.dump(episodes, open(sys.argv[3], "w"))
"""

# PrimAITE's own game loop, as its multi-agent environment sets it up.
PLAY_GAME = """
import json, random, sys, numpy, yaml
from gymnasium.spaces import flatten
from primaite.game.game import PrimaiteGame
random.seed(7), numpy.random.seed(7)
game, steps = PrimaiteGame.from_config(yaml.safe_load(open(sys.argv[1]))), []
game.setup_for_episode(1)
game.update_agents(game.get_sim_state())
for actions in json.loads(sys.argv[2]):
    for name, action in actions.items():
        game.rl_agents[name].store_action(action)
    game.step()
    moves = {name: [a.history[-1].action, a.history[-1].response.status] for name, a in game.agents.items()}
    steps.append({name: [
        flatten(agent.observation_manager.space, agent.observation_manager.current_observation).tolist(),
        game.action_mask(name).tolist(), agent.reward_function.current_reward, game.calculate_truncated(), moves,
    ] for name, agent in game.rl_agents.items()})
json.dump(steps, open(sys.argv[3], "w"))
"""


@pytest.fixture
def version_2(real):
    if not real.version.startswith("2."):
        pytest.skip("needs PrimAITE 2")
    return real


@pytest.fixture
def later_version(real):
    if real.version.startswith("2."):
        pytest.skip("needs PrimAITE 3 or 4")
    return real


def record(env, episodes, seed=7):
    def mask():
        return env.action_masks().tolist() if hasattr(env, "action_masks") else [True] * env.action_space.n

    recorded = []
    for number, actions in enumerate(episodes):
        recorded.append([[env.reset(seed=None if number else seed)[0].tolist(), mask()]])
        for action in actions:
            observation, reward, _, truncated, _ = env.step(action)
            recorded[-1].append([observation.tolist(), mask(), reward, truncated])
    return recorded


@pytest.mark.parametrize(
    ("name", "n_steps"),
    [
        ("data_manipulation", 128),
        ("scenario_with_placeholders", 128),
        ("uc7_config", 12),
        ("mini_scenario_with_simulation_variation", 12),
    ],
)
def test_episodes_equal_those_of_primaite_used_directly(later_version, tmp_path, name, n_steps):
    if later_version.version < "3.3" or name not in later_version.scenarios:
        pytest.skip("this release lacks the scenario, or cannot be seeded directly")
    with closing(make(f"primaite:{name}")) as env:
        actions = np.random.default_rng(0).integers(env.action_space.n, size=(2, n_steps))
        actions[1, ::2] = env.layout.idle_action
        bridged = record(env, actions)
    file = tmp_path / "episodes.json"
    command = [later_version.python, "-c", PLAY_DIRECTLY, later_version.scenarios[name], str(actions.tolist()), file]
    subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)})
    assert bridged == json.loads(file.read_text())


def test_unlike_defenders_keep_in_lockstep_with_primaites_game_loop(later_version, tmp_path):
    if later_version.version < "3.3":
        pytest.skip("this release cannot be seeded directly")
    content = yaml.safe_load(later_version.scenarios["data_manipulation_marl"].read_text())
    second = content["agents"][-1]
    actions = list(second["action_space"]["action_map"].values())
    second["action_space"]["action_map"] = dict(enumerate(actions[:40:-1]))
    observed = second["observation_space"]["options"]["components"][0]["options"]
    observed["hosts"], observed["ip_list"] = observed["hosts"][:1:-1], observed["ip_list"][::-1]
    del second["reward_function"]["reward_components"][0]
    scenario, generator = toy.write(tmp_path / "s.yaml", content), np.random.default_rng(0)

    with closing(PrimaiteParallelEnv(scenario)) as env:
        sizes = {name: env.action_space(name).n for name in env.possible_agents}
        played = [{name: int(generator.integers(size)) for name, size in sizes.items()} for _ in range(128)]
        env.reset(seed=7)
        bridged = []
        for chosen in played:
            observations, rewards, _, truncated, infos = env.step(chosen)
            bridged.append({})
            for name, info in infos.items():
                assert sum(info["reward_parts"].values()) == pytest.approx(rewards[name])
                moves = {agent: [move["action"], move["status"]] for agent, move in info["agent_actions"].items()}
                own = [observations[name].tolist(), info["action_mask"].tolist(), rewards[name], truncated[name]]
                bridged[-1][name] = [*own, moves]
        parallel_api_test(env, num_cycles=130)
    file = tmp_path / "steps.json"
    command = [later_version.python, "-c", PLAY_GAME, scenario, json.dumps(played), file]
    subprocess.run(command, check=True, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)})
    assert bridged == json.loads(file.read_text())


def test_entities_show_an_attack_and_its_remedy(later_version):
    with closing(make("primaite:data_manipulation")) as env:
        layout = env.layout
        env.reset(seed=0)

        def shown(role, action, observation):
            return {
                sign.feature for sign in layout.entities[layout.roles[role][action]].signs if observation[sign.entry]
            }

        observation, info = None, {"hosts": {"database_server": []}}
        while "files damaged" not in info["hosts"]["database_server"]:
            observation, *_, info = env.step(0)
        attacker = info["agent_actions"]["data_manipulation_attacker"]["request"][2]
        blocks = [action for action, operation in enumerate(layout.operations) if operation == "add DENY rule"]
        (block,) = (a for a in blocks if "interface: outbound malicious events" in shown("source", a, observation))
        assert layout.entities[layout.roles["source"][block]].name == attacker
        assert "interface: inbound malicious events" in shown(
            "host", layout.operations.index("fix service"), observation
        )
        assert shown("rule", block, observation) == {"empty"}
        observation = env.step(block)[0]
        assert shown("rule", block, observation) == {"denies", "any destination"}
        assert [action for action in blocks if "source of a rule" in shown("source", action, observation)] == [block]
        scan = layout.operations.index("scan file")
        assert "file: compromised" in shown("host", scan, env.step(scan)[0])
    assert "LINKS/switch_1:eth-1<->domain_controller:eth-1/PROTOCOLS/ALL=0" in layout.observation_names
    assert "NODES/client_1/operating_status=1" in layout.observation_names


def test_only_scenarios_that_can_train_are_listed(real):
    trainable = real.trainable()
    assert "data_manipulation" in trainable
    assert not {"basic_lan_network_example", "uc7_config_tap003"} & set(trainable)


def test_seeds_repeat_across_workers_with_flat_or_nested_observations(later_version, tmp_path):
    text = later_version.scenarios["data_manipulation"].read_text()
    assert "flatten_obs: true" in text
    nested = tmp_path / "nested.yaml"
    nested.write_text(
        text.replace("flatten_obs: true", "flatten_obs: false").replace("masking: true", "masking: false")
    )
    with closing(make("primaite:data_manipulation")) as env, closing(make(f"primaite:{nested}")) as unmasked:
        assert hasattr(env, "action_masks") == (later_version.version >= "3.2")
        assert not hasattr(unmasked, "action_masks")
        assert (env.layout.idle_action, env.layout.episode_steps, len(env.layout.action_names)) == (0, 128, 78)
        first, same, other = (
            [step[::2] for step in record(player, [[0] * 60], seed)[0]]
            for player, seed in ((env, 1), (unmasked, 1), (env, 2))
        )
    assert first == same != other


def test_a_rejected_scenario_gives_primaites_message(real, tmp_path):
    content = yaml.safe_load(real.scenarios["data_manipulation"].read_text())
    if real.version.startswith("2."):
        next(item for item in content if item["item_type"] == "NODE")["node_type"] = "toaster"
    else:
        content["simulation"]["network"]["nodes"][0]["type"] = "toaster"
    with pytest.raises(InputError, match=r"(?s)s\.yaml: PrimAITE .* cannot run this: .*toaster.*at primaite/"):
        make(f"primaite:{toy.write(tmp_path / 's.yaml', content)}")


@pytest.mark.parametrize("logs", [False, True])
def test_home_is_untouched_unless_logs_are_asked_for(real, tmp_path, monkeypatch, logs):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path.parent / "matplotlib"))
    name = "four-node" if real.version.startswith("2.") else "data_manipulation"
    with closing(make_vec(f"primaite:{name}", 2, primaite_logs=logs)) as envs:
        envs.reset()
        envs.step(np.ones(2, int))
    written = [*tmp_path.rglob("all_transactions*.csv"), *tmp_path.rglob("episode_1.json")]
    assert len(written) == (2 if logs else 0)
    assert (tmp_path / "primaite").exists() == logs


@pytest.mark.parametrize("name", ["ddos6-allow", "dos4-acl-table", "dos4-node-statuses"])
def test_recorded_episodes_are_reproduced(version_2, shared, name):
    folder = shared / "primaite-2.0-traces" / name
    trace = np.load(folder / "trace.npz")
    with closing(make(f"primaite:{folder / 'lay_down.yaml'}", training_config=folder / "training.yaml")) as env:
        episodes = record(env, trace["actions"][:2])
    np.testing.assert_array_equal([[step[0] for step in steps] for steps in episodes], trace["observations"][:2])
    np.testing.assert_array_equal([[step[2] for step in steps[1:]] for steps in episodes], trace["rewards"][:2])
    assert [step[3] for step in episodes[1][-2:]] == [False, True]


def test_six_node_has_the_spaces_and_layout_of_the_simulator(version_2):
    ours = make("six-node")
    with closing(make("primaite:six-node")) as theirs:
        assert (theirs.observation_space, theirs.action_space) == (ours.observation_space, ours.action_space)
        assert list(theirs.layout.action_names) == list(ours.layout.action_names)
        np.testing.assert_array_equal(theirs.layout.action_fields, ours.layout.action_fields)
        assert theirs.layout.observation_names == ours.layout.observation_names
        assert list(theirs.layout.entities) == list(ours.layout.entities) != []
        np.testing.assert_equal(theirs.layout.roles, ours.layout.roles)
        assert theirs.layout.episode_steps == ours.layout.episode_steps == 256


@pytest.mark.parametrize("agent", ["dbm", "stock"])
def test_an_agent_trained_on_six_node_gets_the_same_returns_in_primaite(version_2, qblue, tmp_path, agent):
    assert qblue("train", "--env", "six-node", "--agent", agent, "--episodes", 3, "--out", tmp_path).returncode == 0
    ours, theirs = (
        json.loads(qblue("evaluate", tmp_path, "--env", env, "--episodes", 5, "--json").stdout)
        for env in ("six-node", "primaite:six-node")
    )
    assert (ours["env"], theirs["env"]) == ("six-node", "primaite:six-node")
    assert len(set(ours["returns"])) > 1
    for key in ("returns", "do_nothing_return", "action_shares"):
        assert theirs[key] == ours[key]


def test_seeded_episodes_owe_nothing_to_earlier_ones_and_match_the_simulator(version_2, tmp_path):
    settings = {"random_red_agent": True, "implicit_acl_rule": "ALLOW", "action_type": "NODE"}
    observed = {"observation_space": {"components": [{"name": "NODE_LINK_TABLE"}]}}
    training = toy.write(tmp_path / "t.yaml", settings | observed)
    actions = np.random.default_rng(0).integers(31, size=(2, 256)) * (np.arange(256) % 40 == 15)
    with closing(make("primaite:six-node", training_config=training)) as env:
        first, again = record(env, actions), record(env, actions)
    assert first == again == record(make("six-node", training_config=training), actions)


def test_the_guides_lines_play_an_exported_policy_without_qblue(real, tmp_path):
    if not real.version.startswith("4.") or subprocess.run([real.python, "-c", "import onnxruntime"]).returncode:
        pytest.skip("needs PrimAITE 4, with onnxruntime beside it")
    run = train(RunSettings(env="primaite:data_manipulation", episodes=1), tmp_path / "run")
    export(run, tmp_path / "policy.onnx")
    guide = (Path(__file__).parents[3] / "docs/guide.md").read_text(encoding="utf-8")
    lines = re.findall(r"```py\n(.*?)```", guide, re.S)[0] + "print(env.game.step_counter, *sorted(sys.modules))"
    played = subprocess.run(
        [real.python, "-c", f"import sys\n{lines}"],
        cwd=tmp_path,
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    steps, *modules = played.stdout.splitlines()[-1].split()
    assert steps == "128" and "onnxruntime" in modules and "qblue" not in modules
