"""The worker's life: it answers requests until its parent lets go, and it never outlives that parent.

Arguments: the descriptors to read and write, and a scratch folder that it removes on leaving.
"""

from __future__ import annotations

import faulthandler
import os
import select
import shutil
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from .channel import Channel
from .service import Service

GRACE_SECONDS = 2  # to finish a step and write logs once the parent has gone


def main(read_fd: int, write_fd: int, scratch: str) -> None:
    def leave(status: int) -> NoReturn:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(status)

    def leave_with_parent() -> None:
        pipe = select.poll()
        pipe.register(read_fd, select.POLLHUP)
        pipe.poll()
        time.sleep(GRACE_SECONDS)
        leave(1)

    def say_where_and_leave(signal_number: int, frame: FrameType | None) -> None:
        print("Stopped at:", *traceback.format_stack(frame, limit=2), sep="\n", flush=True)
        leave(128 + signal_number)

    faulthandler.enable(all_threads=False)
    signal.signal(signal.SIGTERM, say_where_and_leave)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    for descriptor in (read_fd, write_fd):
        os.set_inheritable(descriptor, False)

    channel, service = Channel(read_fd, write_fd), Service(scratch)
    with suppress(EOFError, BrokenPipeError):
        while True:
            channel.send(*service.answer(channel.receive()[0]))
    service.close()
    leave(0)


main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
