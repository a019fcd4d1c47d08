"""How well a stored agent does, and what it does."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import stdtrit
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError, RunError
from ...common.storage import refuse_to_replace, replacing
from ...envs import network
from ...envs.factory import layout_of
from .episode_log import EpisodeLog
from .learners import open_learner
from .loading import for_use
from .models import env_seed
from .references import reference_actor
from .run import Run
from .threads import using_threads

_EVALUATION_STREAM = 2**40  # apart from every seed that training gives its environments
_ENDLESS_STEPS = 10_000  # or ten times the longest episode of training, if that is more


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
    if run.untrained and not run.settings.init_from:
        raise InputError(f"{run.path} holds no trained agent: it never made an update.")
    settings, spec = for_use(run, changes | {"episodes": episodes, "seed": seed})
    seeds = [env_seed(settings.seed, _EVALUATION_STREAM, episode) for episode in range(settings.episodes)]
    with ExitStack() as stack:
        stack.enter_context(using_threads(settings.threads))
        log = stack.enter_context(closing(EpisodeLog(spec.open_vec(1))))
        if timeline is not None:
            _check_timeline(Path(timeline), log, force)
        layout, learner = layout_of(log), stack.enter_context(open_learner(settings, log, None))
        if settings.kind.learns:
            learner.start_from(run)
        most_steps = max(_ENDLESS_STEPS, layout.episode_steps or 10 * max((e.steps for e in run.episodes), default=0))

        actors = [learner.actor(deterministic)]
        if layout.idle_action is not None:
            actors.append(reference_actor("idle", log, seed))
        played: list[list[int]] = []
        for actor in actors:
            for episode_seed in seeds:
                played.append(_play(log, actor, episode_seed, most_steps))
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
        sampler=settings.sampler if settings.kind.is_sampled else None,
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


def _play(venv: VecEnv, act: Callable[[Any], np.ndarray], seed: int, most_steps: int) -> list[int]:
    """The actions of one episode."""
    venv.seed(seed)
    observations, actions, done = venv.reset(), [], False
    torch.manual_seed(seed)  # after the reset, which may reseed it
    while not done:
        if len(actions) >= most_steps * venv.num_envs:
            raise RunError(
                f"An episode had not ended after {most_steps:,} steps: the agent is stuck, and the environment has no "
                "time limit. Register it with `max_episode_steps`, or leave out --deterministic."
            )
        chosen = act(observations)
        observations, _, (done, *_), _ = venv.step(chosen)
        actions += chosen.tolist()
    return actions


def _mean_interval(values: list[float]) -> tuple[float, float] | None:
    if len(values) < 2:
        return None
    margin = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values))
    return float(np.mean(values) - margin), float(np.mean(values) + margin)
