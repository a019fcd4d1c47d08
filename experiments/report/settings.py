"""The choices that a report leaves to its reader."""

from pydantic import Field

from ...common.settings import Settings


class ReportSettings(Settings):
    """
    Attributes:
        target: Replaces the shared target.
        do_nothing: Replaces the measured do-nothing return.
        baseline: The agent that ratios are taken against. By default `stock` or, without it, the first.
        episodes: Use only this many episodes of each run.
        episode_steps: Steps in an episode, which turn PrimAITE's averages per step into returns.
    """

    target: float | None = None
    do_nothing: float | None = None
    baseline: str | None = None
    episodes: int | None = Field(default=None, ge=1)
    episode_steps: int | None = Field(default=None, ge=1, le=10**9)
