"""How heads are built."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator

from ..common.errors import InputError
from ..common.settings import Settings

MAX_HIDDEN_UNITS = 8192

Layers = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=16)]

# The authors pool 100 reads from each of two copies on the chip.
PAPER_HEADS: dict[str, Any] = {"hidden": (64, 64), "n_reads": 200, "estimator": "published", "coupling_limit": 0.0}


class HeadSettings(Settings):
    """docs/method.md explains each."""

    hidden: Layers = Field(default=(16, 16), description="Units in each hidden layer, for each entity.")
    tied: bool = Field(default=True, description="Give every entity its own hidden units, and the same weights.")
    n_reads: int = Field(default=16, ge=1, le=10_000, description="Reads per sampled state.")
    estimator: Literal["mean-energy", "marginals", "truncated", "published"] = Field(
        default="mean-energy", description="How free energies follow from reads. Only mean-energy can be tied."
    )
    coupling_limit: float = Field(
        default=0.8, ge=0, description="The largest spectral norm of the couplings between hidden spins; 0 is no limit."
    )

    @classmethod
    def from_preset(cls, preset: str = "default", **changes: Any) -> Self:
        if preset not in ("default", "paper"):
            raise InputError(f"preset must be 'default' or 'paper', not {preset!r}.")
        return cls.parse((PAPER_HEADS if preset == "paper" else {}) | changes)

    @property
    def ties_entities(self) -> bool:
        return self.tied and self.estimator == "mean-energy"

    @property
    def samples_afresh(self) -> bool:
        """Whether every evaluation draws new reads, as published, and not only the first of a rollout."""
        return self.estimator in ("truncated", "published")

    @field_validator("hidden", mode="before")
    @classmethod
    def _split_layers(cls, value: Any) -> Any:
        return str(value).replace(",", " ").replace("x", " ").split() if isinstance(value, str | int) else value

    @field_validator("hidden")
    @classmethod
    def _few_enough_units(cls, value: tuple[int, ...]) -> tuple[int, ...]:
        if sum(value) > MAX_HIDDEN_UNITS:
            raise ValueError(f"the layers have more than the limit of {MAX_HIDDEN_UNITS:,} units in all")
        return value
