"""Study files: which agents to run on which seeds, beside any of `qblue train`'s settings for all of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, JsonValue, StringConstraints, model_validator

from ...agents.blue.settings import FLOORS, Agent, RunSettings
from ...common.errors import InputError, suggest
from ...common.settings import Settings, fold

MAX_RUNS = 20_000
UNTUNED = ("stock", *FLOORS)

_BUILT_IN = {fold(name): name for name in get_args(Agent)}
_STUDY_WIDE = {"env", "training_config", "compat", "seed", "episodes", "qpu_budget", "threads", "per_agent"}
_PLURALS = {"agent": "agents", "seed": "seeds and first_seed"}

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=48)]


class Plan(Settings):
    """What comparing and tuning share.

    Attributes:
        agents: Built-in agents, and those that `per_agent` defines.
        per_agent: Each agent's own settings, which win over the shared ones. A new name needs an `agent` key.
        seeds: How many, counting up from `first_seed`.
        workers: Runs at a time. By default, as many as there are cores.
        cluster: The address of a Dask scheduler.
        shared: Every other key: `RunSettings` for all agents.
    """

    DEFAULT_AGENTS: ClassVar[tuple[str, ...]]

    agents: tuple[Name, ...] | None = Field(default=None, min_length=1, max_length=64)
    per_agent: dict[Name, dict[str, JsonValue]] = Field(default={}, max_length=64)
    seeds: int = Field(default=10, ge=1, le=MAX_RUNS)
    first_seed: int = Field(default=0, ge=0, le=2**32 - MAX_RUNS)
    workers: int | None = Field(default=None, ge=1, le=4096)
    cluster: str | None = None
    shared: RunSettings = RunSettings.parse({})

    @model_validator(mode="before")
    @classmethod
    def _unflatten(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        own_keys = cls.model_fields.keys() - {"shared"}
        own, shared = {}, {}
        for key, value in data.items():
            if fold(key) in _PLURALS:
                raise ValueError(f"{key!r} is for a single run. Use {_PLURALS[fold(key)]}")
            if fold(key) not in own_keys | RunSettings.model_fields.keys():
                raise ValueError(f"unknown setting {key!r}. {suggest(key, [*own_keys, *RunSettings.model_fields])}")
            if fold(key) in own or fold(key) in shared:
                raise ValueError(f"{key!r} is given twice")
            (own if fold(key) in own_keys else shared)[fold(key)] = value
        agents, entries = own.get("agents"), own.get("per_agent") or {}
        if isinstance(agents, str):
            own["agents"] = [name for name in agents.split(",") if name.strip()]
        if isinstance(agents, Mapping) and isinstance(entries, Mapping):
            own["agents"], entries = list(agents), {**entries, **{name: e for name, e in agents.items() if e}}
        if isinstance(entries, Mapping):
            entries = {name: entry or {} for name, entry in entries.items()}
        return own | {"per_agent": entries, "shared": RunSettings.parse(shared, "")}

    @model_validator(mode="after")
    def _check_entries(self) -> Self:
        if len(set(map(fold, self.per_agent))) < len(self.per_agent):
            raise ValueError("two agents' names differ only in spelling")
        for name in self.per_agent:
            self.run_settings(name)
        return self

    @classmethod
    def read(cls, config: str | Path | None = None, **overrides: Any) -> Self:
        """Settings from a study file, under those `overrides` that are not None."""
        given = {key: value for key, value in overrides.items() if value is not None}
        return cls.parse(given).over(super().read(config).flat())

    def flat(self) -> dict[str, Any]:
        """The settings that were given, as a study file would hold them."""
        given = self.model_dump(mode="json", exclude_unset=True)
        return given.pop("shared", {}) | given

    def over(self, earlier: Mapping[str, Any]) -> Self:
        """These settings, with what they leave out taken from `earlier`."""
        below, redefined = self.parse(earlier), set(map(fold, self.per_agent))
        kept = {name: entry for name, entry in below.per_agent.items() if fold(name) not in redefined}
        return self.parse(below.flat() | self.flat() | {"per_agent": kept | self.per_agent})

    @property
    def names(self) -> list[str]:
        """The chosen agents, each once and spelt as where it is defined."""
        defined = {fold(name): name for name in self.per_agent} | _BUILT_IN
        chosen = self.agents or (self._unless_chosen() if self.per_agent else self.DEFAULT_AGENTS)
        if unknown := [name for name in chosen if fold(name) not in defined]:
            raise InputError(f"Unknown agent {unknown[0]!r}. {suggest(unknown[0], defined.values())}")
        return list(dict.fromkeys(defined[fold(name)] for name in chosen))

    @property
    def seed_range(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)

    def entry(self, name: str) -> dict[str, Any]:
        """One agent's own settings."""
        entry = next((entry for key, entry in self.per_agent.items() if fold(key) == fold(name)), {})
        return {fold(key): value for key, value in entry.items()}

    def run_settings(self, name: str) -> RunSettings:
        """One agent's settings, not yet resolved. Nothing that is shared changes how `stock` or a floor runs."""
        entry, built_in = self.entry(name), _BUILT_IN.get(fold(name))
        if study_wide := sorted(entry.keys() & _STUDY_WIDE):
            raise InputError(f"{name}: {study_wide[0]} is the same for all agents of a study.")
        if not built_in and "agent" not in entry:
            raise InputError(f"{name}: a custom agent needs a line such as `agent: dbm`.")
        own = RunSettings.parse({"agent": built_in} | entry, name)
        if built_in not in (None, own.agent):
            raise InputError(f"{name} is a built-in agent and cannot be {own.agent}. Choose another name.")
        changes = own.model_dump(exclude_unset=True)
        if own.agent in UNTUNED:
            if changes.keys() != {"agent"}:
                raise InputError(f"{name}: {own.agent} is never tuned or changed. For a variant, use `agent: mlp`.")
            changes |= {"n_envs": 1, "init_from": None}
        if changes.get("sampler", self.shared.sampler) != self.shared.sampler:
            changes.setdefault("sampler_options", {})
        return self.shared.with_changes(**changes)

    def _unless_chosen(self) -> list[str]:
        return [name for name in self.DEFAULT_AGENTS if name in UNTUNED] + list(self.per_agent)


class StudySettings(Plan):
    """The settings of `qblue compare`: those of `Plan`, and the first three of `ReportSettings`."""

    DEFAULT_AGENTS = ("stock", "mlp", "dbm")

    target: float | None = None
    do_nothing: float | None = None
    baseline: str | None = None


class TuneSettings(Plan):
    """The settings of `qblue tune`. Its seeds lie apart from those that `compare` uses.

    Attributes:
        trials: For each agent. The first holds the defaults.
        search: All that is not set, or only the learning rate, which is all that the `paper` preset has.
    """

    DEFAULT_AGENTS = ("dbm", "mlp")

    trials: int = Field(default=20, ge=1, le=MAX_RUNS)
    search: Literal["all", "learning-rate"] = "all"
    seeds: int = Field(default=3, ge=1, le=MAX_RUNS)
    first_seed: int = Field(default=100_000, ge=0, le=2**32 - MAX_RUNS)
