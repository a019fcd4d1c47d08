"""Small JSON files that several processes share: the cache and the ledger."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from ...common.errors import InputError
from ...common.storage import read_json, write_file
from ..errors import SamplerError

FORMAT_VERSION = 1


def cache_path(kind: str, *key: object) -> Path:
    """Where the cache keeps one item. `QBLUE_CACHE` overrides the folder."""
    folder = Path(os.environ.get("QBLUE_CACHE") or platformdirs.user_cache_dir("qblue")).expanduser()
    return folder / "qpu" / kind / ("-".join(re.sub(r"[^\w.]", "_", str(part))[:60] for part in key) + ".json")


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Holds `path` against other processes. The system frees the lock of one that is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(f"{path}.lock").acquire(timeout=seconds, poll_interval=0.01)
    except filelock.Timeout:
        raise SamplerError(f"Another process has held {path} for {seconds:g} s.") from None
    with lock:
        yield


def store(path: Path, content: Mapping[str, Any]) -> None:
    write_file(path, json.dumps({"format_version": FORMAT_VERSION, **content}, allow_nan=False) + "\n")


def recall(path: Path) -> dict[str, Any]:
    """A cached item, or an empty dictionary if it is absent, damaged or from a later release."""
    with suppress(InputError):
        return read_json(path, FORMAT_VERSION)
    return {}
