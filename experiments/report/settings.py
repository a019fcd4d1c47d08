"""The choices that a report leaves to its reader."""

from pydantic import Field, field_validator

from ...common.settings import Settings


class ReportSettings(Settings):
    """
    Attributes:
        target: Replaces the shared target.
        do_nothing: Replaces the measured do-nothing return.
        baseline: The agent that ratios are taken against. By default `stock` or, without it, the first.
        all_pairs: Test every pair, and not only each agent against the baseline and `dbm` against `mlp`.
        references: Curves to treat as `random` is treated: a line on the plot that sets no target and enters no pair.
        episodes: Use only this many episodes of each run.
        episode_steps: Steps in an episode, which turn PrimAITE's averages per step into returns.
    """

    target: float | None = None
    do_nothing: float | None = None
    baseline: str | None = None
    all_pairs: bool = False
    references: tuple[str, ...] = ()
    episodes: int | None = Field(default=None, ge=1)
    episode_steps: int | None = Field(default=None, ge=1, le=10**9)

    @field_validator("references", mode="before")
    @classmethod
    def _one_name(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names
