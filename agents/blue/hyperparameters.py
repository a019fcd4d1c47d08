"""The hyperparameters, and presets as overrides. docs/learning.md says how they were chosen."""

from typing import Any

from pydantic import Field, field_validator

from ...policies.settings import PAPER_HEADS, HeadSettings
from .kinds import Kind


class Hyperparameters(HeadSettings):
    """One set of defaults serves `dbm` and `mlp`. Names that SB3's PPO has mean what they do there."""

    aids: bool = Field(default=True, description="Use the training aids.")
    learning_rate: float = Field(default=0.037, gt=0, description="Adam's step size.")
    n_steps: int = Field(default=64, ge=0, le=65_536, description="Steps in a rollout; 0 is one episode.")
    batch_size: int = Field(default=64, ge=2)
    n_epochs: int = Field(default=1, ge=1, le=1000)
    gamma: float = Field(default=0.99, ge=0, le=1)
    gae_lambda: float = Field(default=0.74, ge=0, le=1)
    clip_range: float = Field(default=0.6, gt=0)
    ent_coef: float = Field(default=0.16, ge=0)
    target_kl: float = Field(default=0.0, ge=0, description="0 is no limit.")

    @field_validator("n_steps")
    @classmethod
    def _enough_steps(cls, value: int) -> int:
        if value == 1:
            raise ValueError("a rollout needs at least 2 steps (or 0 for one episode)")
        return value


ONLY_FOR_A_DBM = {"n_reads", "coupling_limit"}

# Stable-Baselines3's PPO defaults with one episode per rollout.
_STOCK: dict[str, Any] = {
    "aids": False,
    "learning_rate": 3e-4,
    "n_steps": 0,
    "batch_size": 64,
    "n_epochs": 10,
    "gamma": 0.99,
    "gae_lambda": 0.95,
    "clip_range": 0.2,
    "ent_coef": 0.0,
}


def preset_overrides(preset: str, kind: Kind) -> dict[str, Any]:
    """The values that replace the defaults."""
    if kind.heads is None:
        return _STOCK
    return _STOCK | PAPER_HEADS if preset == "paper" else {}
