"""TensorBoard scalars, written in the caller's thread.

TensorBoard's own writer works in the background, where a full disk prints a traceback that nobody can catch.
"""

import time
from numbers import Real
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event  # pyright: ignore[reportAttributeAccessIssue]
from tensorboard.summary.writer.record_writer import RecordWriter


class EventWriter(KVWriter):
    """Starts a new events file in `folder`, whose steps from `first_step` on replace any that a killed run logged."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        self._records = RecordWriter((folder / f"events.out.tfevents.{time.time_ns()}").open("xb"))
        self._add(file_version="brain.Event:2")
        self._add(step=first_step, session_log={"status": "START"})

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        tags = [
            tag for tag in key_values if "tensorboard" not in key_excluded[tag] and isinstance(key_values[tag], Real)
        ]
        self._add(step=step, summary={"value": [{"tag": tag, "simple_value": float(key_values[tag])} for tag in tags]})
        self._records.flush()

    def close(self) -> None:
        self._records.close()

    def _add(self, **content: Any) -> None:
        self._records.write(Event(wall_time=time.time(), **content).SerializeToString())
