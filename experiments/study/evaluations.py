"""evaluation.json: how a study's agents did when `qblue evaluate` played them on each scenario."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ...common.ownership import FileKind
from .folder import read_stored, write_stored

EVALUATION = "evaluation.json"
EVALUATION_KIND = FileKind("a study's evaluation", rb'\A(?=.*"format_version").*"scenarios".*"chain_break_fraction"')


@dataclass
class AgentResult:
    """
    Attributes:
        returns: By run, its mean return.
        interval: 95% Student's t interval of their mean, over seeds; None for a single run.
        failures: By run, why it could not be played.
        sampler: The one that it played with, if any.
        qpu_seconds: Of all its runs; estimated if the sampler is the emulator.
        chain_break_fraction: The mean over its runs, if reads took the QPU path.
    """

    returns: dict[str, float]
    mean: float | None
    interval: tuple[float, float] | None
    failures: dict[str, str]
    sampler: str | None = None
    qpu_seconds: float = 0.0
    chain_break_fraction: float | None = None


@dataclass
class ScenarioResult:
    """Each run played `episodes`, those of `seed` plus its own. On these, doing nothing returns `do_nothing`."""

    env: str
    episodes: int
    seed: int
    deterministic: bool
    do_nothing: float | None
    agents: dict[str, AgentResult]


@dataclass
class StudyEvaluation:
    scenarios: list[ScenarioResult] = field(default_factory=list)

    @classmethod
    def read(cls, study: Path) -> Self:
        """Empty if the study has not been evaluated."""
        return read_stored(study / EVALUATION, cls) if EVALUATION_KIND.matches(study / EVALUATION) else cls()

    def write(self, study: Path) -> None:
        write_stored(study / EVALUATION, self)
