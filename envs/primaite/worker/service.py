"""The requests that a worker answers: `probe`, then `survey`, or `open`, `reset` and `step`."""

from __future__ import annotations

import importlib
import logging
import os
import platform
import random
import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, Iterable  # noqa: UP035

from .driver import Driver, Refusal

DRIVERS = {"2.0": "lay_down", "3.0": "game", "3.1": "game", "3.2": "game", "3.3": "game", "4.0": "game"}


class Service:
    """Finds PrimAITE, opens one scenario, and runs it."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._driver: Driver | None = None

    def answer(self, request: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
        """The reply and its payload. A failure becomes a reply that holds `refusal` or `error`."""
        try:
            return getattr(self, request.pop("do"))(**request)
        except Refusal as refusal:
            return {"refusal": str(refusal)}, b""
        except Exception as error:
            traceback.print_exc()
            return {"error": _explain(error)}, b""

    def probe(self, logs: bool) -> tuple[dict[str, Any], bytes]:
        """Imports PrimAITE, and reports its version and packaged scenarios."""
        self._logs = logs
        if not logs:
            logging.disable(logging.INFO)
            # Importing PrimAITE is enough for it to make folders at home and to apply the user's developer mode.
            for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
                os.environ[variable] = self._scratch
        # Seeding in 3.3 and 4.0 needs this entry. None also spares the import of a torch that nothing here uses.
        sys.modules["torch"] = None  # pyright: ignore[reportArgumentType]
        try:
            primaite = importlib.import_module("primaite")
        except ModuleNotFoundError as error:
            if error.name != "primaite":
                raise
            raise Refusal("PrimAITE is not installed there") from None
        version = str(getattr(primaite, "__version__", "of unknown version"))
        release = re.fullmatch(r"(\d+\.\d+)\.\d+", version)
        if not release or release[1] not in DRIVERS:
            raise Refusal(f"PrimAITE {version} is not supported. The supported releases are {', '.join(DRIVERS)}")
        self._drivers = importlib.import_module(f".{DRIVERS[release[1]]}", __package__)
        scenarios = {name: str(path) for name, path in self._drivers.packaged_scenarios().items()}
        return {"version": version, "python_version": platform.python_version(), "scenarios": scenarios}, b""

    def survey(self) -> tuple[dict[str, Any], bytes]:
        """Tries each packaged scenario, and reports those that an agent can train in."""
        trainable = []
        for name, path in self._drivers.packaged_scenarios().items():
            with suppress(Exception):
                driver = self._drivers.ScenarioDriver(path, None, False)
                driver.check_actions()
                trainable.append(name)
        return {"trainable": trainable}, b""

    def open(self, scenario: str, training_config: str | None) -> tuple[dict[str, Any], bytes]:
        driver = self._driver = self._drivers.ScenarioDriver(Path(scenario), training_config, self._logs)
        return driver.describe(), b""

    def reset(self, seed: int | None, episode: int, defenders: list[str]) -> tuple[dict[str, Any], bytes]:
        assert self._driver
        if seed is not None:
            self._driver.forget()
            random.seed(seed)  # these two are what PrimAITE's own seeding sets, in the releases that have any
            importlib.import_module("numpy.random").seed(seed % 2**32)
        return {"variant": self._driver.reset(episode)}, _observe(self._driver, defenders)

    def step(self, actions: dict[str, int | None], details: bool) -> tuple[dict[str, Any], bytes]:
        assert self._driver
        rewards, truncated = self._driver.step(actions)
        reply = {"rewards": rewards, "truncated": bool(truncated), "details": self._driver.details() if details else {}}
        return reply, _observe(self._driver, actions)

    def close(self) -> None:
        if self._driver:
            self._driver.close()


def _observe(driver: Driver, defenders: Iterable[str]) -> bytes:
    return b"".join(array.tobytes() for defender in defenders for array in driver.observe(defender))


def _explain(error: Exception) -> str:
    """The exception's own words, and the last line of PrimAITE that it passed: a bare `KeyError` says little."""
    words = f"{type(error).__name__}: {str(error).strip()[:1500]}"
    own_folder = str(Path(__file__).parent)
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        _, found, module = frame.filename.rpartition("/primaite/")
        if found and not frame.filename.startswith(own_folder) and "site-packages" not in module:
            return f"{words}\n  at primaite/{module}:{frame.lineno}: {frame.line}"
    return words
