"""Compatibility mode against real PrimAITE 2.0.0: its recorded episodes and, where it is installed, itself."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from gymnasium import spaces
from qblue.envs import make
from qblue.envs.primaite import find_primaite

from .networks import COMPONENTS, generate, generate_sloppy, save

pytestmark = pytest.mark.filterwarnings("ignore::qblue.envs.network.quirks.LayDownWarning")

HERE = Path(__file__).parent
SHARED_TRACES = [
    "data-manipulation-allow",
    "ddos10-allow",
    "ddos6-allow",
    "ddos6-deny",
    "dos4-acl-table",
    "dos4-node-statuses",
]


def assert_matches(folder, env=None):
    env = env or make(folder / "lay_down.yaml", training_config=folder / "training.yaml", compat="primaite-2.0")
    trace = dict(np.load(folder / "trace.npz"))
    np.testing.assert_array_equal(env.action_table, trace["action_table"])
    if "nvec" in trace:
        assert env.observation_space == spaces.MultiDiscrete(trace["nvec"])
    elif "high" in trace:
        assert env.observation_space == spaces.Box(trace["low"], trace["high"], dtype=trace["high"].dtype)
    for episode, actions in enumerate(trace["actions"]):
        first, _ = env.reset(seed=0 if episode == 0 else None)
        observations, rewards, _, truncated, _ = zip(*map(env.step, actions), strict=True)
        where = f"{folder.name}, episode {episode}"
        np.testing.assert_array_equal([first, *observations], trace["observations"][episode], where, strict=True)
        np.testing.assert_allclose(rewards, trace["rewards"][episode], rtol=0, atol=1e-9, err_msg=where)
        assert np.flatnonzero(truncated).tolist() == [len(actions) - 1]


@pytest.mark.parametrize("name", SHARED_TRACES)
def test_packaged_networks_match_their_traces(shared, name):
    assert_matches(shared / "primaite-2.0-traces" / name)


def test_six_node_is_primaites_network(shared):
    assert_matches(shared / "primaite-2.0-traces/ddos6-deny", make("six-node"))


def test_six_node_has_the_same_traffic_once_it_may_flow(shared):
    folder = shared / "primaite-2.0-traces/ddos6-allow"
    assert_matches(folder, make("six-node", training_config=folder / "training.yaml"))


@pytest.mark.parametrize("folder", sorted(HERE.glob("recordings/*/")), ids=lambda folder: folder.name)
def test_generated_networks_match_their_recordings(folder):
    assert_matches(folder)


def assert_lockstep(folders, home):
    if "QBLUE_PRIMAITE_PYTHON" not in os.environ or (primaite := find_primaite()).version != "2.0.0":
        pytest.skip("needs real PrimAITE 2.0.0")
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}  # PrimAITE makes folders in the home directory
    done = subprocess.run([primaite.python, HERE / "record.py", *folders], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr[-2000:].decode()
    for folder in folders:
        assert_matches(folder)


@pytest.mark.parametrize("generator", [generate, generate_sloppy])
def test_generated_networks_run_in_lockstep_with_real_primaite(tmp_path, generator):
    folders = [tmp_path / f"seed-{seed}" for seed in range(int(os.environ.get("QBLUE_LOCKSTEP_NETWORKS", 10)))]
    for seed, folder in enumerate(folders):
        save(folder, *generator(seed))
    assert_lockstep(folders, tmp_path)


@pytest.fixture
def kents_lay_downs():
    """By name, the lay-down files in the folder that QBLUE_KENT_LAY_DOWNS names."""
    if "QBLUE_KENT_LAY_DOWNS" not in os.environ:
        pytest.skip("needs the lay_down folder of Kent et al.'s repository")
    return {path.stem: path for path in Path(os.environ["QBLUE_KENT_LAY_DOWNS"]).rglob("*.yaml")}


@pytest.mark.parametrize("compat", [None, "primaite-2.0"])
def test_all_of_kents_lay_downs_load(kents_lay_downs, compat):
    assert len(kents_lay_downs) == 13
    for path in kents_lay_downs.values():
        env = make(path, compat=compat)
        assert env.reset(seed=0)[0] in env.observation_space


def test_paper_is_kents_scenario(kents_lay_downs):
    theirs = make(kents_lay_downs["lay_down_config_1_DDOS_basic_extra_red_POL"], compat="primaite-2.0")
    ours, rng = make("paper"), np.random.default_rng(0)
    np.testing.assert_array_equal(ours.action_table, theirs.action_table)
    for _ in range(5):
        np.testing.assert_equal(ours.reset(), theirs.reset())
        for action in np.where(rng.random(256) < 0.1, rng.integers(-30, 0, 256) % 2525, rng.integers(2525, size=256)):
            np.testing.assert_equal(ours.step(action), theirs.step(action))


@pytest.mark.parametrize("implicit_rule", ["DENY", "ALLOW"])
@pytest.mark.parametrize("name", ["custom_15_node_lay_down_baseline", "custom_16_node_lay_down", "real_life_lay_down"])
def test_kents_networks_run_in_lockstep_with_real_primaite(tmp_path, kents_lay_downs, name, implicit_rule):
    observed = {"components": [{"name": component} for component in COMPONENTS]}
    training = {"max_number_acl_rules": 3, "implicit_acl_rule": implicit_rule, "observation_space": observed}
    save(tmp_path, yaml.safe_load(kents_lay_downs[name].read_text()), training)
    assert_lockstep([tmp_path], tmp_path)
