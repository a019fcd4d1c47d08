"""Everything that decides a training run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, JsonValue, field_validator, model_validator

from ...common.errors import suggest
from ...common.settings import Settings, fold
from .presets import preset_values

Agent = Literal["dbm", "dbm-policy", "dbm-value", "mlp", "stock", "do-nothing", "random"]
SamplerName = Literal["gibbs", "exact", "mean-field", "annealing", "emulator", "qpu"]

FLOORS = ("do-nothing", "random")
SAMPLED = ("dbm", "dbm-policy", "dbm-value")
# These say how long and where a run goes on, not what it learns.
MAY_DIFFER = {"episodes", "checkpoint_every", "device", "threads", "qpu_budget", "primaite_python", "primaite_logs"}

MAX_HIDDEN_UNITS = 8192
STATES_AT_ONCE = 1024  # in one call of the value head

Fraction = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Layers = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=16)]


class Hyperparameters(Settings):
    """Each is None until `RunSettings.resolved` gives it the preset's value. docs/training.md explains them."""

    hidden: Layers | None = None
    n_reads: Annotated[int, Field(ge=1, le=10_000)] | None = None
    estimator: Literal["marginals", "truncated"] | None = None
    level_actions: bool | None = None
    coupling_limit: NonNegative | None = None

    learning_rate: Positive | None = None
    n_steps: Annotated[int, Field(ge=0, le=65_536)] | None = None
    batch_size: Annotated[int, Field(ge=2)] | None = None
    n_epochs: Annotated[int, Field(ge=1, le=1000)] | None = None
    gamma: Fraction | None = None
    gae_lambda: Fraction | None = None
    clip_range: Positive | None = None
    ent_coef: NonNegative | None = None
    target_kl: NonNegative | None = None
    normalize_advantage: bool | None = None

    reward_changes: bool | None = None
    scale_rewards: bool | None = None
    centred: bool | None = None
    balanced_prior: bool | None = None
    barrier: bool | None = None
    settle_after: NonNegative | None = None
    action_cost: NonNegative | None = None
    salience: bool | None = None
    state_step: Positive | None = None
    action_step: Positive | None = None
    action_bias_step: Positive | None = None
    factored_step: NonNegative | None = None
    value_scale: Positive | None = None

    @field_validator("hidden", mode="before")
    @classmethod
    def _split_layers(cls, value: Any) -> Any:
        return str(value).replace(",", " ").replace("x", " ").split() if isinstance(value, str | int) else value

    @field_validator("hidden")
    @classmethod
    def _few_enough_units(cls, value: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if value and sum(value) > MAX_HIDDEN_UNITS:
            raise ValueError(f"the layers have more than the limit of {MAX_HIDDEN_UNITS:,} units in all")
        return value

    @field_validator("n_steps")
    @classmethod
    def _enough_steps(cls, value: int | None) -> int | None:
        if value == 1:
            raise ValueError("a rollout needs at least 2 steps (or 0 for one episode)")
        return value


class RunSettings(Hyperparameters):
    """The settings of `qblue train`. A `per_agent` key in a file holds further settings under each agent's name."""

    env: str = "paper"
    training_config: Path | None = None
    compat: Literal["primaite-2.0"] | None = None
    primaite_python: Path | None = None
    primaite_logs: bool = False

    agent: Agent = "dbm"
    preset: Literal["default", "paper"] = "default"
    sampler: SamplerName = "gibbs"
    sampler_options: dict[str, JsonValue] = {}  # noqa: RUF012
    qpu_budget: Positive | None = None

    episodes: int = Field(100, ge=1, le=10_000_000)
    seed: int = Field(0, ge=0, lt=2**32)
    n_envs: int = Field(1, ge=1, le=1024)
    init_from: Path | None = None
    checkpoint_every: int = Field(10, ge=1)
    device: Literal["cpu", "cuda"] = "cpu"
    threads: int = Field(1, ge=1, le=1024)

    @property
    def env_name(self) -> str:
        """The environment's part of a default folder's name."""
        return Path(self.env.split(":", 1)[-1]).stem

    @classmethod
    def read(cls, config: str | Path | None = None, **overrides: Any) -> Self:
        """Settings from a YAML file, then its `per_agent` entry for the chosen agent, then `overrides`."""
        given = {key: value for key, value in overrides.items() if value is not None}
        return super().read(config, **given).with_changes(**given)

    @model_validator(mode="wrap")
    @classmethod
    def _apply_per_agent(cls, data: Any, validate: Any) -> Any:
        key = next((key for key in data if fold(key) == "per_agent"), None) if isinstance(data, Mapping) else None
        if key is None:
            return validate(data)
        common = validate({name: value for name, value in data.items() if name != key})
        entries = data[key] or {}
        if not (isinstance(entries, Mapping) and all(isinstance(entry, Mapping) for entry in entries.values())):
            raise ValueError("per_agent needs settings under each agent's name")
        known = {fold(agent) for agent in get_args(Agent)}
        for name, entry in entries.items():
            if fold(name) not in known and "agent" not in map(fold, entry):  # a study's own agents name their kind
                raise ValueError(f"per_agent: unknown agent {name!r}. {suggest(name, get_args(Agent))}")
        own = next((entry for name, entry in entries.items() if fold(name) == fold(common.agent)), {})
        return validate(common.model_dump(exclude_unset=True) | {fold(name): value for name, value in own.items()})

    def with_changes(self, **changes: Any) -> Self:
        return self.parse(self.model_dump(exclude_unset=True) | {fold(name): value for name, value in changes.items()})

    def with_solver(self, solver: str | None) -> Self:
        return self.with_changes(sampler_options=self.sampler_options | {"solver": solver}) if solver else self

    def for_use(self, **changes: Any) -> Self:
        """Settings for playing a stored agent, under `changes`. The GPU and QPU time must be asked for anew."""
        changes = {name: value for name, value in changes.items() if value is not None}
        defaults: dict[str, Any] = {"n_envs": 1, "device": "cpu", "qpu_budget": None, "primaite_logs": False}
        if changes.get("env", self.env) != self.env:
            defaults |= {"training_config": None, "compat": None}
        if changes.get("sampler", self.sampler) != self.sampler:
            defaults["sampler_options"] = {}
        return self.with_changes(**defaults | changes).resolved()

    def resolved(self) -> Self:
        """These settings with the preset's values filled in, and those that the agent does not use put back."""
        values = dict.fromkeys(Hyperparameters.model_fields)
        if self.agent == "stock" or self.agent in FLOORS:
            values["preset"] = "default"
        else:
            given = self.model_dump(include=set(values), exclude_none=True)
            values = preset_values(self.preset, self.agent) | given
        if self.agent not in SAMPLED:
            values |= dict.fromkeys(["qpu_budget", "n_reads", "estimator", "level_actions", "coupling_limit"])
            values |= {"sampler": "gibbs", "sampler_options": {}}
        return self.model_copy(update=values)

    def conflicts_with(self, other: "RunSettings", only: set[str] | None = None) -> list[str]:
        """The settings that would make the two different experiments, each with both of its values."""
        exclude: dict[str, Any] = dict.fromkeys(MAY_DIFFER, True) | {"sampler_options": {"out_of_range"}}
        ours, theirs = (
            each.resolved().model_dump(mode="json", include=only, exclude=exclude) for each in (self, other)
        )
        return [f"{name} is {ours[name]}, not {theirs[name]}" for name in ours if ours[name] != theirs[name]]
