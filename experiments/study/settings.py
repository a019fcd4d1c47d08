"""Study files: which agents to run on which seeds, beside any of `qblue train`'s settings for all of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, model_validator
from pydantic_core import to_jsonable_python

from ...agents.blue.kinds import KINDS
from ...agents.blue.own_code import CODE_SETTINGS
from ...agents.blue.settings import NEVER_STORED, RunSettings, names_a_kind, stored_settings
from ...common.errors import InputError, suggest
from ...common.settings import Settings, fold
from ...envs.settings import EnvSettings
from ..report.settings import AnalysisSettings

MAX_RUNS = 20_000

_BUILT_IN = {fold(name): name for name in KINDS}
_STUDY_WIDE = {*EnvSettings.model_fields, "seed", "episodes", "qpu_budget", "threads", "per_agent"}
_OF_ONE_SITTING = {"workers", "cluster", *NEVER_STORED}
_PLURALS = {"agent": "agents", "seed": "seeds and first_seed", **dict.fromkeys(CODE_SETTINGS, "per_agent")}

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=48)]


class Plan(Settings):
    """What comparing and tuning share.

    Attributes:
        per_agent: Each agent's own settings, which win over the shared ones. A new name needs an `agent` key.
        shared: Every other key: `RunSettings` for all agents.
    """

    DEFAULT_AGENTS: ClassVar[tuple[str, ...]]

    agents: tuple[Name, ...] | None = Field(
        default=None,
        min_length=1,
        max_length=64,
        description="Names, with commas between. Default: stock,mlp,dbm; tune leaves out stock.",
    )
    per_agent: dict[Name, dict[str, Any]] = Field(default={}, max_length=64)
    seeds: int = Field(default=10, ge=1, le=MAX_RUNS, description="Runs for each agent.")
    first_seed: int = Field(default=0, ge=0, le=2**32 - MAX_RUNS, description="Seeds count up from here.")
    workers: int | None = Field(default=None, ge=1, le=4096, description="Runs at a time. Default: one for each core.")
    cluster: str | None = Field(default=None, description="Train on the Dask cluster whose scheduler has this address.")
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
        return self.shared.given | {name: value for name, value in self.given.items() if name != "shared"}

    def to_store(self) -> dict[str, Any]:
        """What `--resume` carries on with. The size of the study is there even where it was left to the defaults."""
        size = self.model_dump(include={"seeds", "first_seed", "trials", "search"}) | {"episodes": self.shared.episodes}
        entries = {name: {"agent": self.run_settings(name).agent} | self.entry(name) for name in self.per_agent}
        return to_jsonable_python(self.from_store(self.flat() | size | {"per_agent": entries}))

    @classmethod
    def from_store(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """What a stored study may supply: no program, no address, and nothing that has since been retired."""
        own = {name: value for name, value in stored.items() if name in cls.model_fields.keys() - _OF_ONE_SITTING}
        if isinstance(entries := own.get("per_agent"), Mapping):
            own["per_agent"] = {
                name: stored_settings(e) if isinstance(e, Mapping) else e for name, e in entries.items()
            }
        return stored_settings(stored) | own

    def over(self, earlier: Mapping[str, Any]) -> Self:
        """These settings, with what they leave out taken from `earlier`."""
        below, redefined = self.parse(earlier), set(map(fold, self.per_agent))
        kept = {name: entry for name, entry in below.per_agent.items() if fold(name) not in redefined}
        return self.parse(below.flat() | self.flat() | {"per_agent": kept | self.per_agent})

    def with_workers(self, workers: int | None) -> Self:
        """These settings for this machine alone."""
        return self.parse(self.flat() | {"cluster": None} | ({} if workers is None else {"workers": workers}))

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
        """One agent's settings, not yet resolved. Nothing that is shared changes how `stock` or a reference runs."""
        entry, built_in = self.entry(name), _BUILT_IN.get(fold(name))
        if study_wide := sorted(entry.keys() & _STUDY_WIDE):
            raise InputError(f"{name}: {study_wide[0]} is the same for all agents of a study.")
        if not built_in and not names_a_kind(entry):
            raise InputError(f"{name}: a custom agent needs a line such as `agent: dbm`.")
        own = RunSettings.parse(({"agent": built_in} if built_in else {}) | entry, name)
        if built_in not in (None, own.agent):
            raise InputError(f"{name} is a built-in agent and cannot be {own.agent}. Choose another name.")
        changes = own.given
        if not own.kind.is_tunable:
            if changes.keys() - {"agent", *(CODE_SETTINGS if own.kind.is_own else ())}:
                raise InputError(f"{name}: {own.agent} is never tuned or changed. For a variant, use `agent: mlp`.")
            changes |= {"n_envs": 1, "init_from": None}
        if changes.get("sampler", self.shared.sampler) != self.shared.sampler:
            changes = {"sampler_options": {}, "solver": None} | changes
        return self.shared.with_changes(**changes)

    def _unless_chosen(self) -> list[str]:
        return [name for name in self.DEFAULT_AGENTS if not KINDS[name].is_tunable] + list(self.per_agent)


class StudySettings(Plan, AnalysisSettings):
    """The settings of `qblue compare`."""

    DEFAULT_AGENTS = ("stock", "mlp", "dbm")


class TuneSettings(Plan):
    """The settings of `qblue tune`."""

    DEFAULT_AGENTS = ("dbm", "mlp")

    trials: int = Field(
        default=20, ge=1, le=MAX_RUNS, description="Trials for each agent. The first holds the defaults."
    )
    search: Literal["all", "learning-rate"] = Field(
        default="all", description="All that is not set, or the published search."
    )
    also: tuple[str, ...] = Field(
        default=(), max_length=16, description="A further scenario that the settings must suit. Repeatable."
    )
    seeds: int = Field(default=3, ge=1, le=MAX_RUNS, description="Runs in each trial.")
    first_seed: int = Field(default=100_000, ge=0, le=2**32 - MAX_RUNS, description="Apart from compare's seeds.")
