"""What can be chosen about a detector."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ...qsampling.registry import SamplerSettings

FALSE_ALARM_RATE = 0.02
_HIDDEN = 32
_DENSITY_STEPS, _PAPER_STEPS = 150, 2000


class SamplingSettings(SamplerSettings):
    """Where reads come from: for the negative phase in training, and for the verdicts of a `paper` model."""

    k: int | None = Field(
        default=None,
        ge=1,
        le=100_000,
        description="Gibbs sweeps in CD-k, PCD and paper verdicts. Default: 1; paper: 10.",
    )
    n_reads: int | None = Field(
        default=None, ge=1, le=10_000, description="Sampler reads per step or verdict. Default: 64; paper: 10."
    )

    @model_validator(mode="after")
    def _budget_has_a_use(self) -> Self:
        if self.qpu_budget is not None and not self.is_embedded:
            raise ValueError("a QPU budget needs the emulator or qpu sampler")
        return self


class DetectorSettings(SamplingSettings):
    """How to train. None means the preset's value."""

    preset: Literal["default", "paper"] = Field(default="default", description="paper is the published pipeline.")
    false_alarm_rate: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        description=f"Share of benign flows that may raise an alert. Default: {FALSE_ALARM_RATE}.",
    )
    hidden: int | None = Field(
        default=None, ge=1, le=1024, description=f"Hidden units in each RBM. Default: {_HIDDEN}; paper: 30 or 90."
    )
    steps: int | None = Field(
        default=None, ge=1, le=100_000, description="Gradient steps for each RBM. Default: by the number of rows."
    )
    negative_phase: Literal["cd", "pcd", "sampler"] | None = Field(
        default=None, description="Default: cd with gibbs, and fresh reads from any other sampler."
    )
    max_rows: int = Field(default=200_000, ge=10, description="Most benign rows kept, and most attack rows.")
    test_share: float = Field(
        default=0, ge=0, lt=1, description="Hold out this share of the distinct flows, and test on them."
    )
    seed: int = Field(default=0, ge=0, lt=2**63, description="Decides everything random.")
    device: Literal["cpu", "cuda"] = Field(default="cpu", description="Where the gradient steps run.")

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

    @property
    def generative_steps(self) -> int:
        """Each makes one call of the sampler, for `reads` reads of one problem. Training makes no other."""
        return self.steps or (_PAPER_STEPS if self.preset == "paper" else _DENSITY_STEPS)

    @property
    def hidden_units(self) -> int:
        """For the default preset."""
        return self.hidden or _HIDDEN

    @property
    def alarm_rate(self) -> float:
        return self.false_alarm_rate or FALSE_ALARM_RATE

    @model_validator(mode="after")
    def _has_no_idle_setting(self) -> Self:
        if self.phase != "sampler" and self.sampler != "gibbs":
            raise ValueError(f"{self.phase} runs Gibbs chains, so it cannot use the {self.sampler} sampler")
        if self.phase != "sampler" and (self.n_reads or self.sampler_options or self.solver):
            raise ValueError("reads and sampler options need another sampler, or the negative phase `sampler`")
        if self.preset == "paper" and self.false_alarm_rate:
            raise ValueError("the paper preset decides by majority vote, so it takes no false alarm rate")
        return self
