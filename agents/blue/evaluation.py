"""How well a stored agent does, and what it does."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.utils import get_action_masks
from scipy.special import stdtrit
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError
from ...common.storage import refuse_to_replace, replacing
from ...envs import network
from ...envs.factory import layout_of
from .checkpoint import load_weights
from .learners import floor_actor
from .models import Model, env_seed, has_masks, make_model, open_envs
from .run import Run
from .settings import FLOORS, SAMPLED
from .threads import using_threads
from .wrappers import EpisodeLog

_EVALUATION_STREAM = 2**40  # apart from every seed that training gives its environments


@dataclass(frozen=True)
class Evaluation:
    """
    Attributes:
        sampler: The sampler that the agent used, if any.
        returns: Each episode's undiscounted return.
        interval: 95% Student's t interval of the mean; None for a single episode.
        do_nothing_return: Mean return of doing nothing in the same episodes; None if there is no such action.
        action_shares: The share of steps that each action took, by name, most used first.
    """

    env: str
    agent: str
    sampler: str | None
    deterministic: bool
    returns: list[float]
    mean_return: float
    interval: tuple[float, float] | None
    do_nothing_return: float | None
    action_shares: dict[str, float]


def evaluate(
    run: Run | str | Path,
    *,
    episodes: int = 20,
    seed: int = 0,
    deterministic: bool = False,
    timeline: str | Path | None = None,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **changes: Any,
) -> Evaluation:
    """Plays a stored agent without learning.

    Args:
        run: The run or its folder.
        episodes: How many episodes to play.
        seed: Decides the episodes and the agent's draws.
        deterministic: Always take the likeliest action. By default actions are drawn, as in training.
        timeline: Draw the first episode to this PNG, SVG or PDF file. Needs the built-in simulator.
        force: Replace an existing timeline.
        progress: Called with the episodes done and wanted.
        **changes: Settings to replace, such as `env`, `primaite_python` or `sampler`.
    """
    run = run if isinstance(run, Run) else Run(run)
    settings = run.settings.for_use(**changes, episodes=episodes, seed=seed)
    seeds = [env_seed(settings.seed, _EVALUATION_STREAM, episode) for episode in range(settings.episodes)]
    with ExitStack() as stack:
        stack.enter_context(using_threads(settings.threads))
        log = stack.enter_context(closing(EpisodeLog(open_envs(settings))))
        if timeline is not None:
            _check_timeline(Path(timeline), log, force)
        layout, generator = layout_of(log), np.random.default_rng(settings.seed)
        if settings.agent in FLOORS:
            act = floor_actor(settings.agent, log, generator)
        else:
            model = make_model(settings, log)
            if settings.agent in SAMPLED:
                stack.callback(model.policy.sampler.close)  # pyright: ignore
            load_weights(model, run, settings)
            act = _model_actor(model, log, deterministic)

        actors = [act] if layout.idle_action is None else [act, floor_actor("do-nothing", log, generator)]
        played: list[list[int]] = []
        for actor in actors:
            for episode_seed in seeds:
                played.append(_play(log, actor, episode_seed))
                if progress:
                    progress(len(played), len(actors) * len(seeds))

    rewards = [episode.reward for episode in log.episodes]
    returns, idle_returns = rewards[: len(seeds)], rewards[len(seeds) :]
    counts = Counter(layout.action_names[action] for actions in played[: len(seeds)] for action in actions)
    if timeline is not None:
        with replacing(Path(timeline)) as scratch:
            network.draw_timeline(log, played[0], seeds[0], scratch, f"{settings.agent} on {settings.env}")
    return Evaluation(
        env=settings.env,
        agent=settings.agent,
        sampler=settings.sampler if settings.agent in SAMPLED else None,
        deterministic=deterministic,
        returns=returns,
        mean_return=float(np.mean(returns)),
        interval=_mean_interval(returns),
        do_nothing_return=float(np.mean(idle_returns)) if idle_returns else None,
        action_shares={name: count / counts.total() for name, count in counts.most_common()},
    )


def _check_timeline(path: Path, venv: VecEnv, force: bool) -> None:
    if not network.can_draw_timeline(venv):
        raise InputError("A timeline needs the built-in simulator: other environments do not reveal Red's moves.")
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a timeline is a .png, .svg or .pdf file.")
    refuse_to_replace(path, force)
    path.parent.mkdir(parents=True, exist_ok=True)


def _model_actor(model: Model, venv: VecEnv, deterministic: bool) -> Callable[[Any], np.ndarray]:
    policy: Any = model.policy
    policy.set_training_mode(False)
    masked = has_masks(venv)

    @torch.no_grad()
    def act(observations: Any) -> np.ndarray:
        masks = {"action_masks": get_action_masks(venv)} if masked else {}
        distribution = policy.get_distribution(policy.obs_to_tensor(observations)[0], **masks)
        return distribution.get_actions(deterministic).cpu().numpy()

    return act


def _play(venv: VecEnv, act: Callable[[Any], np.ndarray], seed: int) -> list[int]:
    """The actions of one episode."""
    venv.seed(seed)
    observations, actions, done = venv.reset(), [], False
    torch.manual_seed(seed)  # after the reset, which may reseed it
    while not done:
        chosen = act(observations)
        observations, _, (done,), _ = venv.step(chosen)
        actions.append(int(chosen[0]))
    return actions


def _mean_interval(values: list[float]) -> tuple[float, float] | None:
    if len(values) < 2:
        return None
    margin = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values))
    return float(np.mean(values) - margin), float(np.mean(values) + margin)
