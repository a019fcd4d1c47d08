"""Everything that decides a training run, in groups whose keys stand side by side."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from ...common.errors import suggest
from ...common.settings import fold
from ...envs.settings import SCENARIO_SETTINGS, EnvSettings
from ...qsampling.registry import SamplerSettings
from .hyperparameters import ONLY_FOR_A_DBM, Hyperparameters, preset_overrides
from .kinds import KINDS, Kind
from .own_code import CODE_SETTINGS, OwnCodeSettings

if TYPE_CHECKING:
    Agent = str
else:
    Agent = Literal[tuple(KINDS)]

# A stored run or study never supplies these: they choose a program, or what it writes.
NEVER_STORED = {"primaite_python", "primaite_logs", "env_factory", *CODE_SETTINGS}
# These say how long and where a run goes on, not what it learns.
MAY_DIFFER = {"episodes", "checkpoint_every", "device", "threads", "qpu_budget", *NEVER_STORED}

ROLLOUTS_IN_AN_UPDATE = 4  # more than `forecast.EXPECTED_FOR` + 1 would cost a QPU another round trip
STATES_AT_ONCE = 1024  # in one call of the value head


class RunSettings(OwnCodeSettings, Hyperparameters, SamplerSettings, EnvSettings):
    """The settings of `qblue train`. A `per_agent` key in a file holds further settings under each agent's name."""

    agent: Agent = Field(default="dbm", description="What to train.")
    preset: Literal["default", "paper"] = Field(default="default", description="paper is the published method.")
    episodes: int = Field(default=100, ge=1, le=10_000_000, description="Episodes to train for.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="Random seed.")
    n_envs: int = Field(default=1, ge=1, le=1024, description="Environments stepped together.")
    init_from: Path | None = Field(default=None, description="Start from this run's weights.")
    checkpoint_every: int = Field(default=10, ge=1, description="Episodes between checkpoints.")
    device: Literal["cpu", "cuda"] = Field(default="cpu", description="Where the heads run.")
    threads: int = Field(default=1, ge=1, le=1024, description="CPU threads.")

    @classmethod
    def read(cls, config: str | Path | None = None, **overrides: Any) -> Self:
        """Settings from a YAML file, then its `per_agent` entry for the chosen agent, then `overrides`."""
        given = {key: value for key, value in overrides.items() if value is not None}
        return super().read(config, **given).with_changes(**given)

    @model_validator(mode="wrap")
    @classmethod
    def _apply_per_agent(cls, data: Any, validate: Any) -> Any:
        if not isinstance(data, Mapping):
            return validate(data)
        key = next((key for key in data if fold(key) == "per_agent"), None)
        unset = Hyperparameters.model_fields  # an empty value leaves these to the preset
        data = {name: value for name, value in data.items() if value is not None or fold(name) not in unset}
        entries = data.pop(key, None) or {}
        if not (isinstance(entries, Mapping) and all(isinstance(entry, Mapping) for entry in entries.values())):
            raise ValueError("per_agent needs settings under each agent's name")
        for name, entry in entries.items():
            if fold(name) not in map(fold, KINDS) and not names_a_kind(entry):  # as a study's own agents do
                raise ValueError(f"per_agent: unknown agent {name!r}. {suggest(name, KINDS)}")
        if entries:
            common = cls.model_validate(data)
            own = next((entry for name, entry in entries.items() if fold(name) == fold(common.agent)), {})
            data = common.given | {fold(name): value for name, value in own.items()}
        return validate(data)

    def model_post_init(self, context: Any) -> None:
        """A preset's values count as defaults, not as given, so they follow a change of preset or agent."""
        if (self.algorithm or self.function) and "agent" not in self.model_fields_set:
            vars(self)["agent"] = "algorithm" if self.algorithm else "function"
            self.model_fields_set.add("agent")
        vars(self)["own_code"] = self.describe_code() or self.own_code
        overrides = preset_overrides(self.preset, self.kind)
        vars(self).update({name: overrides[name] for name in overrides.keys() - self.model_fields_set})

    @property
    def kind(self) -> Kind:
        return KINDS[self.agent]

    @property
    def unused(self) -> set[str]:
        """The settings that do not apply to this kind of agent."""
        names = set() if self.kind.is_tunable else {"preset", *Hyperparameters.model_fields}
        names |= set() if self.kind.is_own else set(OwnCodeSettings.model_fields)
        return names if self.kind.is_sampled else names | ONLY_FOR_A_DBM | SamplerSettings.model_fields.keys()

    def resolved(self) -> Self:
        """Those that apply to the agent, all counting as given, so that no later default can change them."""
        return self.parse(self.values_of(vars(self).keys() - self.unused))

    def conflicts_with(self, other: "RunSettings", only: set[str] | None = None) -> list[str]:
        """The settings that would make the two different experiments, each with both of its values.

        Their scenarios are not compared, since names say nothing of content: see `Run.scenario_id`.
        """
        free = dict.fromkeys(MAY_DIFFER | SCENARIO_SETTINGS, True) | {"sampler_options": {"out_of_range"}}
        exclude: Any = free | dict.fromkeys(self.unused, True)
        ours, theirs = (each.model_dump(mode="json", include=only, exclude=exclude) for each in (self, other))
        differing = ["agent"] if ours.get("agent") != theirs.get("agent") else ours
        return [f"{name} is {ours[name]}, not {theirs[name]}" for name in differing if ours[name] != theirs[name]]


def names_a_kind(entry: Mapping[str, Any]) -> bool:
    return bool({"agent", "algorithm", "function"} & set(map(fold, entry)))


def stored_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """What a stored file may supply of a run's settings. Any that have since been retired are left out."""
    known = RunSettings.model_fields.keys() - NEVER_STORED
    return {name: value for name, value in stored.items() if fold(name) in known}
