"""From the paths that a user names to streams of bytes: folders, gzip and zip."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...common.errors import InputError

MAX_EXPANSION = 250
EXPANSION_ALLOWANCE = 8 * 2**20  # up to this size, any ratio is harmless
MAX_ZIP_MEMBERS = 10_000

# bz2, xz and zst cannot be read. They are listed so that a folder's flows are refused, not passed over.
# Of the many logs that Zeek and Suricata leave in a folder, only one each holds flows.
_FLOW_FILE = re.compile(
    r"""(?!.*\.log\.gz$).*\.(csv|tsv|txt|data|arff|parquet|pq|binetflow|gz|zip|bz2|xz|zst)
      | (.*[/_.])?(conn([._].*)?\.(log|json)(\.labell?ed)? | eve([-._].*)?\.json)(\.gz)?""",
    re.VERBOSE | re.IGNORECASE,
)
_CLUTTER = re.compile(r"(?i)\..*|__macosx|(readme|licen[cs]e)(\..*)?")

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass
class Source:
    """One table's bytes, decompressed as they are read.

    Attributes:
        name: The file's path, followed by the member's name for a zip archive.
        path: The file, if it holds these very bytes.
        stored_bytes: How far into the file on disk the reading has come.
    """

    name: str
    path: Path | None
    stream: IO[bytes] | gzip.GzipFile
    stored_bytes: Callable[[], int]
    is_parquet: bool

    def read(self, size: int) -> bytes:
        content = self.stream.read(size)
        check_expansion(self.stream.tell(), self.stored_bytes(), self.name)
        return content


def list_files(paths: Paths) -> list[Path]:
    """The files named, with each folder replaced by the flow files in and below it, in order of name."""
    files = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        with naming_failures(str(path)):
            if path.is_dir():
                found = list(_walk(path, set()))
                if not found:
                    raise InputError(
                        f"{path}: the folder holds no CSV, text, ARFF, Parquet, gzip or zip file, nor a sensor's log."
                    )
                files += found
            else:
                files.append(path)
    for file in files:
        if not file.is_file():
            raise InputError(f"{file}: {'not a regular file' if file.exists() else 'no such file or folder'}.")
    if not files:
        raise InputError("No flow files were given.")
    return files


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for path in sorted(path for path in folder.iterdir() if not _CLUTTER.fullmatch(path.name)):
        if not path.is_dir():
            if _FLOW_FILE.fullmatch(path.name):
                yield path
        elif path.resolve() not in visited:  # links can form a loop
            yield from _walk(path, visited)


def open_sources(path: Path) -> Iterator[Source]:
    """The tables in a file, each open until the next is asked for. Formats are told by content, not by name."""
    with path.open("rb") as file:
        if not file.peek(4).startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield _source(str(path), file, file.tell, path)
            return
        with zipfile.ZipFile(file) as archive:
            expanded = 0
            for member in _flow_members(archive, path):
                with archive.open(member) as stream:
                    name = f"{path}/{repr(member.filename)[1:-1]}"
                    source = _source(name, stream, file.tell, None)
                    yield source
                    expanded += source.stream.tell()
                    check_expansion(expanded, path.stat().st_size, str(path))


def _source(name: str, stream: IO[bytes], stored_bytes: Callable[[], int], path: Path | None) -> Source:
    peekable: gzip.GzipFile = stream  # pyright: ignore[reportAssignmentType]
    if peekable.peek(4).startswith(b"\x1f\x8b"):
        peekable, path = gzip.GzipFile(fileobj=stream), None
    return Source(name, path, peekable, stored_bytes, peekable.peek(4).startswith(b"PAR1"))


def _flow_members(archive: zipfile.ZipFile, path: Path) -> list[zipfile.ZipInfo]:
    if len(archive.infolist()) > MAX_ZIP_MEMBERS:
        raise InputError(f"{path}: the archive is past the limit of {MAX_ZIP_MEMBERS:,} members.")
    files = [
        member
        for member in sorted(archive.infolist(), key=lambda member: member.filename)
        if not member.is_dir()
        and not any(_CLUTTER.fullmatch(part) for part in member.filename.split("/") if part != ".")
    ]
    members = files if len(files) == 1 else [member for member in files if _FLOW_FILE.fullmatch(member.filename)]
    if not members:
        raise InputError(f"{path}: the archive holds no CSV, text, ARFF or Parquet file. Save a spreadsheet as CSV.")
    check_expansion(sum(member.file_size for member in members), path.stat().st_size, str(path))
    for member in members:
        # zipfile does not bound what one read of bzip2 or LZMA data expands to.
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path}: {member.filename!r} is encrypted or unusually compressed. Unpack it first.")
    return members


def check_expansion(expanded: int, stored: int, name: str) -> None:
    if expanded > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * stored):
        raise InputError(
            f"{name}: it expands past the limit of {MAX_EXPANSION} times its size. If it is genuine, save it as CSV."
        )


@contextmanager
def naming_failures(name: str) -> Iterator[None]:
    """Reports a failure to read or unpack as an `InputError` that names the file."""
    try:
        yield
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{name}: the archive is truncated or damaged ({str(error)!r:.200}).") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}.") from error
