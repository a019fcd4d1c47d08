"""A worker process as its parent sees it: requests, replies, and a clear error for every way of not replying."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from platformdirs import user_cache_path

from ...common.errors import InputError, RunError
from .worker.channel import Channel

TIMEOUT_VARIABLE = "QBLUE_PRIMAITE_TIMEOUT"
DEFAULT_TIMEOUT_SECONDS = 60.0
MAX_TIMEOUT_SECONDS = 86_400
START_PATIENCE = 5  # importing PrimAITE and reading a scenario may take this many timeouts
EXIT_SECONDS = 3.0
QUOTED_LINES = 8

_LAUNCHER = Path(__file__).with_name("launch_worker.py")


class WorkerProcess:
    """One interpreter that runs `worker/`. It has its own pipes, so nothing that PrimAITE prints can reach them.

    Args:
        python: The interpreter.
        logs: Pass what PrimAITE prints on to standard error. Otherwise it is kept only to be quoted in errors.

    Attributes:
        timeout: Seconds of silence after which the worker counts as hung.
    """

    def __init__(self, python: Path, logs: bool) -> None:
        self.timeout = _read_timeout()
        self._python = python
        self._awaited: str | None = None
        scratch = tempfile.mkdtemp(prefix="qblue-primaite-")
        # Not a TemporaryFile, which ignores append mode: the worker would write beyond the end after a truncation.
        self._printed = Path(scratch, "printed").open("a+b", buffering=0)  # noqa: SIM115
        (their_read, our_write), (our_read, their_write) = os.pipe(), os.pipe()
        self._requests = os.fdopen(our_write, "wb")
        files = (self._requests, os.fdopen(our_read, "rb"), self._printed)
        self._channel = Channel(our_read, our_write)
        try:
            self._process = subprocess.Popen(
                [python, _LAUNCHER, str(their_read), str(their_write), scratch],
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__ if logs else self._printed,
                stderr=subprocess.STDOUT,
                pass_fds=(their_read, their_write),
                env=worker_environment(),
                start_new_session=True,  # Ctrl-C is the parent's to handle, and a wrapper script dies with its child
            )
        except OSError as error:
            _clean_up(None, files, scratch)
            raise InputError(f"{python}: cannot run this interpreter: {error.strerror}.") from error
        finally:
            os.close(their_read)
            os.close(their_write)
        self._finalizer = weakref.finalize(self, _clean_up, self._process, files, scratch, os.getpid())

    @property
    def pid(self) -> int:
        return self._process.pid

    def send(self, do: str, **arguments: Any) -> None:
        """Starts a request, whose reply `receive` collects."""
        if self._awaited and self._finalizer.alive:  # an interrupted call left its reply unread
            self.receive()
        if self._requests.closed:
            raise RunError("This PrimAITE worker has been closed.")
        if do == "reset":
            self._printed.truncate(0)
        self._awaited = do
        with suppress(BrokenPipeError):  # `receive` explains it
            self._channel.send({"do": do, **arguments})

    def receive(self) -> tuple[dict[str, Any], bytearray]:
        """The reply and its payload. Any failure ends the worker.

        Raises:
            InputError: The installation or the scenario could not be opened.
            RunError: PrimAITE failed, died or hung during an episode.
        """
        timeout = self.timeout * (START_PATIENCE if self._awaited in ("probe", "survey", "open") else 1)
        try:
            reply, payload = self._channel.receive(timeout)
        except TimeoutError:
            _signal(self._process, signal.SIGTERM)  # it answers by printing where it is stuck
            # A wrapper script dies at once, so only the pipe's closing shows that the worker has finished.
            with suppress(EOFError, TimeoutError):
                while True:
                    self._channel.receive(EXIT_SECONDS)
            self._fail(f"no answer in {timeout:g} s ({TIMEOUT_VARIABLE} sets the limit).{self._last_words()}")
        except EOFError:
            self._fail(f"its process {_describe_exit(_wait(self._process))}.{self._last_words()}")
        if "error" in reply:
            self._fail(reply["error"])
        if "refusal" in reply:
            self._fail(f"{reply['refusal']}.")
        self._awaited = None
        return reply, payload

    def hang_up(self) -> None:
        """Tells the worker to leave, without waiting for it."""
        self._requests.close()

    def close(self) -> None:
        self._finalizer()

    def _last_words(self) -> str:
        self._printed.seek(max(0, self._printed.seek(0, os.SEEK_END) - 2000))
        lines = [line for line in self._printed.read().decode(errors="replace").splitlines() if line.strip()]
        return "\n  ".join([" Its last output:", *lines[-QUOTED_LINES:]]) if lines else ""

    def _fail(self, cause: str) -> NoReturn:
        self.close()
        if self._awaited == "probe":
            raise InputError(f"Cannot use PrimAITE in {self._python}: {cause}") from None
        if self._awaited == "open":
            raise InputError(cause) from None
        raise RunError(f"PrimAITE failed during a {self._awaited}: {cause}") from None


def _read_timeout() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE) or DEFAULT_TIMEOUT_SECONDS
    with suppress(ValueError):
        if 0 < float(text) <= MAX_TIMEOUT_SECONDS:
            return float(text)
    raise InputError(f"{TIMEOUT_VARIABLE}: expected seconds, above 0 and up to {MAX_TIMEOUT_SECONDS}, not {text!r}.")


def worker_environment() -> dict[str, str]:
    defaults = {
        "MPLCONFIGDIR": str(user_cache_path("qblue") / "matplotlib"),  # else a scratch home means a font scan each time
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    fixed = {"MPLBACKEND": "Agg", "PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
    return defaults | dict(os.environ) | fixed


def _describe_exit(status: int | None) -> str:
    if status is None:
        return "closed its pipe"
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"ended with status {status}"


def _signal(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)


def _wait(process: subprocess.Popen[bytes]) -> int | None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(EXIT_SECONDS)
    return process.returncode


def _clean_up(process: subprocess.Popen[bytes] | None, files: tuple[Any, ...], scratch: str, owner: int = 0) -> None:
    for file in files:
        file.close()
    if process:
        if os.getpid() != owner:  # a forked copy of the parent is exiting
            return
        _wait(process)
        _signal(process, signal.SIGKILL)
        process.wait()
    shutil.rmtree(scratch, ignore_errors=True)
