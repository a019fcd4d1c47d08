"""The files in a run's folder, and how they are told from the user's."""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel

from ...common.errors import InputError
from ...common.ownership import FileKind
from ...common.storage import write_file
from ...common.yaml_files import read_limited
from ...envs.spec import Input

INFO = "run.json"
EPISODES = "episodes.csv"
CHECKPOINT = "checkpoint.safetensors"
LAYOUT = "layout.safetensors"
LEDGER = "qpu-ledger"
EVENTS = "tensorboard"
SCENARIO = "scenario"

# In the order of removal: the checkpoint is never left orphaned, and run.json vouches for the rest to the end.
FILE_KINDS = {
    CHECKPOINT: FileKind("a run's checkpoint", rb'\A(?=.*"sha256":).*"episodes":\{"dtype"'),
    LAYOUT: FileKind("a run's layout", rb'\A(?=.*"sha256":).*"codes.action_fields":'),
    EPISODES: FileKind("a run's episodes", rb"\A(\xef\xbb\xbf)?(episode,steps,reward,seconds|(episode[a-z,]*)?\Z)"),
    LEDGER: FileKind("a QPU ledger", rb'\A(?=.*"format_version").*"qpu_seconds"'),
    INFO: FileKind("a run's record", rb'\A(?=.*"format_version").*"sampler_statistics"'),
}


def _stays_inside(name: str) -> str:
    if Path(name).anchor or ".." in Path(name).parts:
        raise ValueError("it leads out of the run's folder")
    return name


Relative = Annotated[str, AfterValidator(_stays_inside)]


class Copy(BaseModel):
    """How run.json lists an `Input` that lies in scenario/SETTING/: its `files` are checksums."""

    entry: Relative
    files: dict[Relative, str]
    compat: str | None = None


def list_copies(inputs: Mapping[str, Input]) -> dict[str, Copy]:
    return {
        setting: Copy(
            entry=own.entry, files={name: _checksum(data) for name, data in own.files.items()}, compat=own.compat
        )
        for setting, own in inputs.items()
    }


def write_copies(folder: Path, inputs: Mapping[str, Input]) -> None:
    for setting, own in inputs.items():
        for name, data in own.files.items():
            (path := folder / SCENARIO / setting / name).parent.mkdir(parents=True, exist_ok=True)
            write_file(path, data)


def read_copies(folder: Path, copies: Mapping[str, Copy]) -> dict[str, Input]:
    """Those that are there in full and unchanged."""
    intact = intact_copies(folder, copies)
    found = {}
    for setting, copy in copies.items():
        with suppress(KeyError):
            files = {name: intact[folder / SCENARIO / setting / name] for name in copy.files}
            found[setting] = Input(entry=copy.entry, files=files, compat=copy.compat)
    return found


def intact_copies(folder: Path, copies: Mapping[str, Copy]) -> dict[Path, bytes]:
    found = {}
    for setting, copy in copies.items():
        for name, checksum in copy.files.items():
            with suppress(InputError):
                if _checksum(data := read_limited(path := folder / SCENARIO / setting / name)) == checksum:
                    found[path] = data
    return found


def check_run_replaceable(folder: Path, inputs: Mapping[str, Input], copies: Mapping[str, Copy]) -> None:
    """Refuses if a run on `inputs` would replace a file of the user's. `copies` are those of the run that is there."""
    for name, kind in FILE_KINDS.items():
        kind.check_replaceable(folder / name)
    ours = intact_copies(folder, copies)
    in_the_way = [
        path
        for setting, own in inputs.items()
        for name, data in own.files.items()
        if (path := folder / SCENARIO / setting / name).exists() and path not in ours and read_limited(path) != data
    ]
    if (folder / EPISODES).exists() and not holds_run(folder):
        in_the_way.append(folder / EPISODES)
    if in_the_way:
        raise InputError(f"{in_the_way[0]} was not written by this run, so it stays. Move it, or write elsewhere.")


def holds_run(folder: Path) -> bool:
    return any(FILE_KINDS[name].matches(folder / name) for name in (INFO, CHECKPOINT))


def own_files(folder: Path, copies: Mapping[str, Copy]) -> list[Path]:
    """In the order in which to remove them."""
    if not holds_run(folder):
        return []
    events = folder.glob(f"{EVENTS}/events.out.tfevents.{'[0-9]' * 19}")  # TensorBoard's own names go on with a host
    named = [folder / name for name, kind in FILE_KINDS.items() if kind.matches(folder / name)]
    return [*events, *intact_copies(folder, copies), *named]


def _checksum(data: bytes) -> str:
    return sha256(data).hexdigest()
