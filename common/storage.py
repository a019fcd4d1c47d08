"""Safe output: atomic writes, one writer per folder, and files that prove they are whole."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import filelock
import numpy as np
import safetensors
import safetensors.numpy
from pydantic import TypeAdapter, ValidationError

from .errors import InputError

LOCK_NAME = ".lock"

Content = TypeVar("Content")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` in one step, and only if the block succeeds."""
    scratch = path.with_name(f".{secrets.token_hex(4)}.partial.{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Writes atomically; text as UTF-8."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_file(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def read_json(path: Path, format_version: int) -> dict[str, Any]:
    """A stored JSON object whose `format_version` this release can read."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Is {path.parent} the right folder?") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}.") from error
    _check_version(path, content, format_version)
    return content


def validated(path: Path, kind: type[Content], content: Any) -> Content:
    """What was read from `path`, as the dataclass or model `kind`."""
    try:
        return TypeAdapter(kind).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> None:
    """Writes arrays and a JSON header (which holds `format_version`) as one safetensors file, with a checksum."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(header, allow_nan=False)
    write_file(path, safetensors.numpy.save(arrays, {"header": text, "sha256": _checksum(arrays, text)}))


def read_arrays(path: Path, format_version: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays and header that `write_arrays` stored. Refuses truncated, altered and newer files."""
    if not path.is_file():
        raise InputError(f"{path} does not exist. Is {path.parent} the right folder?")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        header = json.loads(metadata["header"])
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is truncated or damaged ({error}).") from error
    _check_version(path, header, format_version)
    if metadata.get("sha256") != _checksum(arrays, metadata["header"]):
        raise InputError(f"{path} was altered or damaged after it was saved: its checksum does not match.")
    return arrays, header


def check_resume_or_force(*, resume: bool, force: bool) -> None:
    if resume and force:
        raise InputError("--resume keeps what is stored and --force replaces it. Give only one.")


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Creates `folder` and holds it against other commands. The system frees the lock of a killed process."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK_NAME)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another command is writing to {folder}. Wait for it, or choose another --out.") from None
    try:
        for left_by_a_kill in folder.glob(".????????.partial.*"):
            left_by_a_kill.unlink()
        yield
    finally:
        lock.release()


def _check_version(path: Path, content: Any, newest: int) -> None:
    version = content.get("format_version") if isinstance(content, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{path} is damaged or is not a qblue file: it has no valid format_version.")
    if version > newest:
        raise InputError(f"{path} has format version {version}; this release reads up to {newest}. Upgrade qblue.")


def _checksum(arrays: Mapping[str, np.ndarray], header: str) -> str:
    digest = hashlib.sha256(header.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()
