"""A stored run: its settings, its episodes, and what it was trained on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ...common.errors import InputError
from ...common.storage import read_json, validated, write_json
from ...envs.settings import SCENARIO_SETTINGS
from ...envs.spec import EnvSpec, Input
from . import format_1
from .episodes import Episode, read_table, write_table
from .files import EPISODES, INFO, Copy, read_copies
from .settings import NEVER_STORED, RunSettings, stored_settings

FORMAT_VERSION = 2
_LIBRARIES = ("qblue", "stable-baselines3", "sb3-contrib", "torch", "gymnasium", "numpy", "numba", "dwave-system")


class _Info(BaseModel):
    """What we rely on in run.json."""

    episodes: int
    qpu_seconds: float
    settings: dict[str, Any]
    versions: dict[str, str] = {}
    input_checksums: dict[str, str] = {}
    scenario: dict[Literal["env", "training_config"], Copy] = {}


class Run:
    """A stored training run.

    Attributes:
        path: Its folder.
        info: The content of `run.json`.
        settings: Its settings, resolved. Files are named as they were typed; `env_spec` has their content.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        info = read_json(self.path / INFO, FORMAT_VERSION)
        checked = validated(self.path / INFO, _Info, info)
        self.info = format_1.migrate(info, self.path) if info["format_version"] == 1 else info
        self.settings = RunSettings.parse(stored_settings(self.info["settings"]), self.path / INFO).resolved()
        self.copies: dict[Any, Copy] = checked.scenario
        self._checksums: dict[str, str] = checked.input_checksums

    @property
    def untrained(self) -> bool:
        """Whether its agent is one that learns, and has not made a single update."""
        return self.settings.kind.learns and not self.info.get("updated")

    @property
    def finished(self) -> bool:
        return self.info["episodes"] >= self.settings.episodes and not self.untrained

    @property
    def qpu_seconds(self) -> float:
        """QPU access time; estimated from D-Wave's timing model when the sampler was the emulator."""
        return self.info["qpu_seconds"]

    @property
    def rewards(self) -> NDArray[np.float64]:
        """Each episode's undiscounted return, shape (episodes,)."""
        return np.array([episode.reward for episode in self.episodes])

    @property
    def seconds(self) -> NDArray[np.float64]:
        """Each episode's own wall time, updates included, shape (episodes,)."""
        return np.array([episode.seconds for episode in self.episodes])

    @cached_property
    def episodes(self) -> list[Episode]:
        return read_table(self.path / EPISODES, at_least=self.info["episodes"])

    @cached_property
    def env_spec(self) -> EnvSpec:
        """What it was trained on: its own copy or, where it has none, the original if that is unchanged."""
        found = EnvSpec(self.settings, read_copies(self.path, self.copies))
        try:
            changed = next((name for name in ("env", "training_config") if not self._is_as_trained(found, name)), None)
        except InputError as error:
            raise InputError(f"{self.path} has no copy of its scenario, so it needs the original. {error}") from None
        if changed:
            raise InputError(f"{getattr(self.settings, changed)} has changed since {self.path} began.")
        return EnvSpec(self.settings, found.inputs)

    @cached_property
    def scenario_id(self) -> str:
        """Equal for runs on the same scenario, whatever its files were called and whatever has become of them."""
        if "scenario_id" in self.info:
            return self.info["scenario_id"]
        with suppress(InputError):
            return self.env_spec.identity()
        return EnvSpec(self.settings).identity(self._checksums)

    def spec_under(self, given: Mapping[str, Any]) -> EnvSpec:
        """Its environment under other settings. These may also say where the files of a run without copies now lie."""
        with suppress(InputError):
            if not self.copies and (named := EnvSpec(self.settings).under(given)).identity() == self.scenario_id:
                self.env_spec = EnvSpec(self.settings, named.inputs)
        return self.env_spec.under(given)

    def carried_on(self, given: RunSettings, scenario: Mapping[str, Input] | None = None) -> RunSettings:
        """Its settings under those that were given explicitly, which may name its scenario but no other.

        `scenario` stands in for the files that they name.
        """
        named = {name: value for name, value in given.given.items() if name in SCENARIO_SETTINGS}
        for name in ("env", "training_config"):
            if named.get(name) == getattr(self.settings, name) and _is_missing(EnvSpec(given), name):
                named.pop(name, None)  # it is named as before, but from another folder
        if named and (EnvSpec(given, scenario) if scenario else self.spec_under(named)).identity() != self.scenario_id:
            was = self.settings.model_dump(include=set(named))
            causes = [f"its {name} is {was[name]}, not {now}" for name, now in named.items() if now != was[name]]
            edited = " or ".join(str(now) for name, now in named.items() if now and name in ("env", "training_config"))
            raise InputError(
                f"{self.path} has another scenario: {'; '.join(causes) or f'{edited} has changed since'}. "
                "Leave it unnamed to carry on with the one that is stored."
            )
        return self.settings.with_changes(**{k: v for k, v in given.given.items() if k not in SCENARIO_SETTINGS})

    def _is_as_trained(self, found: EnvSpec, setting: str) -> bool:
        now, before = found.inputs.get(setting), self._checksums.get(setting)
        if self.info["format_version"] == 1 and setting == "env" and now:
            if before is None:  # a built-in, or a path after `PrimAITE:` in another letter case
                return not found.settings.env.startswith("primaite:") or not Path(found.name).suffix
            if Path(found.name).is_dir():
                return format_1.schedule_checksum(Path(found.name)) == before
        return (now and now.checksum) == before


def _is_missing(spec: EnvSpec, setting: str) -> bool:
    with suppress(InputError):
        return spec.read(setting) is None
    return True


def write_run(
    folder: Path,
    settings: RunSettings,
    episodes: Sequence[Episode],
    sampler_statistics: Mapping[str, float],
    versions: Mapping[str, str],
    **facts: Any,
) -> None:
    """Writes `episodes.csv`, and then `run.json`, which vouches for it and also holds `facts`."""
    episodes = episodes[: settings.episodes]
    sampler = settings.sampler if settings.kind.is_sampled else None
    info = {
        "format_version": FORMAT_VERSION,
        "episodes": len(episodes),
        "sampler": sampler,
        "emulated": sampler == "emulator",
        "qpu_seconds": sampler_statistics.get("qpu_seconds", 0.0),
        "sampler_statistics": sampler_statistics,
        **facts,
        "settings": settings.model_dump(mode="json", exclude=settings.unused | NEVER_STORED),
        "versions": {**_versions(), **versions},
    }
    if not (folder / INFO).exists():  # without it, a kill would leave a table that we could not tell from a user's
        write_json(folder / INFO, info | {"episodes": 0})
    write_table(folder / EPISODES, episodes)
    write_json(folder / INFO, info)


def stored_copies(folder: Path) -> dict[str, Copy]:
    """The scenario files that the run in `folder` lists; none if there is no run, or it is damaged."""
    with suppress(InputError):
        return Run(folder).copies
    return {}


@cache
def _versions() -> dict[str, str]:
    return {"python": python_version()} | {name: version(name) for name in _LIBRARIES}
