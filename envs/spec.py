"""What `--env` and its options stand for: which kind of environment, and made from which files."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import gymnasium

from ..common.errors import InputError, suggest
from ..common.settings import fold
from ..common.yaml_files import read_limited, read_yaml
from . import network
from .settings import EnvSettings

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


class Input(NamedTuple):
    """The content of a scenario or training file, or of a schedule's folder.

    Attributes:
        entry: The file or folder to open, relative like the names of `files`.
        compat: The mode in which a built-in scenario is played.
    """

    entry: str
    files: dict[str, bytes]
    compat: str | None = None

    @property
    def checksum(self) -> str:
        return sha256(b"".join(self.files.values())).hexdigest()


@dataclass(frozen=True)
class EnvSpec:
    """An environment that can be opened.

    Attributes:
        settings: As the user gave them.
        copies: By setting (`env`, `training_config`), stored content that stands in for what the setting names.
    """

    settings: EnvSettings
    copies: Mapping[str, Input] = field(default_factory=dict)

    @property
    def family(self) -> Literal["network", "primaite", "gym", "python"]:
        prefix, colon, _ = self.settings.env.partition(":")
        return fold(prefix) if colon and fold(prefix) in ("primaite", "gym", "python") else "network"  # pyright: ignore

    @property
    def name(self) -> str:
        """The scenario's name or path, without its family's prefix."""
        text = self.settings.env
        if self.family == "network":
            return network.built_in_name(text) or text
        if not (name := text.partition(":")[2].strip()):
            raise InputError(f"{text!r} needs a name after a colon, as in primaite:data_manipulation.")
        return name

    @property
    def short_name(self) -> str:
        """The environment's part of a default folder's name."""
        built_in = self.family == "network" and network.built_in_name(self.name)
        return self.name.replace(":", "-") if built_in else Path(self.name).stem

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """By setting, all that the environment is made from. Gymnasium's and PrimAITE's own scenarios are not in it."""
        found = {setting: self.copies.get(setting) or self.read(setting) for setting in ("env", "training_config")}
        return {setting: content for setting, content in found.items() if content}

    def read(self, setting: str) -> Input | None:
        """What `setting` names, as it is now."""
        return self._read_scenario() if setting == "env" else _read_file(self.settings.training_config)

    def identity(self, checksums: Mapping[str, str] | None = None) -> str:
        """Equal for the same scenario, however its files are named. Known `checksums` stand in for those files."""

        def checksum(setting: str) -> str | None:
            if checksums and setting in checksums:
                return checksums[setting]
            content = self.read(setting) if checksums else self.inputs.get(setting)
            return content and content.checksum

        parts = self.family, checksum("env") or fold(self.name), checksum("training_config"), self._compat
        parts += (fold(self.settings.blue),) if self.settings.blue else ()
        return sha256(str(parts).encode()).hexdigest()

    def under(self, given: Mapping[str, Any]) -> EnvSpec:
        """This with other settings. The training file and mode carry over to the same scenario, or an edit of it."""
        own = self.settings.values_of(EnvSettings.model_fields)
        given = {name: value for name, value in given.items() if name in own}
        if "env" in given:
            new = EnvSpec(EnvSettings.parse({"env": given["env"]}))
            before, now = self.copies.get("env"), new.inputs.get("env")
            same_content = before and now and before.checksum == now.checksum
            if not (same_content or Path(new.name).name == Path(self.name).name):
                given = {"training_config": None, "compat": None, "blue": None} | given
        copies = {setting: content for setting, content in self.copies.items() if setting not in given}
        return EnvSpec(EnvSettings.parse(own | given), copies)

    def open(self) -> gymnasium.Env:
        """One environment with discrete actions."""
        return self._open(None)

    def open_vec(self, n_envs: int) -> VecEnv:
        if n_envs < 1:
            raise InputError(f"n_envs must be 1 or more, not {n_envs}.")
        return self._open(n_envs)

    def _open(self, n_envs: int | None) -> Any:
        if self.settings.blue and self.family != "primaite":
            raise InputError(f"--blue chooses among the defenders of real PrimAITE, and {self.settings.env} has one.")
        if self.family in ("gym", "python"):
            from stable_baselines3.common.vec_env import DummyVecEnv

            return DummyVecEnv([self._open_gym] * n_envs) if n_envs else self._open_gym()
        with self._on_disk() as (scenario, training_config):
            if self.family == "network":
                loaded = network.load_scenario(scenario, training_config, self._compat)
                return network.NetworkVecEnv(loaded, n_envs) if n_envs else network.NetworkEnv(loaded)
            from . import primaite

            make = partial(primaite.PrimaiteVecEnv, n_envs=n_envs) if n_envs else primaite.PrimaiteEnv
            python, logs = self.settings.primaite_python, self.settings.primaite_logs
            return make(scenario, training_config=training_config, python=python, logs=logs, blue=self.settings.blue)

    def _open_gym(self) -> gymnasium.Env:
        label = f"{self.family}:{self.name}"
        if self.settings.training_config or self.settings.compat:
            raise InputError(f"{label} takes no training config and no compatibility mode.")
        if ":" in self.name:  # Gymnasium would import what precedes the colon, and a stored run can supply it
            raise InputError(f"{label}: give the id alone. Import the module that registers it yourself.")
        if not (factory := partial(gymnasium.make, self.name) if self.family == "gym" else self.settings.env_factory):
            raise InputError(f"{label} is made by a function, which a run never stores. Give it in Python, as `env`.")
        try:
            env = factory()
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"{label}: {error}") from error
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"{label} returned a {type(env).__name__}, and not one Gymnasium environment.")
        count_actions(env.action_space, label)
        return env

    @property
    def _compat(self) -> str | None:
        if self.family != "network":
            return None
        return self.settings.compat or (
            self.copies["env"].compat if "env" in self.copies else network.own_compat(self.name)
        )

    @contextmanager
    def _on_disk(self) -> Iterator[tuple[str | Path, Path | None]]:
        """The scenario and the training file. Environments read them as they open, so copies need last no longer."""
        with tempfile.TemporaryDirectory(prefix="stored-scenario-") as scratch:
            for setting, content in self.copies.items():
                for name, data in content.files.items():
                    (path := Path(scratch, setting, name)).parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(data)
            paths = {setting: Path(scratch, setting, content.entry) for setting, content in self.copies.items()}
            yield paths.get("env") or self._known_name(), paths.get("training_config", self.settings.training_config)

    def _known_name(self) -> str:
        path = Path(self.name)
        if self.family == "network" and not (network.built_in_name(self.name) or path.suffix or path.is_file()):
            choices = [*network.BUILT_IN, "office:N", "FILE.yaml", "primaite:NAME", "gym:ID"]
            raise InputError(f"Unknown environment {self.name!r:.80}. {suggest(self.name, choices)}")
        return self.name

    def _read_scenario(self) -> Input | None:
        if self.family == "network":
            return (
                _read_built_in(self.name) if network.built_in_name(self.name) else _read_file(Path(self._known_name()))
            )
        path = Path(self.name).expanduser()
        if self.family == "primaite" and (path / "schedule.yaml").is_file():
            return _read_schedule(path)
        return _read_file(path) if self.family == "primaite" and path.is_file() else None


def count_actions(space: gymnasium.Space, owner: str) -> int:
    if not isinstance(space, gymnasium.spaces.Discrete) or space.start != 0:
        raise InputError(f"{owner} has the actions {space}; qblue needs Discrete actions that count from 0.")
    return int(space.n)


@lru_cache(maxsize=4)
def _read_built_in(name: str) -> Input:
    text = network.lay_down_text(name) or ""
    return Input(entry="built-in.yaml", files={"built-in.yaml": text.encode()}, compat=network.own_compat(name))


def _read_file(path: Path | None) -> Input | None:
    return path and Input(entry=path.name, files={path.name: read_limited(path.expanduser())})


def _read_schedule(folder: Path) -> Input:
    """schedule.yaml and the files that it names, which may lie beside its folder."""
    folder = folder.resolve()
    named = {
        Path(os.path.normpath(folder / text))
        for text in ("schedule.yaml", *_texts(read_yaml(folder / "schedule.yaml")))
    }
    paths = sorted(filter(Path.is_file, named))
    root = os.path.commonpath([path.parent for path in paths])
    files = {path.relative_to(root).as_posix(): read_limited(path) for path in paths}
    return Input(entry=folder.relative_to(root).as_posix(), files=files)


def _texts(data: Any) -> list[str]:
    if isinstance(data, dict | list):
        return [text for item in (data.values() if isinstance(data, dict) else data) for text in _texts(item)]
    return [data] if isinstance(data, str) else []
