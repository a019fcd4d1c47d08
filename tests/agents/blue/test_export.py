import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces
from qblue.agents import export, load_model, train
from qblue.agents.blue.flat import FlatObservations
from qblue.common.errors import InputError, RunError
from qblue.envs import make
from qblue.envs.layout import Layout
from qblue.policies import DBMPolicy
from scipy.special import log_softmax
from stable_baselines3.common.policies import MultiInputActorCriticPolicy

onnxruntime = pytest.importorskip("onnxruntime")

MIXED = spaces.Dict(
    {
        "a": spaces.Discrete(3),
        "b": spaces.Box(-5, 500, (2, 2)),
        "c": spaces.MultiDiscrete([2, 4]),
        "d": spaces.MultiBinary(2),
    }
)
NO_NAMES = Layout("abcde", np.zeros((5, 1), int), None, None)


def assert_same_in_onnx(policy, observations):
    """With weights that are large enough to matter, in one batch and one observation at a time."""
    from qblue.policies.onnx_policy import to_onnx

    flat = FlatObservations(policy.observation_space, NO_NAMES)
    rows = flat.flatten(observations)
    torch.manual_seed(0)
    with torch.no_grad():
        for weights in policy.parameters():
            weights.normal_(0, 0.2)
    policy.set_training_mode(False)
    expected = flat.log_probs(policy, rows)
    assert np.ptp(expected, axis=0).max() > 0.01
    session = onnxruntime.InferenceSession(to_onnx(policy, {}).SerializeToString())
    for batch in (slice(None), slice(-1, None)):
        (logits,) = session.run(["logits"], {"observation": rows[batch]})
        np.testing.assert_allclose(log_softmax(logits, axis=1), expected[batch], atol=2e-4)


def mixed_observations():
    MIXED.seed(0)
    samples = [MIXED.sample() for _ in range(6)]
    return {key: np.stack([sample[key] for sample in samples]) for key in MIXED}


@pytest.mark.parametrize("scenario", ["enterprise", "six-node"], ids=["one-hot", "codes"])
@pytest.mark.parametrize(("head", "crowd"), [("dbm", 32), ("mlp", 2), ("mlp", np.inf)])
def test_tied_heads_are_the_same_in_onnx(scenario, head, crowd, monkeypatch):
    monkeypatch.setattr("qblue.policies.actions.CROWD", crowd)
    env = make(scenario)
    env.action_space.seed(0)
    observations = [env.reset(seed=0)[0], *(env.step(env.action_space.sample())[0] for _ in range(100))]
    options = {"layout": env.layout, "policy_head": head, "sampler": "mean-field"}
    policy = DBMPolicy(env.observation_space, env.action_space, lambda _: 0.0, **options)
    assert_same_in_onnx(policy, np.stack(observations[::10]))


@pytest.mark.parametrize(
    "options",
    [
        {"hidden": [5]},
        {"hidden": [8, 8, 8], "sampler_options": {"iterations": 2}},
        {"estimator": "marginals"},
        {"estimator": "truncated"},
        {"policy_head": "mlp"},
        {"preset": "paper", "hidden": [4, 3]},
        {"preset": "paper", "policy_head": "mlp"},
    ],
    ids=str,
)
def test_untied_heads_are_the_same_in_onnx(options):
    policy = DBMPolicy(MIXED, spaces.Discrete(5), lambda _: 0.0, sampler="mean-field", **options)
    observations = mixed_observations()
    assert_same_in_onnx(policy, observations | {"b": observations["b"] / 100})


def test_stock_is_the_same_in_onnx():
    assert_same_in_onnx(MultiInputActorCriticPolicy(MIXED, spaces.Discrete(5), lambda _: 0.0), mixed_observations())


def test_a_stored_run_of_format_1_is_exported_with_its_names_and_distance(tmp_path, qblue):
    run, out = shutil.copytree(Path(__file__).with_name("run-format-1"), tmp_path / "run"), tmp_path / "new/policy.onnx"
    result = json.loads(qblue("export", run, "--out", out, "--json").stdout)
    assert (result["sampler"], result["steps"]) == ("gibbs", 512)
    assert 1e-5 < result["mean_distance"] <= result["max_distance"] < 0.2

    session, model = onnxruntime.InferenceSession(out), load_model(run, sampler="mean-field")
    about = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    env = model.get_env()
    assert about["action_names"] == list(env.get_attr("layout")[0].action_names)
    assert about["observation_names"] == list(env.get_attr("layout")[0].observation_names)
    observation = env.reset().astype(np.float32)
    expected = model.policy.get_distribution(torch.from_numpy(observation)).distribution.logits.detach()
    np.testing.assert_allclose(log_softmax(session.run(None, {"observation": observation})[0]), expected, atol=1e-3)

    assert "--force" in qblue("export", run, "--out", out).stderr
    assert "is not an exported policy" in qblue("export", run, "--out", run / "run.json", "--force").stderr
    assert export(run, out, force=True, sampler="mean-field").max_distance < 1e-4


def test_a_file_that_would_play_differently_is_not_written(small, tmp_path, monkeypatch):
    run = train(small(episodes=1), tmp_path / "run")
    monkeypatch.setattr("qblue.policies.onnx_entities._log_prior", lambda rows, actions: 0.0)
    with pytest.raises(RunError, match="departs"):
        export(run, tmp_path / "policy.onnx")
    assert not (tmp_path / "policy.onnx").exists()


def test_a_reference_has_nothing_to_export(small, tmp_path):
    with pytest.raises(InputError, match="`random`, which cannot be exported"):
        export(train(small(agent="random", episodes=1), tmp_path), tmp_path / "policy.onnx")
