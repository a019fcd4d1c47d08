"""A run knows what it was trained on, and touches nothing of the user's."""

import json
import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from qblue.agents import Run, RunSettings, evaluate, load_model, train
from qblue.agents.blue.checkpoint import read_checkpoint
from qblue.agents.blue.interface import Interface
from qblue.envs import EnvSettings, EnvSpec, InputError, Layout, RunError, make_vec, network

from ...envs.primaite import toy

NET = """
- {item_type: SERVICES, service_list: [name: TCP]}
- {item_type: PORTS, ports_list: [port: 80]}
- {item_type: NODE, name: PC, ip_address: 10.0.0.1, node_class: SERVICE, node_type: COMPUTER,
   services: [{name: TCP, port: 80}]}
- {item_type: NODE, name: WEB, ip_address: 10.0.0.2, node_class: SERVICE, node_type: SERVER,
   services: [{name: TCP, port: 80}]}
- {item_type: LINK, source: PC, destination: WEB, bandwidth: 1e9}
- {item_type: RED_POL, start_step: 2, end_step: 2, targetNodeId: PC, initiator: DIRECT, type: SERVICE, protocol: TCP,
   state: COMPROMISED}
"""
TRAINING = "num_train_steps: 8\naction_type: NODE\nobservation_space: {components: [name: NODE_STATUSES]}\n"
OWN = {"env": "net.yaml", "training_config": "training.yaml", "agent": "stock", "episodes": 2}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.yaml").write_text(NET)
    Path("training.yaml").write_text(TRAINING)
    return train(RunSettings.parse(OWN), "run")


def as_format_1(folder, **settings):
    info = json.loads((folder / "run.json").read_text())
    for key in ("scenario", "scenario_id", "updated"):
        del info[key]
    info |= {"format_version": 1, "settings": info["settings"] | settings}
    (folder / "run.json").write_text(json.dumps(info))
    (folder / "layout.safetensors").unlink()
    shutil.rmtree(folder / "scenario")


def test_a_moved_run_plays_and_resumes_on_its_own_scenario(run, tmp_path_factory, monkeypatch):
    returns, whole = evaluate(run, episodes=2).returns, train(RunSettings.parse(OWN | {"episodes": 3}), "whole").rewards
    assert evaluate(run, episodes=2, env="./net.yaml").returns == returns
    shutil.move("run", elsewhere := tmp_path_factory.mktemp("elsewhere"))
    monkeypatch.chdir(elsewhere)
    assert train(RunSettings.parse(OWN), "run", resume=True).finished  # named as before, though not here
    Path("net.yaml").write_text(NET.replace("COMPROMISED", "GOOD"))
    assert evaluate("run", episodes=2).returns == returns != evaluate("run", episodes=2, env="net.yaml").returns
    with pytest.raises(InputError, match=r"net\.yaml has changed"):
        train(RunSettings(env="net.yaml"), "run", resume=True)
    np.testing.assert_equal(train(RunSettings(episodes=3), "run", resume=True).rewards, whole)

    Path("run/scenario/env/net.yaml").write_text(NET.replace("2,", "3,"))
    with pytest.raises(InputError):
        evaluate("run")


def test_actions_in_another_order_are_refused(run):
    Path("swapped.yaml").write_text(NET.replace("PC", "X").replace("WEB", "PC").replace(": X", ": WEB"))
    swapped = OWN | {"env": "swapped.yaml"}
    for use in (
        lambda: evaluate(run, **swapped),
        lambda: load_model(run, **swapped),
        lambda: train(RunSettings.parse(swapped | {"init_from": "run"}), "child"),
    ):
        with pytest.raises(InputError, match=r"its action \d+ is '.* PC', and the environment's is '.* WEB'"):
            use()


def test_a_run_of_format_1_needs_its_original_files_and_then_stores_them(run):
    returns = evaluate(run, episodes=1).returns
    as_format_1(run.path)
    assert (evaluate("run", episodes=1).returns, Run("run").scenario_id) == (returns, run.scenario_id)
    Path("net.yaml").rename("moved.yaml")
    Path("net.yaml").write_text(NET + "# edited")
    assert Run("run").scenario_id == run.scenario_id
    with pytest.raises(InputError, match=r"net\.yaml has changed"):
        evaluate("run")
    assert evaluate("run", episodes=1, env="moved.yaml", training_config="training.yaml").returns == returns
    train(RunSettings(env="moved.yaml", training_config=Path("training.yaml"), episodes=3), "run", resume=True)
    assert Path("run/scenario/env/moved.yaml").read_text() == NET


def test_a_built_in_scenario_stays_as_it_was_trained_on(tmp_path, monkeypatch):
    run = train(RunSettings(env="paper-0.1", agent="do-nothing", episodes=1), tmp_path)
    monkeypatch.setitem(network.BUILT_IN, "paper", network.BUILT_IN["ddos"])
    with monkeypatch.context() as patch:
        patch.setitem(network.BUILT_IN, "paper-0.1", network.BUILT_IN["ddos"])
        assert evaluate(tmp_path, episodes=1).returns == run.rewards.tolist()
    as_format_1(tmp_path, env="paper", since_retired=1)
    assert evaluate(tmp_path, episodes=1).returns == run.rewards.tolist()


def test_a_stored_run_chooses_no_program_and_loads_without_one(tmp_path, monkeypatch):
    monkeypatch.delenv("QBLUE_PRIMAITE_PYTHON", raising=False)
    python = toy.install(tmp_path / "stand-in")
    toy.write(tmp_path / "schedule/schedule.yaml", ["a.yaml"])
    toy.write_scenario(tmp_path / "schedule/a.yaml")
    settings = RunSettings(env=f"PrimAITE:{tmp_path / 'schedule'}", primaite_python=python, agent="stock", episodes=1)
    run = train(settings, tmp_path / "run")
    assert run.info["versions"]["primaite"].startswith("4.")
    shutil.rmtree(tmp_path / "schedule")
    assert len(evaluate(run.path, episodes=1, primaite_python=python).returns) == 1

    run.info["settings"]["primaite_python"] = str(python)
    (run.path / "run.json").write_text(json.dumps(run.info))
    for use in (lambda: evaluate(run.path), lambda: train(RunSettings(episodes=2), run.path, resume=True)):
        with pytest.raises(InputError, match="Name the interpreter"):
            use()
    model = load_model(run.path)
    assert model.predict(model.observation_space.sample())[0] in model.action_space


def test_a_loaded_model_can_be_played_in_its_environment(run):
    env = load_model(run).get_env()
    np.testing.assert_equal(env.reset(), make_vec("net.yaml", training_config="training.yaml").reset())


def test_a_schedule_is_its_named_files(tmp_path):
    for name in ("base.yaml", "folder/a.txt", "folder/unused.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "folder/schedule.yaml").write_text("base_scenario: ../base.yaml\nschedule: {0: [a.txt]}")
    found = EnvSpec(EnvSettings(env=f"primaite:{tmp_path / 'folder'}")).inputs["env"]
    assert (found.entry, list(found.files)) == ("folder", ["base.yaml", "folder/a.txt", "folder/schedule.yaml"])


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(-np.inf, 3, (2, 3)),
        spaces.Dict([("z", spaces.Discrete(3, start=1)), ("a", spaces.MultiBinary(4))]),
        spaces.MultiDiscrete([2, 5]),
    ],
)
def test_the_whole_layout_and_the_spaces_are_stored(tmp_path, space):
    layout = make_vec("enterprise").layout
    Interface(layout, space, True).write(tmp_path / "layout")
    stored = Interface.read(tmp_path / "layout")
    assert (stored.observation_space, stored.masked) == (space, True)
    assert layout.entities and layout.roles
    for part in fields(Layout):
        np.testing.assert_equal(getattr(stored.layout, part.name), getattr(layout, part.name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.json", '{"format_version": 1}'),
        ("episodes.csv", "episode,steps,reward,seconds\n1,2,3,4\n"),
        ("checkpoint.safetensors", "weights"),
        ("qpu-ledger", "notes"),
        ("scenario/env/net.yaml", "mine"),
    ],
)
@pytest.mark.parametrize("how", ["force", "resume"])
def test_a_users_file_is_never_replaced(run, name, content, how):
    (path := Path("mine", name)).parent.mkdir(parents=True)
    path.write_text(content)
    with pytest.raises(InputError, match="so it stays"):
        train(RunSettings.parse(OWN), "mine", **{how: True})
    assert path.read_text() == content


def test_force_removes_our_events_and_copies_but_not_the_users(run):
    (ours,) = Path("run/tensorboard").iterdir()
    theirs = Path(shutil.copy(ours, "run/tensorboard/events.out.tfevents.1700000000.host.1.0"))
    train(RunSettings(env="ddos", agent="random", episodes=1), "run", force=True)
    assert theirs.exists() and not ours.exists() and not Path("run/scenario/env/net.yaml").exists()


def test_a_run_that_replaces_its_source_keeps_the_weights_if_it_fails(run):
    def weights():
        return {name: array for name, array in read_checkpoint(Path("own"))[0].items() if name.startswith("policy.")}

    settings = RunSettings.parse(OWN | {"agent": "mlp", "hidden": 4, "n_steps": 8})
    train(settings, "own")
    before = weights()
    with pytest.raises(RunError, match="not finite"):
        train(settings.with_changes(init_from="own", learning_rate=1e30), "own", force=True)
    np.testing.assert_equal(weights(), before)
    assert evaluate("own", episodes=1).returns


def test_a_stored_run_of_format_2_opens_plays_and_resumes_without_its_files(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("run-format-2"), tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    recorded = json.loads(Path("run/recorded.json").read_text())
    assert evaluate("run", episodes=1, deterministic=True).action_shares == recorded["action_shares"]
    assert train(RunSettings(episodes=5), "run", resume=True).rewards[:4].tolist() == recorded["rewards"]
