"""What a training run asks of its sampler."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from ... import envs
from ...agents.blue.settings import STATES_AT_ONCE, RunSettings
from ...common.errors import InputError

Shape = tuple[int, int]


def parse_shape(text: str) -> Shape:
    """(85, 30) from `85x30`."""
    sides = re.fullmatch(r"\s*(\d{1,6})\s*[x\N{MULTIPLICATION SIGN}*, ]\s*(\d{1,6})\s*", text, re.IGNORECASE)
    if not sides or not int(sides[1]) + int(sides[2]):
        raise InputError(f"A shape is the visible and the hidden units, as in 85x30, not {text!r:.40}.")
    return int(sides[1]), int(sides[2])


def hidden_shape(hidden: Sequence[int]) -> Shape:
    """The two sides of a clamped DBM: its odd layers, and its even ones."""
    return sum(hidden[::2]), sum(hidden[1::2])


def sampled_settings(settings: RunSettings) -> RunSettings:
    if not settings.kind.is_sampled:
        raise InputError(f"`{settings.agent}` samples nothing, so it needs no QPU.")
    return settings


def episode_length(settings: RunSettings) -> int:
    with closing(envs.EnvSpec(settings).open()) as env:
        steps = envs.layout_of(env).episode_steps or (env.spec and env.spec.max_episode_steps)
    if not steps:
        raise InputError(f"{settings.env} states no episode length. Give --episode-steps.")
    return steps


def sampler_calls(settings: RunSettings, episode_steps: int) -> Counter[int]:
    """How many calls a whole run makes with each number of rows, if no state ever repeats."""
    n_envs, rollout_steps = settings.n_envs, settings.n_steps or episode_steps
    n_rollouts = -(-episode_steps * -(-settings.episodes // n_envs) // rollout_steps)
    has_policy, has_value = (head == "dbm" for head in settings.kind.heads or ())
    afresh = settings.estimator == "truncated"
    calls: Counter[int] = Counter()

    def in_batches(n_rows: int, batch_size: int, times: int) -> None:
        calls[batch_size] += times * (n_rows // batch_size)
        calls[n_rows % batch_size] += times

    if has_policy:
        calls[n_envs] += n_rollouts * rollout_steps
    if has_value:
        in_batches(rollout_steps * n_envs, max(1, STATES_AT_ONCE // n_envs) * n_envs, n_rollouts)
        calls[n_envs] += n_rollouts * (2 if afresh else 1)  # the states after a rollout's last step
        calls[1] += n_rollouts * rollout_steps // episode_steps * n_envs  # each episode's last state
    if afresh:
        passes = n_rollouts * settings.n_epochs * (has_policy + has_value)
        in_batches(rollout_steps * n_envs, settings.batch_size, passes)
    del calls[0]
    return +calls
