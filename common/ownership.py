"""Tells our own files from the user's, so that a command replaces or removes only what it wrote itself."""

import re
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError

_OPENING_BYTES = 2**20


@dataclass(frozen=True)
class FileKind:
    """One kind of file that we write. It is known by its content, so it stays ours when moved, copied or cut short.

    Attributes:
        name: For messages, such as "a run's checkpoint".
        signature: A regular expression that the first MiB of such files matches, and of no others.
    """

    name: str
    signature: bytes

    def matches(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return re.search(self.signature, file.read(_OPENING_BYTES), re.DOTALL) is not None

    def check_replaceable(self, path: Path, *, force: bool = True) -> None:
        """Call it before the work starts. Refuses a file of another kind, and without `force` one of this kind too."""
        if path.exists() and not self.matches(path):
            raise InputError(f"{path} is not {self.name} written by qblue, so it stays. Move it, or write elsewhere.")
        if path.exists() and not force:
            raise InputError(f"{path} exists already. Replace it with --force.")

    def remove(self, path: Path) -> None:
        """Removes `path` if it is of this kind."""
        if self.matches(path):
            path.unlink()
