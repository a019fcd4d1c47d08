"""Reads runs of format 1, which named their scenario without storing it."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import safetensors

from ...common.settings import fold
from .files import CHECKPOINT

_UNLESS_STORED = {"level_actions": False, "coupling_limit": 0.0}  # the earliest runs lack these keys


def migrate(info: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The content of run.json as format 2 has it. `format_version` stays."""
    settings = _UNLESS_STORED | info["settings"]
    if settings.get("hidden"):  # `stock` and the references have no heads
        settings |= {"tied": False, "aids": bool(settings.get("reward_changes") or settings.get("scale_rewards"))}
        settings["estimator"] = settings.get("estimator") or "mean-energy"
    if fold(settings.get("env", "paper")) == "paper":
        settings["env"] = "paper-0.1"
    return info | {"settings": settings, "updated": _has_optimiser_state(folder / CHECKPOINT)}


def _has_optimiser_state(checkpoint: Path) -> bool:
    with suppress(OSError, safetensors.SafetensorError), safetensors.safe_open(checkpoint, "numpy") as file:
        return any(name.startswith("optimiser.") for name in file.keys())  # noqa: SIM118
    return True  # a study may be shared without its weights


def schedule_checksum(folder: Path) -> str:
    """It covered every YAML file in the folder."""
    return sha256(b"".join(map(Path.read_bytes, sorted(filter(Path.is_file, folder.rglob("[!.]*.y*ml")))))).hexdigest()
