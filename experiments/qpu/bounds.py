"""The calls of the sampler that an agent would make if no entity were ever in a state that it has met before."""

from collections import Counter
from math import ceil

from ...agents.blue.settings import ROLLOUTS_IN_AN_UPDATE, STATES_AT_ONCE, RunSettings
from ...policies.forecast import EXPECTED_FOR
from .rehearsal import Rehearsal


def in_playing(rehearsal: Rehearsal, n_rollouts: int, n_steps: int, n_players: int, n_heads: int) -> Counter[int]:
    """The policy head's calls, by their number of rows. If it samples ahead, it does so for all `n_heads`."""
    n_rows = n_players * rehearsal.n_entities
    if not rehearsal.samples_ahead:
        return Counter({n_rows: n_rollouts * n_steps})
    ahead = n_heads * (EXPECTED_FOR * n_steps * n_rows + rehearsal.n_entities)  # and the network at rest
    return Counter({n_heads * n_rows: n_rollouts * n_steps, ahead: n_rollouts})


def in_training(rehearsal: Rehearsal, settings: RunSettings, episode_steps: int, team_size: int) -> Counter[int]:
    """Both heads' calls, by their number of rows, if every episode has `episode_steps`."""
    for_policy, for_values = (head == "dbm" for head in settings.kind.heads or ())
    n_steps, n_players = max(stretch.steps for stretch in rehearsal.stretches), settings.n_envs * team_size
    n_rollouts, rollout = ceil(episode_steps * ceil(settings.episodes / settings.n_envs) / n_steps), n_steps * n_players
    n_heads, is_prepared = for_policy + for_values, for_policy and not settings.samples_afresh
    calls = in_playing(rehearsal, n_rollouts * for_policy, n_steps, n_players, n_heads)

    def evaluate(n_observations: int, times: int) -> None:
        whole, rest = divmod(n_observations, STATES_AT_ONCE)
        calls[STATES_AT_ONCE * rehearsal.n_entities] += whole * times
        calls[(rest + rehearsal.samples_ahead) * rehearsal.n_entities] += times

    most_kept = min(n_rollouts, ROLLOUTS_IN_AN_UPDATE if settings.aids else 1)
    batch = min(settings.batch_size * team_size, rollout)
    for kept in range(1, most_kept + 1):
        n_updates = 1 if kept < most_kept else n_rollouts - most_kept + 1
        evaluate(kept * rollout + n_players, n_updates * for_values)
        evaluate((kept - 1) * rollout + n_players, n_updates * is_prepared)
        if settings.samples_afresh:
            calls[kept * batch] += n_updates * settings.n_epochs * ceil(rollout / batch) * n_heads
    # An episode's last observation is judged too, for as long as its rollout is kept.
    evaluate(team_size, (settings.episodes + settings.n_envs - 1) * most_kept * (for_values + is_prepared))
    return Counter({n_rows: count for n_rows, count in calls.items() if n_rows and count})
