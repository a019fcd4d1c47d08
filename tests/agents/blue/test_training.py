import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numba
import numpy as np
import pytest
import torch
from qblue.agents import Run, RunSettings, evaluate, load_model, train
from qblue.agents.blue.advantages import Advantages
from qblue.agents.blue.checkpoint import read_checkpoint
from qblue.agents.blue.episode_log import EpisodeLog
from qblue.agents.blue.models import env_seed
from qblue.agents.blue.ppo import PPOLearner
from qblue.envs import EnvSpec, InputError, RunError, make_vec
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def weights(run):
    return {name: array for name, array in read_checkpoint(run.path)[0].items() if name.startswith("policy.")}


def assert_same(first, second):
    np.testing.assert_equal((first.rewards, weights(first)), (second.rewards, weights(second)))


def test_the_default_agent_learns_to_patch(tmp_path):
    run = train(RunSettings(env="six-node", episodes=25, seed=0), tmp_path)
    # Rounding differs between processors and then changes a run, so nearly every seed must pass this.
    assert run.rewards[-5:].mean() > -0.15  # doing nothing returns -0.414


@pytest.mark.parametrize("agent", ["dbm", "dbm-policy", "dbm-value", "mlp", "stock", "random"])
def test_a_seed_repeats_a_run(small, tmp_path, agent):
    first, again, other = (
        train(small(agent=agent, seed=seed, episodes=2), tmp_path / str(index)) for index, seed in enumerate((1, 1, 2))
    )
    assert_same(first, again)
    assert first.rewards.tolist() != other.rewards.tolist()


@pytest.mark.parametrize("changes", [{}, {"agent": "stock"}, {"preset": "paper", "n_reads": 10}])
def test_an_extended_run_equals_an_unbroken_one(small, tmp_path, changes):
    train(small(episodes=2, **changes), tmp_path / "parts")
    assert_same(train(small(**changes), tmp_path / "parts", resume=True), train(small(**changes), tmp_path / "whole"))


def test_stock_is_plain_sb3_whatever_the_settings_say(small, short_episodes, tmp_path):
    with pytest.warns(
        UserWarning, match="`stock` ignores these settings: hidden, learning_rate, n_epochs, n_steps, preset"
    ):
        run = train(small(agent="stock", episodes=2, learning_rate=0.1, preset="paper", seed=3), tmp_path)
    model = PPO("MlpPolicy", make_vec("six-node", training_config=short_episodes), n_steps=64, seed=3)
    model.get_env().seed(env_seed(3, 0))
    for name, tensor in model.learn(128).policy.state_dict().items():
        np.testing.assert_allclose(weights(run)[f"policy.{name}"], tensor, atol=1e-6)


def test_valuing_a_rollout_at_once_changes_no_advantage(small, tmp_path):
    advantages = []
    for deferred in (True, False):
        settings = small(n_envs=2, n_steps=96, aids=False).resolved()
        learner = PPOLearner(settings, EpisodeLog(EnvSpec(settings).open_vec(2)), tmp_path)
        learner.callbacks = [Advantages(learner.model)] if deferred else []
        learner.advance(Logger(None, []))
        advantages.append(learner.model.rollout_buffer.advantages)
    assert np.abs(advantages[0]).max() > 0.005
    np.testing.assert_allclose(*advantages, atol=1e-5)


def test_episodes_hold_the_environments_own_returns(tmp_path):
    run = train(RunSettings(env="gym:CartPole-v1", episodes=7, n_envs=3, hidden=(8,), n_steps=16), tmp_path)
    assert len(run.rewards) == 7
    assert run.rewards.tolist() == [episode.steps for episode in run.episodes]  # CartPole pays 1 a step
    assert (tmp_path / "episodes.csv").read_text().startswith("episode,steps,reward,seconds\n1,")
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.value for event in events.Scalars("episode/reward")][:7] == run.rewards.tolist()
    assert events.Scalars("train/value_loss")


def test_compiling_does_not_count_towards_an_episodes_seconds():
    log, kernel, start = EpisodeLog(make_vec("ddos", 1)), numba.njit(lambda: 0), time.perf_counter()
    log.reset()
    kernel()
    while not log.episodes:
        log.step(np.zeros(1, np.int64))
    compiling = kernel.get_metadata(())["timers"]["compiler_lock"]
    assert 0 < log.episodes[0].seconds < time.perf_counter() - start - compiling


def test_tensorboard_shows_each_episode_once_after_a_resume(small, tmp_path):
    train(small(episodes=2), tmp_path / "run")
    shutil.copytree(tmp_path / "run", tmp_path / "earlier", ignore=shutil.ignore_patterns("tensorboard"))
    train(small(episodes=3), tmp_path / "run", resume=True)
    shutil.copytree(tmp_path / "earlier", tmp_path / "run", dirs_exist_ok=True)  # as if killed before its checkpoint
    train(small(), tmp_path / "run", resume=True)
    events = EventAccumulator(str(tmp_path / "run/tensorboard")).Reload()
    assert [event.step for event in events.Scalars("episode/reward")] == [1, 2, 3, 4]


def test_a_killed_run_resumes_to_the_same_result(small, qblue, tmp_path):
    settings = small(episodes=10_000)
    (tmp_path / "settings.yaml").write_text(settings.model_dump_json(exclude_unset=True))
    command = [Path(sys.executable).with_name("qblue"), "train", "--config", "settings.yaml", "--out", "killed"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and not (tmp_path / "killed/checkpoint.safetensors").exists():
            time.sleep(0.05)
        refused = qblue("train", "--out", tmp_path / "killed", "--force")
        process.kill()
    assert "Another command" in refused.stderr

    episodes = Run(tmp_path / "killed").info["episodes"] + 4
    assert qblue("train", "--out", tmp_path / "killed", "--resume", "--episodes", episodes).returncode == 0
    assert_same(Run(tmp_path / "killed"), train(small(episodes=episodes), tmp_path / "whole"))


def test_an_interrupt_loses_no_episode(small, tmp_path, monkeypatch):
    step = EpisodeLog.step_wait

    def interrupted(log):
        if len(log.episodes) == 3:
            raise KeyboardInterrupt
        return step(log)

    monkeypatch.setattr(EpisodeLog, "step_wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(small(), tmp_path)
    monkeypatch.undo()
    before = Run(tmp_path)
    assert (len(before.rewards), before.finished) == (3, False)
    assert train(small(), tmp_path, resume=True).episodes[:3] == before.episodes


def test_resuming_rebuilds_a_lost_episode_table(small, tmp_path):
    rewards = train(small(), tmp_path).rewards
    (tmp_path / "episodes.csv").write_text("episode,steps,reward,seconds\n")
    with pytest.raises(InputError, match="lost episodes"):
        Run(tmp_path).rewards.sum()
    np.testing.assert_equal(train(small(), tmp_path, resume=True).rewards, rewards)


def test_a_stored_run_is_kept_unless_replaced_on_purpose(small, tmp_path):
    train(small(episodes=1), tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="already holds a run"):
        train(small(), tmp_path)
    with pytest.raises(InputError, match="seed is 0, not 5"):
        train(small(seed=5), tmp_path, resume=True)
    with pytest.raises(InputError, match="Unknown environment"):
        train(small(env="sixnode"), tmp_path, force=True)
    assert len(Run(tmp_path).rewards) == 1
    assert train(small(seed=5, episodes=1), tmp_path, force=True).settings.seed == 5
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_run_is_not_resumed_on_an_edited_scenario(small, short_episodes, tmp_path):
    config = Path(shutil.copy(short_episodes, tmp_path))
    train(small(training_config=config, episodes=1), tmp_path / "run")
    config.write_text(config.read_text() + "all_ok: 1\n")
    with pytest.raises(InputError, match=r"short\.yaml has changed"):
        train(small(training_config=config), tmp_path / "run", resume=True)


def test_a_run_can_start_from_anothers_weights(small, tmp_path):
    source = train(small(), tmp_path / "source")
    frozen = train(small(init_from=source.path, seed=9, episodes=1, learning_rate=1e-20), tmp_path / "frozen")
    for name, array in weights(source).items():
        np.testing.assert_allclose(weights(frozen)[name], array, atol=1e-12)
    for changes, cause in [
        ({"env": "ddos", "training_config": None}, "no weights for the operation 'add ALLOW'"),
        ({"agent": "mlp"}, "agent is dbm, not mlp"),
        ({"hidden": (8, 9)}, "its hidden is"),
        ({"tied": False}, "its tied is True"),
    ]:
        with pytest.raises(InputError, match=cause):
            train(small(init_from=source.path, **changes), tmp_path / "misfit")


def test_weights_are_not_played_as_another_model(small, tmp_path):
    run = train(small(episodes=1), tmp_path)
    assert evaluate(run, episodes=1, learning_rate=1).returns == evaluate(run, episodes=1).returns
    for use in (evaluate, load_model):
        with pytest.raises(InputError, match="its estimator is"):
            use(run, estimator="marginals")


@pytest.mark.parametrize("agent", ["dbm", "mlp"])
def test_a_non_finite_loss_spares_the_checkpoint(small, tmp_path, agent, monkeypatch):
    before = train(small(agent=agent, episodes=2), tmp_path).episodes
    saved, update = (tmp_path / "checkpoint.safetensors").read_bytes(), PPO.train

    def diverge(model):
        model.ent_coef = np.inf
        update(model)

    with monkeypatch.context() as patch, pytest.raises(RunError, match="loss is not finite"):
        patch.setattr(PPO, "train", diverge)
        train(small(agent=agent), tmp_path, resume=True)
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == saved
    assert train(small(agent=agent), tmp_path, resume=True).episodes[:2] == before


@pytest.mark.parametrize(
    "settings", [{"env": "gym:FrozenLake-v1", "agent": "stock"}, {"env": "gym:CartPole-v1", "n_envs": 64, "hidden": 4}]
)
def test_a_run_without_an_update_does_not_pass_as_trained(tmp_path, settings):
    with pytest.raises(RunError, match="never made an update"):
        train(RunSettings(**settings, episodes=5), tmp_path)
    assert not Run(tmp_path).finished
    with pytest.raises(InputError, match="no trained agent"):
        evaluate(tmp_path)


def test_an_endless_episode_ends_an_evaluation_or_a_training(tmp_path, monkeypatch):
    run = train(RunSettings(env="gym:Walk-v0", agent="mlp", hidden=4, n_steps=2, episodes=3), tmp_path)
    monkeypatch.setattr("qblue.agents.blue.evaluation._ENDLESS_STEPS", 50)
    with pytest.raises(RunError, match="had not ended after"):
        evaluate(run, deterministic=True)
    monkeypatch.setattr("qblue.agents.blue.episode_log.ENDLESS_STEPS", 60)
    with pytest.raises(RunError, match="had not ended after 60 steps"):
        train(RunSettings(env="gym:Walk-v0", function=lambda observation: 0), tmp_path, force=True)


@pytest.mark.parametrize("fault", ["reward", "observation"])
def test_non_finite_input_is_named(tmp_path, fault):
    with pytest.raises(RunError, match=f"{fault} that is not finite in episode 3"):
        train(RunSettings(env=f"gym:Faulty-{fault}-v0", hidden=(4,)), tmp_path)
    assert Run(tmp_path).rewards.tolist() == [8, 8]


def test_a_format_1_run_still_opens_plays_and_resumes(tmp_path):
    folder = Path(shutil.copytree(Path(__file__).with_name("run-format-1"), tmp_path / "run"))
    recorded, run = json.loads((folder / "recorded.json").read_text()), Run(folder)
    policy = load_model(run).policy
    with torch.no_grad():
        probabilities = policy.get_distribution(torch.tensor(recorded["observations"])).distribution.probs
    np.testing.assert_allclose(probabilities, recorded["probabilities"], atol=0.01)
    assert len(evaluate(run, episodes=1).returns) == 1
    longer = train(run.settings.with_changes(episodes=len(run.rewards) + 1), folder, resume=True)
    assert longer.rewards[:-1].tolist() == recorded["rewards"]
