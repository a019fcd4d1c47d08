"""The hyperparameters, and presets as overrides. docs/learning.md says how they were chosen."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from ...common.settings import Settings
from .kinds import Kind

MAX_HIDDEN_UNITS = 8192

Fraction = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Layers = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=16)]


class Hyperparameters(Settings):
    """The defaults are those of `dbm`. docs/training.md explains each."""

    hidden: Layers = Field(default=(64, 64), description="Units in each hidden layer.")
    n_reads: int = Field(default=32, ge=1, le=10_000, description="Reads per sampled state.")
    estimator: Literal["marginals", "truncated"] = "marginals"
    level_actions: bool = True
    coupling_limit: NonNegative = 0.8

    learning_rate: Positive = Field(default=5.7e-3, description="Adam's step size.")
    n_steps: int = Field(default=128, ge=0, le=65_536)
    batch_size: int = Field(default=128, ge=2)
    n_epochs: int = Field(default=4, ge=1, le=1000)
    gamma: Fraction = 0.85
    gae_lambda: Fraction = 0.73
    clip_range: Positive = 0.23
    ent_coef: NonNegative = 0.013
    target_kl: NonNegative = 0.0
    normalize_advantage: bool = False

    reward_changes: bool = True
    scale_rewards: bool = True
    centred: bool = True
    balanced_prior: bool = True
    barrier: bool = True
    settle_after: NonNegative = 25.0
    action_cost: NonNegative = 0.12
    salience: bool = True
    state_step: Positive = 1.2
    action_step: Positive = 3.3
    action_bias_step: Positive = 9.3
    factored_step: NonNegative = 1.3
    value_scale: Positive = 0.01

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

    @field_validator("n_steps")
    @classmethod
    def _enough_steps(cls, value: int) -> int:
        if value == 1:
            raise ValueError("a rollout needs at least 2 steps (or 0 for one episode)")
        return value


ONLY_FOR_A_DBM = {"n_reads", "estimator", "level_actions", "coupling_limit"}

# Stable-Baselines3's PPO defaults with one episode per rollout, and no aids.
_STOCK: dict[str, Any] = {
    "learning_rate": 3e-4,
    "n_steps": 0,
    "batch_size": 64,
    "n_epochs": 10,
    "gamma": 0.99,
    "gae_lambda": 0.95,
    "clip_range": 0.2,
    "ent_coef": 0.0,
    "normalize_advantage": True,
    **dict.fromkeys(["reward_changes", "scale_rewards", "centred", "balanced_prior", "barrier", "salience"], False),
    **dict.fromkeys(["settle_after", "action_cost", "factored_step"], 0.0),
    **dict.fromkeys(["state_step", "action_step", "action_bias_step", "value_scale"], 1.0),
}
_PAPER = _STOCK | {"n_reads": 100, "estimator": "truncated", "level_actions": False, "coupling_limit": 0.0}

# From a search of its own, of the same size as the one that gave the defaults.
_WITH_MLP_POLICY = {
    "learning_rate": 2.1e-3,
    "gae_lambda": 0.63,
    "clip_range": 0.25,
    "ent_coef": 0.016,
    "state_step": 1.6,
    "action_step": 4.0,
    "action_bias_step": 13.0,
    "factored_step": 1.1,
}


def preset_overrides(preset: str, kind: Kind) -> dict[str, Any]:
    """The values that replace the defaults."""
    if kind.heads is None:
        return _STOCK
    if preset == "paper":
        return _PAPER
    return _WITH_MLP_POLICY if kind.heads[0] == "mlp" else {}
