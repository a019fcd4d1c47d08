"""A user's algorithm, function, environment and callbacks."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from qblue.agents import Run, RunSettings, evaluate, load_model, train
from qblue.agents.blue.models import env_seed
from qblue.agents.blue.own_algorithm import _Flatten
from qblue.envs import InputError, RunError, make_vec
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback

SMALL_LSTM = {"net_arch": [4], "lstm_hidden_size": 4}


@pytest.mark.parametrize(
    ("algorithm", "policy", "options"),
    [
        (DQN, "MlpPolicy", {"learning_starts": 16, "buffer_size": 200, "policy_kwargs": {"net_arch": [4]}}),
        (RecurrentPPO, "MlpLstmPolicy", {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "policy_kwargs": SMALL_LSTM}),
    ],
)
def test_an_algorithm_learns_just_as_it_would_alone(short_episodes, tmp_path, algorithm, policy, options):
    own = {"algorithm": algorithm, "algorithm_options": options}
    run = train(RunSettings(env="six-node", training_config=short_episodes, episodes=3, seed=4, **own), tmp_path)
    plain = options | {"policy_kwargs": options["policy_kwargs"] | {"features_extractor_class": _Flatten}}
    alone = algorithm(policy, make_vec("six-node", training_config=short_episodes), seed=4, **plain)
    alone.get_env().seed(env_seed(4, 0))
    wanted, stored = alone.learn(3 * 64).policy.state_dict(), load_model(run, **own).policy.state_dict()
    for name, tensor in wanted.items():
        np.testing.assert_allclose(stored[name], tensor, atol=1e-6)

    env, state, total, done = alone.get_env(), None, 0, False
    observations = env.reset()
    while not done:
        actions, state = alone.predict(observations, state, deterministic=True)
        observations, (reward,), (done,), _ = env.step(actions)
        total += reward
    assert evaluate(run, episodes=2, deterministic=True, **own).returns == pytest.approx([total] * 2)
    with pytest.raises(InputError, match="another algorithm's"):
        evaluate(run, algorithm=algorithm, algorithm_options=options | {"gamma": 0.5})


def test_a_function_comes_from_the_users_config_and_never_from_a_run(qblue, short_episodes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def rest(observation, layout):\n    return layout.action_names[layout.idle_action]\n")
    Path("mine.yaml").write_text("function: mine.py:rest")
    where = ("--env", "six-node", "--training-config", short_episodes, "--episodes", 1)
    assert qblue("train", "--config", "mine.yaml", *where, "--out", "run").returncode == 0
    result = json.loads(qblue("evaluate", "run", "--config", "mine.yaml", "--episodes", 1, "--json").stdout)
    assert (result["agent"], result["action_shares"]) == ("rest", {"do nothing": 1})

    info = Run("run").info
    info["settings"] |= {"function": "mine.py:rest", "own_code": "mine.py:rest"}
    Path("run/run.json").write_text(json.dumps(info))
    Path("mine.py").write_text("open('was run', 'w')")
    for command in (("evaluate", "run"), ("train", "--resume", "--episodes", 2, "--out", "run")):
        assert "never stores code" in qblue(*command).stderr
    assert not Path("was run").exists()
    assert "cannot load 'mine.py:rest'" in qblue("evaluate", "run", "--config", "mine.yaml").stderr


@pytest.mark.parametrize("action", [-1, 10**6, "no such action", None, [0, 1], 0.5])
def test_a_function_must_give_an_action(tmp_path, action):
    with pytest.raises(RunError, match="not an action's name"):
        train(RunSettings(env="ddos", function=lambda observation: action), tmp_path)


def test_the_scripted_defender_is_an_agent(tmp_path):
    result = evaluate(train(RunSettings(env="ddos", agent="scripted", episodes=1), tmp_path), episodes=3)
    assert result.mean_return > result.do_nothing_return / 2


class Counting(BaseCallback):
    def __init__(self):
        super().__init__()
        self.events = []

    def _on_training_start(self):
        self.events.append("start")

    def _on_rollout_end(self):
        self.events.append("rollout")

    def _on_step(self):
        self.logger.record("mine/note", "text")
        return self.num_timesteps < 14

    def _on_training_end(self):
        self.events.append("end")


def test_train_takes_a_factory_and_callbacks_that_see_one_training(tmp_path):
    def short():
        return gymnasium.make("CartPole-v1", max_episode_steps=4)

    settings, callback = RunSettings(agent="mlp", hidden=4, n_steps=4), Counting()
    run = train(settings, tmp_path, env=short, callbacks=[callback])
    assert callback.events == ["start", "rollout", "rollout", "rollout", "end"]
    assert run.finished and run.rewards.tolist() == [4, 4, 4]
    assert evaluate(run, env=short, episodes=1).returns == [4]
    assert len(train(RunSettings(episodes=5), tmp_path, env=short, resume=True).rewards) == 5
    assert load_model(run).action_space.n == 2
    with pytest.raises(InputError, match="python:short is made by a function"):
        evaluate(run)
