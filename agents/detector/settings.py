"""What can be chosen about a detector."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ...common.settings import Settings

MAX_HIDDEN = 1024
MAX_SWEEPS = 100_000


class SamplingSettings(Settings):
    """Where reads come from: for the negative phase in training, and for the verdicts of a `paper` model.

    Attributes:
        k: Gibbs sweeps in CD-k, in PCD and in reconstruction.
        sampler: A name from `qsampling.SAMPLER_NAMES`.
        sampler_options: Passed to `qsampling.make_sampler`.
        n_reads: The sampler's reads for each gradient step, or for each verdict.
        qpu_budget: The most seconds of QPU access time to spend.
    """

    k: int | None = Field(default=None, ge=1, le=MAX_SWEEPS)
    sampler: Literal["gibbs", "exact", "mean-field", "annealing", "emulator", "qpu"] = "gibbs"
    sampler_options: dict[str, Any] = Field(default_factory=dict)
    n_reads: int | None = Field(default=None, ge=1, le=10_000)
    qpu_budget: float | None = Field(default=None, ge=0)

    @property
    def is_embedded(self) -> bool:
        return self.sampler in ("emulator", "qpu")

    def options(self, ledger: Path | None = None) -> dict[str, Any]:
        """The sampler's own options, with the budget and the ledger for those samplers that spend QPU time."""
        default = {"ledger": ledger} if ledger and self.is_embedded else {}
        return default | self.sampler_options | ({} if self.qpu_budget is None else {"budget": self.qpu_budget})

    @model_validator(mode="after")
    def _budget_has_a_use(self) -> Self:
        if self.qpu_budget is not None and not self.is_embedded:
            raise ValueError("a QPU budget needs the emulator or qpu sampler")
        return self


class DetectorSettings(SamplingSettings):
    """How to train. None means the preset's value.

    Attributes:
        preset: `default`, or `paper` for the published pipeline.
        false_alarm_rate: The share of held-out benign training rows that the threshold flags. Not for `paper`.
        novelty: `sensitive`, or `cautious` to flag less drift in benign traffic and catch fewer new attacks.
        hidden: Hidden units in each machine.
        steps: Gradient steps for each machine.
        negative_phase: `cd`, `pcd`, or `sampler` for fresh reads. Any sampler but `gibbs` implies `sampler`.
        max_rows: Training keeps at most this many benign rows, and as many attack rows.
        seed: Decides everything random.
        device: `cuda` trains on a GPU.
    """

    preset: Literal["default", "paper"] = "default"
    false_alarm_rate: float | None = Field(default=None, gt=0, lt=1)
    novelty: Literal["sensitive", "cautious"] | None = None
    hidden: int | None = Field(default=None, ge=1, le=MAX_HIDDEN)
    steps: int | None = Field(default=None, ge=1, le=100_000)
    negative_phase: Literal["cd", "pcd", "sampler"] | None = None
    max_rows: int = Field(default=200_000, ge=10)
    seed: int = Field(default=0, ge=0, lt=2**63)
    device: Literal["cpu", "cuda"] = "cpu"

    @property
    def phase(self) -> str:
        """Where the negative phase comes from."""
        return self.negative_phase or ("cd" if self.sampler == "gibbs" else "sampler")

    @property
    def sweeps(self) -> int:
        return self.k or (10 if self.preset == "paper" else 1)

    @property
    def reads(self) -> int:
        return self.n_reads or (10 if self.preset == "paper" else 64)

    @model_validator(mode="after")
    def _has_no_idle_setting(self) -> Self:
        if self.phase != "sampler" and self.sampler != "gibbs":
            raise ValueError(f"{self.phase} runs Gibbs chains, so it cannot use the {self.sampler} sampler")
        if self.phase != "sampler" and (self.n_reads or self.sampler_options):
            raise ValueError("reads and sampler options need another sampler, or the negative phase `sampler`")
        if self.preset == "paper" and (self.false_alarm_rate or self.novelty):
            raise ValueError("the paper preset decides by majority vote, so it takes no false alarm rate or novelty")
        return self
