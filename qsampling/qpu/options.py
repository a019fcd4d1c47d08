"""The samplers' options. They are stored with runs and models, so none of them can hold a credential."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from ..errors import SamplerError
from .embedding import SEARCH_SECONDS

_TOKEN = re.compile(r"\w{2,4}-[0-9a-f]{40,}", re.IGNORECASE)
_NO_TOKENS = "A token belongs in Ocean's configuration (`dwave config create`) or in DWAVE_API_TOKEN"


def _fold(word: object) -> str:
    return str(word).strip().casefold().replace("-", "_")


class Options(BaseModel):
    """What `qpu` and `emulator` share.

    Attributes:
        solver: For `qpu`, a solver's name. For `emulator`, what `offline_solver` takes.
        budget: The most seconds of QPU access time that the ledger may reach.
        ledger: The file that counts them, across resumes and parallel runs. Without one, this sampler counts alone.
        chain_strength: Fixes what calibration would choose.
        refine: Gibbs sweeps to make on the CPU after each read.
        out_of_range: `stop`, or `shrink` the whole model until it fits the ranges, which gives hotter reads.
        search_seconds: The time limit of minorminer's search for an embedding.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    solver: Annotated[str, BeforeValidator(str)] | None = None
    budget: float | None = Field(None, ge=0)
    ledger: Path | None = None
    chain_strength: float | None = Field(None, gt=0)
    refine: int = Field(0, ge=0, le=100_000)
    out_of_range: Annotated[Literal["stop", "shrink"], BeforeValidator(_fold)] = "stop"
    search_seconds: float = Field(SEARCH_SECONDS, ge=0, le=86_400)

    @field_validator("*", mode="before")
    @classmethod
    def _is_no_token(cls, value: Any) -> Any:
        if _TOKEN.search(str(value)):
            raise ValueError(f"this looks like an API token. {_NO_TOKENS}")
        return value

    @classmethod
    def parse(cls, sampler: str, options: Mapping[str, Any]) -> Self:
        """Names match in any letter case, with `-` or `_`. Messages never repeat a value."""
        folded = {_fold(name): value for name, value in options.items()}
        if len(folded) < len(options):
            raise SamplerError(f"An option of the {sampler} sampler is given twice.")
        if unknown := sorted(folded.keys() - cls.model_fields.keys()):
            advice = _NO_TOKENS if "token" in unknown[0] else f"Choose from: {', '.join(cls.model_fields)}"
            raise SamplerError(f"The {sampler} sampler has no option {unknown[0]!r:.30}. {advice}.")
        try:
            return cls.model_validate(folded)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            raise SamplerError(f"The {sampler} sampler's option {first['loc'][0]}: {cause}.") from None


class QpuOptions(Options):
    """
    Attributes:
        timeout: The longest wait for one answer, in seconds.
    """

    timeout: float = Field(600.0, gt=0, le=86_400)


class EmulatorOptions(Options):
    """`beta`, `noise` and `sweeps` describe the emulated device. The rest of the path is not told them."""

    beta: float | None = Field(None, gt=0, le=1000)
    noise: float = Field(0.0, ge=0, le=1)
    sweeps: int = Field(30, ge=1, le=10_000)
