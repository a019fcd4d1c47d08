"""Messages over a pair of pipes: two lengths, a JSON object, and raw array bytes. Both ends use this module."""

from __future__ import annotations

import json
import os
import select
import struct
from typing import Any

_LENGTHS = struct.Struct("<II")
_PIPE_BYTES = 2**16


class Channel:
    """One end of the conversation. A read that is interrupted or times out loses nothing."""

    def __init__(self, read_fd: int, write_fd: int) -> None:
        self._read_fd, self._write_fd = read_fd, write_fd
        self._unread = bytearray()
        self._readable = select.poll()
        self._readable.register(read_fd, select.POLLIN)

    def send(self, message: dict[str, Any], payload: bytes = b"") -> None:
        text = json.dumps(message, default=str).encode()
        unsent = memoryview(_LENGTHS.pack(len(text), len(payload)) + text + payload)
        while unsent:
            unsent = unsent[os.write(self._write_fd, unsent) :]

    def receive(self, timeout: float | None = None) -> tuple[dict[str, Any], bytearray]:
        """The next message and its payload.

        Raises:
            EOFError: The other end has gone.
            TimeoutError: Nothing came for `timeout` seconds.
        """
        self._fill(_LENGTHS.size, timeout)
        n_text, n_payload = _LENGTHS.unpack_from(self._unread)
        text_end = _LENGTHS.size + n_text
        end = text_end + n_payload
        self._fill(end, timeout)
        message, payload = json.loads(self._unread[_LENGTHS.size : text_end].decode()), self._unread[text_end:end]
        del self._unread[:end]
        return message, payload

    def _fill(self, n_bytes: int, timeout: float | None) -> None:
        while len(self._unread) < n_bytes:
            if timeout is not None and not self._readable.poll(timeout * 1000):
                raise TimeoutError
            chunk = os.read(self._read_fd, _PIPE_BYTES)
            if not chunk:
                raise EOFError
            self._unread += chunk
