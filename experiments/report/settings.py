"""The choices that a report leaves to its reader."""

from pydantic import Field, field_validator

from ...common.settings import Settings


class AnalysisSettings(Settings):
    """Those that a study is started with, and keeps."""

    target: float | None = Field(
        default=None, description="The return that counts as a plateau. Default: from the runs."
    )
    do_nothing: float | None = Field(default=None, description="The return of doing nothing. Default: measured.")
    baseline: str | None = Field(
        default=None, description="The agent to hold others against. Default: stock, or the first."
    )
    all_pairs: bool = Field(
        default=False, description="Test every pair, not only those with the baseline and dbm against mlp."
    )


class ReportSettings(AnalysisSettings):
    """
    Attributes:
        references: Curves to treat as `random` is treated: a line on the plot that sets no target and enters no pair.
    """

    references: tuple[str, ...] = ()
    episodes: int | None = Field(default=None, ge=1, description="Use only this many episodes of each run.")
    episode_steps: int | None = Field(
        default=None, ge=1, le=10**9, description="Turns PrimAITE's rewards per step into returns."
    )

    @field_validator("references", mode="before")
    @classmethod
    def _one_name(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names
