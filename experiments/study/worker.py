"""Training processes, which are reused from run to run and end with their parent.

They are plain subprocesses that speak JSON lines. A `multiprocessing` pool would lose every run when one process
crashes, outlive a killed parent, import the user's script again, and be refused inside Dask's daemonic workers.
"""

import json
import os
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ... import agents
from ...common.errors import InputError, RunError
from ...envs.spec import Input

Progress = Callable[[int], None]

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class Request(BaseModel):
    """The arguments of `agents.train`, in a form that can be sent to another process."""

    settings: dict[str, Any]
    scenario: dict[str, Input]
    out: Path
    qpu_ledger: Path | None = None


def train_here(request: Request, progress: Progress) -> str | None:
    """Trains or resumes the run that `request` describes in this process. Returns why it failed, if it did."""
    try:
        agents.train(
            agents.RunSettings.parse(request.settings),
            request.out,
            resume=True,
            qpu_ledger=request.qpu_ledger,
            scenario=request.scenario,
            progress=lambda done, total: progress(done),
        )
    except (InputError, RunError, OSError, MemoryError) as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    return None


class WorkerPool:
    """Starts a process whenever a thread asks for a run and none is idle."""

    def __init__(self, threads: int) -> None:
        self._environment = os.environ | dict.fromkeys(_THREAD_LIMITS, str(threads))
        self._idle: queue.SimpleQueue[subprocess.Popen[str]] = queue.SimpleQueue()
        self._started: list[subprocess.Popen[str]] = []
        self._lock = threading.Lock()
        self._closed = False

    def train(self, request: Request, progress: Progress, cwd: Path | None = None) -> str | None:
        """`train_here` in one of the processes, with relative paths read from `cwd`."""
        process = self._borrow()
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError):  # it died, and its pipes with it
            print(json.dumps([request.model_dump_json(), str(cwd or Path.cwd())]), file=process.stdin, flush=True)
            for reply in map(json.loads, process.stdout):
                if not isinstance(reply, int):
                    self._idle.put(process)
                    return reply
                progress(reply)
        return f"Its process ended with status {_end(process)}. It may have been killed, or run out of memory."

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

    def reply(content: object) -> None:
        print(json.dumps(content), file=replies, flush=True)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        request, cwd = json.loads(requests.get())
        os.chdir(cwd)
        reply(train_here(Request.model_validate_json(request), reply))


if __name__ == "__main__":
    _serve()
