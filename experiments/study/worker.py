"""Worker processes, which are reused from task to task and end with their parent.

They are plain subprocesses that take pickled tasks from their parent alone. A `multiprocessing` pool would lose every
run when one process crashes, outlive a killed parent, import the user's script again, and be refused inside Dask's
daemonic workers.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle

from ... import agents
from ...common.errors import InputError, RunError
from ...envs.spec import Input

Progress = Callable[[int], None]
Task = Callable[[Progress], Any]

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class Failure(str):
    """Why a task failed."""


@dataclass(frozen=True)
class Training:
    """The task of training or resuming one run."""

    settings: "agents.RunSettings"
    scenario: dict[str, Input]
    out: Path
    qpu_ledger: Path | None = None

    def __call__(self, progress: Progress) -> None:
        agents.train(
            self.settings,
            self.out,
            resume=True,
            qpu_ledger=self.qpu_ledger,
            scenario=self.scenario,
            progress=lambda done, total: progress(done),
        )


def run_here(task: Task, progress: Progress) -> Any:
    """The task's result, or its `Failure`."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* ignores these settings")  # a study's settings are for all its agents
            return task(progress)
    except (InputError, RunError, OSError, MemoryError) as error:
        return Failure(error)
    except Exception as error:
        traceback.print_exc()
        return Failure(f"{type(error).__name__}: {error}")


class WorkerPool:
    """Starts a process whenever a thread asks for a run and none is idle."""

    def __init__(self, threads: int) -> None:
        self._environment = os.environ | dict.fromkeys(_THREAD_LIMITS, str(threads))
        self._idle: queue.SimpleQueue[subprocess.Popen[str]] = queue.SimpleQueue()
        self._started: list[subprocess.Popen[str]] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(self, task: Task, progress: Progress, cwd: Path | None = None) -> Any:
        """`run_here` in one of the processes, with relative paths read from `cwd`."""
        try:
            request = _encode((cwd or Path.cwd(), sys.path, _encode(task)))
        except (pickle.PicklingError, TypeError) as error:
            return Failure(f"Your code cannot be sent to another process ({error}). Use --workers 1.")
        process = self._borrow()
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):  # it died, and its pipes with it
            print(request, file=process.stdin, flush=True)
            for is_last, reply in map(_decode, process.stdout):
                if is_last:
                    self._idle.put(process)
                    return reply
                progress(reply)
        return Failure(f"Its process ended with status {_end(process)}. It may have been killed, or run out of memory.")

    def release_idle(self) -> None:
        with suppress(queue.Empty):
            while True:
                _end(self._idle.get_nowait())

    def close(self) -> None:
        """Ends every process. Runs in progress keep their last checkpoint."""
        with self._lock:
            self._closed = True
        for process in self._started:
            process.kill()
        self.release_idle()

    def _borrow(self) -> subprocess.Popen[str]:
        with suppress(queue.Empty):
            while (process := self._idle.get_nowait()).poll() is not None:
                _end(process)
            return process
        with self._lock:
            if self._closed:
                raise RunError("The study was stopped.")
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                text=True,
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )
            self._started.append(process)
        return process


def _end(process: subprocess.Popen[str]) -> int:
    with suppress(OSError), process:
        process.kill()
    return process.wait()


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what libraries print must not mix with replies
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)  # the pipe closes when the parent ends, however it ends

    def reply(content: object, is_last: bool = False) -> None:
        print(_encode((is_last, content)), file=replies, flush=True)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        cwd, search_path, task = _decode(requests.get())
        os.chdir(cwd)
        sys.path += [folder for folder in search_path if folder not in sys.path]  # where the user's own modules lie
        reply(run_here(lambda progress, task=task: _decode(task)(progress), reply), is_last=True)


def _encode(content: object) -> str:
    return cloudpickle.dumps(content).hex()


def _decode(line: str) -> Any:
    return pickle.loads(bytes.fromhex(line))


if __name__ == "__main__":
    import_module(__spec__.name)._serve()  # under its own name, so that the parent knows a `Failure` again
