"""What episodes of PrimAITE 3 and 4 came to, from the `info` of each of their steps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...common.settings import fold

Info = Mapping[str, Any]


class Attempts(NamedTuple):
    """How often an action was tried, and how often PrimAITE said that it succeeded."""

    tried: int
    succeeded: int


def is_idle(kind: str) -> bool:
    """Whether this is any release's name for doing nothing."""
    return fold(kind) in ("do_nothing", "donothing")


def reward_by_part(episodes: Sequence[Iterable[Info]]) -> dict[str, float]:
    """Each weighted part of the reward, summed over an episode and averaged over episodes."""
    parts: dict[str, float] = defaultdict(float)
    for episode in episodes:
        for info in episode:
            for name, reward in info["reward_parts"].items():
                parts[name] += reward / len(episodes)
    return dict(parts)


def red_attempts(episodes: Sequence[Iterable[Info]]) -> dict[str, Attempts]:
    """By kind, the actions of team RED in all the episodes, other than doing nothing."""
    moves = [move for episode in episodes for info in episode for move in moves_of("RED", info).values()]
    tried, succeeded = Counter(m["action"] for m in moves), Counter(m["action"] for m in moves if m["success"])
    return {kind: Attempts(count, succeeded[kind]) for kind, count in tried.most_common()}


def red_success_rate(episodes: Sequence[Iterable[Info]]) -> float | None:
    """The share of `red_attempts` that succeeded; None if there were none."""
    attempts = red_attempts(episodes).values()
    return sum(a.succeeded for a in attempts) / sum(a.tried for a in attempts) if attempts else None


def moves_of(team: str, info: Info) -> dict[str, Info]:
    """By agent, what the members of a team did in one step, other than nothing."""
    actions = info["agent_actions"].items()
    return {name: move for name, move in actions if move["team"] == team and not is_idle(move["action"])}
