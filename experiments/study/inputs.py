"""The files that a run reads."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...agents import RunSettings
from ...envs import network
from ...envs.errors import InputError
from ...envs.settings import fold


def input_paths(settings: Mapping[str, Any]) -> dict[str, Path]:
    """The files and folders on this machine that a run's settings name, by setting."""
    env = settings["env"]
    kind, _, name = env.partition(":")
    named = {
        "env": None if fold(env) in map(fold, network.BUILT_IN) else name.strip() if fold(kind) == "primaite" else env,
        "training_config": settings["training_config"],
        "init_from": settings["init_from"],
        "sampler_options": settings["sampler_options"].get("solver"),
    }
    return {key: Path(path) for key, path in named.items() if path and isinstance(path, str) and Path(path).exists()}


def scenario_checksums(settings: RunSettings, earlier: Mapping[str, str]) -> dict[str, str]:
    """Checksums of the scenario's files. Refuses one that has changed, since old and new runs would not compare."""
    paths = input_paths(settings.model_dump(mode="json"))
    files = [paths[key] for key in ("env", "training_config") if key in paths and paths[key].is_file()]
    checksums = {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    if changed := [file for file, checksum in checksums.items() if earlier.get(file, checksum) != checksum]:
        raise InputError(f"{changed[0]} has changed since the first runs. Restore it, or choose another --out.")
    return checksums
