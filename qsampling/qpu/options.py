"""The samplers' options. They are stored with runs and models, so none of them can hold a credential."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ...common.errors import InputError
from ...common.settings import Settings, fold
from ..errors import SamplerError
from .embedding import SEARCH_SECONDS

_TOKEN = re.compile(r"\w{2,4}-[0-9a-f]{40,}", re.IGNORECASE)


class Options(Settings):
    """What `qpu` and `emulator` share.

    Attributes:
        solver: For `qpu`, a solver's name. For `emulator`, what `offline_solver` takes.
        budget: The most seconds of QPU access time that the ledger may reach.
        ledger: The file that counts them, across resumes and parallel runs. Without one, this sampler counts alone.
        auto_scale: Programs each machine as Ocean's defaults would, in place of calibrating. Reads are then not
            Boltzmann at the machine's temperature.
        chain_strength: Fixes what calibration would choose.
        refine: Gibbs sweeps to make on the CPU after each read.
        out_of_range: `stop`, or `shrink` the whole model until it fits the ranges, which gives hotter reads.
        search_seconds: The time limit of minorminer's search for an embedding.
    """

    solver: str | None = None
    budget: float | None = Field(default=None, ge=0)
    ledger: Path | None = None
    auto_scale: bool = False
    chain_strength: float | None = Field(default=None, gt=0)
    refine: int = Field(default=0, ge=0, le=100_000)
    out_of_range: Literal["stop", "shrink"] = "stop"
    search_seconds: float = Field(default=SEARCH_SECONDS, ge=0, le=86_400)

    @model_validator(mode="after")
    def _has_one_chain_strength(self) -> Self:
        if self.auto_scale and self.chain_strength is not None:
            raise ValueError("auto_scale takes Ocean's default chain strength, so leave out chain_strength")
        return self

    @classmethod
    def of(cls, sampler: str, options: Mapping[str, Any]) -> Self:
        """`parse`, after making sure that no message can repeat a token."""
        if any("token" in fold(name) or _TOKEN.search(f"{name} {value}") for name, value in options.items()):
            raise SamplerError(
                f"An option of the {sampler} sampler looks like an API token. A token belongs in Ocean's "
                "configuration (`dwave config create`) or in DWAVE_API_TOKEN."
            )
        plain = {name: str(value) if isinstance(value, Path) else value for name, value in options.items()}
        try:
            return cls.parse(plain, f"The {sampler} sampler's options")
        except InputError as error:
            raise SamplerError(str(error)) from None


class QpuOptions(Options):
    """
    Attributes:
        timeout: The longest wait for one answer, in seconds.
    """

    timeout: float = Field(default=600.0, gt=0, le=86_400)


class EmulatorOptions(Options):
    """`beta`, `noise` and `sweeps` describe the emulated device. The rest of the path is not told them."""

    beta: float | None = Field(default=None, gt=0, le=1000)
    noise: float = Field(default=0.0, ge=0, le=1)
    sweeps: int = Field(default=30, ge=1, le=10_000)
