import csv

import gymnasium
import numpy as np
import pytest
from qblue.agents import RunSettings, evaluate, train
from qblue.agents.blue.checkpoint import read_checkpoint, write_checkpoint
from qblue.agents.blue.reasons import Explainer
from qblue.envs.layout import Layout
from scipy.special import softmax

NAMES = [f"{host} SMB = {state}" for host in ("=A", "B") for state in ("GOOD", "COMPROMISED")] + ["noise"]
ACTIONS = ["wait", "patch =A", "patch B", "never allowed"]


class Hosts(gymnasium.Env):
    """A is compromised at steps 1 and 2, so in the very first observation, and B at step 4."""

    observation_space = gymnasium.spaces.Box(0, 1, (5,))
    action_space = gymnasium.spaces.Discrete(4)
    layout = Layout(ACTIONS, np.arange(4)[:, None], 0, 8, NAMES)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def observe(self):
        a, b = self.steps < 2, self.steps == 3
        return np.float32([not a, a, not b, b, self.np_random.random()])

    def step(self, action):
        self.steps += 1
        return self.observe(), self.steps / 10, False, self.steps == 8, {}

    def action_masks(self):
        return np.array([True, True, True, False])


gymnasium.register("Hosts-v0", Hosts, disable_env_checker=True)


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """A run whose logits are 6 for waiting, 12 for patching a compromised host, 0 otherwise and 20 if masked."""
    settings = RunSettings.parse({"env": "gym:Hosts-v0", "agent": "stock", "episodes": 2})
    run = train(settings, tmp_path_factory.mktemp("known"))
    arrays, header = read_checkpoint(run.path)
    arrays = {name: array * 0 if name.startswith("policy.") else array for name, array in arrays.items()}
    for layer, inputs in (("0", [1, 3]), ("2", [0, 1])):
        arrays[f"policy.mlp_extractor.policy_net.{layer}.weight"][[0, 1], inputs] = 20
    arrays["policy.action_net.weight"][[1, 2], [0, 1]] = 12
    arrays["policy.action_net.bias"][:] = 6, 0, 0, 20
    write_checkpoint(run.path, arrays, header)
    return run.path


def test_the_reasons_of_a_known_policy_are_found(known, tmp_path, qblue):
    trace = tmp_path / "new/trace.csv"
    assert qblue("evaluate", known, "--episodes", 2, "--deterministic", "--trace", trace).returncode == 0
    rows = read(trace)
    assert [(int(row["episode"]), int(row["step"]), float(row["reward"])) for row in rows] == [
        (episode, step, step / 10) for episode in (1, 2) for step in range(1, 9)
    ]
    first, fourth = rows[0], rows[3]
    assert (first["action"], first["reason_1"], first["reason_2"]) == (
        "patch =A",
        "'=A SMB = COMPROMISED",  # text, and not a formula
        "B SMB = GOOD",  # or else it would have had a rival
    )
    assert (fourth["action"], fourth["reason_1"]) == ("patch B", "B SMB = COMPROMISED")
    assert float(fourth["reason_1_weight"]) == pytest.approx(12 * 7 / 8)  # B is good at seven steps in eight
    assert (fourth["runner_up_1"], fourth["runner_up_2"]) == ("wait", "patch =A")
    shown = [float(fourth[f"{rank}probability"]) for rank in ("", "runner_up_1_", "runner_up_2_")]
    assert shown == pytest.approx(softmax([12, 6, 0]), rel=1e-3)
    assert "noise" not in trace.read_text() and "never allowed" not in trace.read_text()


def test_a_number_is_a_reason_only_on_the_side_that_favours_the_action():
    seen = np.float32([[load, 7] for load in range(9)])
    explainer = Explainer(lambda rows: rows * [1, 0], ["load", "fixed"], seen[0], np.array([0]), seen[:, :1])
    allowed = np.ones(2, bool)
    assert [reason.name for reason in explainer.reasons(8, 0, allowed)] == ["load = 8"]
    assert explainer.reasons(8, 1, allowed) == explainer.reasons(0, 0, allowed) == []


@pytest.mark.parametrize("changes", [{"agent": "dbm"}, {"preset": "paper"}, {"agent": "random"}], ids=str)
def test_tracing_changes_no_result(small, tmp_path, changes):
    run = train(small(**changes, episodes=1), tmp_path / "run")
    traced = evaluate(run, episodes=1, trace=tmp_path / "trace.csv")
    assert traced == evaluate(run, episodes=1)
    rows = read(tmp_path / "trace.csv")
    assert sum(float(row["reward"]) for row in rows) == pytest.approx(traced.returns[0], rel=1e-5)
    assert len(rows) == 64 and {row["action"] for row in rows} == traced.action_shares.keys()
    assert all(bool(row["probability"]) == run.settings.kind.learns for row in rows)


def test_only_a_trace_is_replaced_and_only_by_force(known, tmp_path, qblue):
    trace, mine = tmp_path / "trace.csv", tmp_path / "mine.csv"
    mine.write_text("episode,step\n")
    command = ("evaluate", known, "--episodes", 1, "--trace")
    assert [qblue(*command, trace, *force).returncode for force in ((), (), ["--force"])] == [0, 2, 0]
    assert "is not a trace" in qblue(*command, mine, "--force").stderr
    assert mine.read_text() == "episode,step\n"
