"""Runs on Dask with no shared disk: a run's inputs and checkpoint travel with its task, and its files come back."""

import json
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...agents.blue.files import INFO, check_run_replaceable, own_files
from ...agents.blue.run import stored_copies
from ...common.errors import InputError, RunError
from ...common.storage import sole_writer, write_file
from .worker import Progress, Training, WorkerPool

try:
    import distributed
except ImportError:
    raise InputError("--cluster needs Dask. Install it with: pip install 'qblue[cluster]'") from None

Files = dict[str, bytes]

CONNECT_SECONDS = 10
_RUN = "run"
_pools: dict[int, WorkerPool] = {}  # on a Dask worker, by thread count


class Cluster:
    """A connection to a scheduler. Dask itself restarts a run whose worker dies."""

    def __init__(self, address: str) -> None:
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            self._client.close()
            raise InputError(f"The Dask cluster at {address} has no workers.") from None
        self.n_threads = sum(self._client.nthreads().values())  # pyright: ignore[reportAttributeAccessIssue]

    def run(self, request: Training, progress: Progress) -> str | None:
        """Trains the run on a worker, and stores what comes back. Returns why it failed, if it did."""
        out, settings = request.out, request.settings.model_dump(mode="json", include={"init_from", "solver"})
        try:
            with sole_writer(out):
                check_run_replaceable(out, request.scenario, stored_copies(out))
                files, moved = _inputs(settings)
                files |= {f"{_RUN}/{name}": content for name, content in _with_settings(_run_files(out), moved).items()}
                # As one opaque value, because Dask would search a dictionary for the keys of other tasks.
                remote = Training(request.settings.with_changes(**moved), request.scenario, Path(_RUN))
                task = self._client.submit(_Task(remote, files).run, pure=False)
                returned, error = task.result()
                _store(out, _with_settings(returned, {name: settings[name] for name in moved}))
        except distributed.KilledWorker:
            return "Every Dask worker that tried it died."
        except Exception as failure:  # whatever a remote machine raises must spare the other runs
            return str(failure) if isinstance(failure, InputError | OSError) else f"{type(failure).__name__}: {failure}"
        return error

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(_release_idle, on_error="ignore")
        self._client.close()


class _Task:
    def __init__(self, request: Training, files: Files) -> None:
        self.request, self.files = request, files

    def run(self) -> tuple[Files, str | None]:
        """In a process of its own, since runs in one process would share torch's random generator."""
        threads = self.request.settings.threads
        pool = _pools.setdefault(threads, WorkerPool(threads))
        with tempfile.TemporaryDirectory(dir=distributed.get_worker().local_directory) as name:
            scratch = Path(name)
            _store(scratch, self.files)
            error = pool.run(self.request, lambda done: None, cwd=scratch)
            return _run_files(scratch / _RUN), error


def _release_idle() -> None:
    for pool in _pools.values():
        pool.release_idle()


def _inputs(settings: Mapping[str, Any]) -> tuple[Files, dict[str, Any]]:
    """The files that `settings` name besides the scenario, and the settings that point to their copies instead."""
    files, moved = {}, {}
    for name in ("init_from", "solver"):
        if settings.get(name) and (path := Path(settings[name])).exists():
            moved[name] = copy = f"inputs/{name}/{path.resolve().name}"
            own = {f"{copy}/{file}": content for file, content in _run_files(path).items()}
            files |= own if path.is_dir() else {copy: path.read_bytes()}
    return files, moved


def _run_files(folder: Path) -> Files:
    """With run.json last, as training writes them."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in own_files(folder, stored_copies(folder))}


def _with_settings(files: Files, changes: Mapping[str, Any]) -> Files:
    if INFO not in files or not changes:
        return files
    info = json.loads(files[INFO])
    info["settings"] |= changes
    return files | {INFO: f"{json.dumps(info, indent=2)}\n".encode()}


def _store(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if not (path := folder / name).resolve().is_relative_to(folder.resolve()):
            raise RunError(f"{name} lies outside the run's folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, content)
