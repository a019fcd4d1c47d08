"""The files in a detector's folder, and how each is told from other files of the same name."""

from pathlib import Path

import numpy as np

from ...common.errors import InputError
from ...common.ownership import FileKind
from ...common.storage import read_arrays, write_arrays
from ...envs.nids import Reading
from .model import FORMAT_VERSION, MODEL_FILE, Detector

CHECKPOINT_FILE = "checkpoint.safetensors"
ROWS_FILE = "training-rows.safetensors"
LEDGER_FILE = "qpu-ledger.json"

_HEADER = rb'\A.{8}\{"__metadata__":.{,90}"header":"\{\\"format_version\\": \d+, '
_KINDS = {
    MODEL_FILE: FileKind("a detector", _HEADER + rb'\\"settings\\": \{[^\n]*?\}, \\"features\\": \[\{\\"name'),
    ROWS_FILE: FileKind("a detector's record of rows", _HEADER + rb'\\"fingerprint\\": [^,]*, \\"source\\"'),
    CHECKPOINT_FILE: FileKind("a detector's checkpoint", _HEADER + rb'\\"fingerprint\\": [^,]*, \\"done\\"'),
}


def check_folder(out: Path, *, may_replace: bool) -> None:
    """Refuses a folder in which a detector's files would replace other files, or an earlier detector unless it may."""
    for name, kind in _KINDS.items():
        kind.check_replaceable(out / name)
    if not may_replace and (out / CHECKPOINT_FILE).exists():
        raise InputError(f"{out} holds unfinished training. Carry on with --resume, or replace it with --force.")
    if not may_replace and (out / MODEL_FILE).exists():
        raise InputError(f"{out} holds a detector already; replace it with --force (in Python, force=True).")


def write_record(out: Path, fingerprint: str | None, hashes: np.ndarray, files: list[str]) -> None:
    header = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint, "source": {"files": files}}
    write_arrays(out / ROWS_FILE, {"hashes": hashes}, header)


class TrainingRecord:
    """What a detector's folder says of its training input, so that overlap is known and baselines can read it again.

    Attributes:
        hashes: The sorted `row_hashes` of that input. None if the folder no longer has them.
        files: Where it was.
        reading: How it was read.
    """

    def __init__(self, folder: Path, detector: Detector) -> None:
        self.hashes: np.ndarray | None = None
        self.files: list[str] = []
        self.reading = detector.reading
        if not (path := folder / ROWS_FILE).exists():
            return
        arrays, header = read_arrays(path, FORMAT_VERSION)
        hashes, source = arrays.get("hashes"), header.get("source")
        if hashes is None or hashes.ndim != 1 or hashes.dtype != np.uint64 or not len(hashes):
            raise InputError(f"{path} is damaged: it holds no row hashes.")
        if not (isinstance(source, dict) and isinstance(files := source.pop("files", None), list)):
            raise InputError(f"{path} is damaged: it names no files.")
        if header.get("fingerprint") == detector.info.fingerprint:
            self.hashes, self.files = hashes, list(map(str, files))
            self.reading = Reading.parse(source, path) if source else self.reading  # format 1 kept it here

    def has(self, hashes: np.ndarray) -> np.ndarray:
        """Whether training read each of the rows with these `row_hashes`."""
        if self.hashes is None:
            return np.zeros(len(hashes), bool)
        return self.hashes.take(np.searchsorted(self.hashes, hashes), mode="clip") == hashes
