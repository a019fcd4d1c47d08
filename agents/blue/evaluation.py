"""How well a stored agent does, and what it does."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import stdtrit
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError, RunError
from ...common.storage import replacing
from ...envs import network, primaite
from ...envs.factory import layout_of
from ...envs.primaite import insight
from .episode_log import EpisodeLog
from .episodes import Episode
from .learners import open_learner
from .loading import for_use
from .models import env_seed
from .references import reference_actor
from .run import Run
from .threads import using_threads
from .trace import Tracer, check_trace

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
        carried_over: On another network than its own, which of the agent's weights apply there.
        qpu_seconds: QPU access time; estimated from D-Wave's timing model when the sampler was the emulator.
        chain_break_fraction: None unless reads took the QPU path.
        defenders: Each one's mean return, if there are several. `returns` are their means.
        variants: By entry of a PrimAITE schedule, its `episodes` (from 1), `mean_return` and `do_nothing_return`.
        reward_parts: On PrimAITE 3 and 4, what each weighted part of the reward adds to the mean return.
        red_attempts: There too, by kind of action, how often Red `tried` it and how often it `succeeded`.
        red_success_rate: Of all those attempts; None if there were none.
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
    carried_over: str | None
    qpu_seconds: float
    chain_break_fraction: float | None
    defenders: dict[str, float]
    variants: dict[str, dict[str, Any]]
    reward_parts: dict[str, float]
    red_attempts: dict[str, dict[str, int]]
    red_success_rate: float | None


class _Game(NamedTuple):
    """By step, the action and the `info` of each defender, and their mean reward."""

    actions: list[list[int]]
    infos: list[list[dict[str, Any]]]
    rewards: list[float]


def evaluate(
    run: Run | str | Path,
    *,
    episodes: int = 20,
    seed: int = 0,
    deterministic: bool = False,
    do_nothing: bool = True,
    timeline: str | Path | None = None,
    trace: str | Path | None = None,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
    qpu_ledger: Path | None = None,
    **changes: Any,
) -> Evaluation:
    """Plays a stored agent without learning.

    Args:
        run: The run or its folder.
        episodes: How many episodes to play.
        seed: Decides the episodes and the agent's draws.
        deterministic: Always take the likeliest action. By default actions are drawn, as in training.
        do_nothing: Also play the same episodes doing nothing.
        timeline: Draw the first episode to this PNG, SVG or PDF file.
        trace: Write each step, with the agent's reasons for its action, to this CSV file.
        force: Replace an existing timeline or trace.
        progress: Called with the episodes done and wanted.
        qpu_ledger: A file in which several evaluations count their QPU time against one budget.
        **changes: Settings to replace, such as `env`, `primaite_python` or `sampler`.
    """
    run = run if isinstance(run, Run) else Run(run)
    settings, spec = for_use(run, changes | {"episodes": episodes, "seed": seed})
    if settings.kind.learns and run.untrained and not run.settings.init_from:
        raise InputError(f"{run.path} holds no trained agent: it never made an update.")
    seeds = [env_seed(settings.seed, _EVALUATION_STREAM, episode) for episode in range(settings.episodes)]
    if trace is not None:
        check_trace(Path(trace), force)
    with ExitStack() as stack:
        stack.enter_context(using_threads(settings.threads))
        log = stack.enter_context(closing(EpisodeLog(spec.open_vec(1))))
        if timeline is not None:
            _check_timeline(Path(timeline), log, force)
        layout, learner = layout_of(log), stack.enter_context(open_learner(settings, log, qpu_ledger))
        carried_over = learner.start_from(run) if settings.kind.learns else None
        most_steps = max(_ENDLESS_STEPS, layout.episode_steps or 10 * max((e.steps for e in run.episodes), default=0))

        actors = [learner.actor(deterministic)]
        if do_nothing and layout.idle_action is not None:
            actors.append(reference_actor("idle", log, seed))
        tracer = Tracer(log, learner) if trace is not None else None
        games: list[_Game] = []
        for actor in actors:
            if spec.family == "primaite":
                log.set_attr("details", actor is actors[0])
            venv = tracer if tracer and actor is actors[0] else log
            for episode_seed in seeds:
                games.append(_play(venv, actor, episode_seed, most_steps))
                if progress:
                    progress(len(games), len(actors) * len(seeds))
        statistics = learner.sampler.statistics() if learner.sampler else {}
        if tracer and trace is not None:
            tracer.write(Path(trace), progress)

    games, own, idle = games[: len(seeds)], log.episodes[: len(seeds)], log.episodes[len(seeds) :]
    counts = Counter(layout.action_names[action] for game in games for step in game.actions for action in step)
    if timeline is not None:
        with replacing(Path(timeline)) as scratch:
            _draw_timeline(log, games[0], seeds[0], scratch, f"{settings.own_code or settings.agent} on {settings.env}")
    returns = [episode.reward for episode in own]
    return Evaluation(
        env=settings.env,
        agent=settings.own_code or settings.agent,
        sampler=settings.sampler if settings.kind.is_sampled else None,
        deterministic=deterministic,
        returns=returns,
        mean_return=float(np.mean(returns)),
        interval=mean_interval(returns),
        do_nothing_return=_mean_return(idle),
        action_shares={name: count / counts.total() for name, count in counts.most_common()},
        carried_over=carried_over,
        qpu_seconds=statistics.get("qpu_seconds", 0.0),
        chain_break_fraction=statistics.get("chain_break_fraction"),
        defenders={name: float(np.mean([episode.defenders[name] for episode in own])) for name in log.defenders},
        variants={name: _variant(name, own, idle) for name in dict.fromkeys(e.variant for e in own) if name},
        **_insight(games),
    )


def mean_interval(values: list[float]) -> tuple[float, float] | None:
    """95%, by Student's t."""
    if len(values) < 2:
        return None
    margin = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values))
    return float(np.mean(values) - margin), float(np.mean(values) + margin)


def _check_timeline(path: Path, venv: VecEnv, force: bool) -> None:
    from ...envs.timeline import TIMELINE  # it loads matplotlib

    release = venv.get_attr("installation")[0].version if venv.has_attr("installation") else None
    if not (network.can_draw_timeline(venv) or (release and not release.startswith("2."))):
        raise InputError("A timeline needs the built-in simulator or PrimAITE 3 or 4: no other reveals Red's moves.")
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a timeline is a .png, .svg or .pdf file.")
    TIMELINE.check_replaceable(path, force=force)
    path.parent.mkdir(parents=True, exist_ok=True)


def _draw_timeline(venv: VecEnv, game: _Game, seed: int, path: Path, title: str) -> None:
    if network.can_draw_timeline(venv):
        network.draw_timeline(venv, [step[0] for step in game.actions], seed, path, title)
    else:
        primaite.draw_timeline([step[0] for step in game.infos], game.rewards, path, title)


def _play(venv: VecEnv, act: Callable[[Any], np.ndarray], seed: int, most_steps: int) -> _Game:
    venv.seed(seed)
    observations, game, done = venv.reset(), _Game([], [], []), False
    torch.manual_seed(seed)  # after the reset, which may reseed it
    while not done:
        if len(game.actions) == most_steps:
            raise RunError(
                f"An episode had not ended after {most_steps:,} steps: the agent is stuck, and the environment has no "
                "time limit. Register it with `max_episode_steps`, or leave out --deterministic."
            )
        chosen = act(observations)
        observations, rewards, (done, *_), infos = venv.step(chosen)
        game.actions.append(chosen.tolist())
        game.infos.append(infos)
        game.rewards.append(sum(rewards.tolist()) / len(rewards))
    return game


def _mean_return(episodes: list[Episode]) -> float | None:
    return float(np.mean([episode.reward for episode in episodes])) if episodes else None


def _variant(name: str, own: list[Episode], idle: list[Episode]) -> dict[str, Any]:
    return {
        "episodes": [number for number, episode in enumerate(own, 1) if episode.variant == name],
        "mean_return": _mean_return([episode for episode in own if episode.variant == name]),
        "do_nothing_return": _mean_return([episode for episode in idle if episode.variant == name]),
    }


def _insight(games: list[_Game]) -> dict[str, Any]:
    """What PrimAITE 3 and 4 report of each step. Defenders have rewards of their own, and see the same Red."""
    told = [game.infos for game in games if {"reward_parts", "agent_actions"} <= game.infos[0][0].keys()]
    of_each_defender = [own for infos in told for own in zip(*infos, strict=True)]
    of_the_first = [[step[0] for step in infos] for infos in told]
    return {
        "reward_parts": insight.reward_by_part(of_each_defender),
        "red_attempts": {kind: attempts._asdict() for kind, attempts in insight.red_attempts(of_the_first).items()},
        "red_success_rate": insight.red_success_rate(of_the_first),
    }
