"""Small JSON files that several processes share: the cache and the ledger."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import platformdirs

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
    """Replaces `path` in one step. Call it inside `locked`."""
    scratch = path.with_name(f"{path.name}.partial")
    with scratch.open("w") as file:
        file.write(json.dumps({"format_version": FORMAT_VERSION, **content}, allow_nan=False) + "\n")
        file.flush()
        os.fsync(file.fileno())
    scratch.replace(path)


def recall(path: Path) -> dict[str, Any]:
    """A cached item, or an empty dictionary if it is absent, damaged or from a later release."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) and content.get("format_version") == FORMAT_VERSION else {}
