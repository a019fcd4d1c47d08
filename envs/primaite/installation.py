"""Finds the interpreter that has PrimAITE, and the scenario that a name or path stands for."""

import os
import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...common.errors import InputError, suggest
from ...common.settings import fold
from .process import WorkerProcess

PYTHON_VARIABLE = "QBLUE_PRIMAITE_PYTHON"


@dataclass(frozen=True)
class Installation:
    """A supported PrimAITE that imports.

    Attributes:
        python: Its interpreter.
        python_version: That interpreter's version.
        version: PrimAITE's version.
        scenarios: The packaged scenarios' files and folders, by name.
    """

    python: Path
    python_version: str
    version: str
    scenarios: dict[str, Path]

    @classmethod
    def probe(cls, python: Path, worker: WorkerProcess, logs: bool) -> Self:
        """Has a new worker import PrimAITE and say what it found."""
        worker.send("probe", logs=logs)
        found, _ = worker.receive()
        scenarios = {name: Path(path) for name, path in found["scenarios"].items()}
        return cls(python, found["python_version"], found["version"], scenarios)

    def trainable(self) -> list[str]:
        """The packaged scenarios that load, have a Blue agent, and give it no action that would stop PrimAITE."""
        with closing(WorkerProcess(self.python, logs=False)) as worker:
            self.probe(self.python, worker, logs=False)
            worker.send("survey")
            return worker.receive()[0]["trainable"]

    def locate(self, scenario: str | Path) -> Path:
        """The user's file or schedule folder at that path, or else the packaged scenario of that name."""
        path = Path(scenario).expanduser().absolute()
        if path.is_file() or (path / "schedule.yaml").is_file():
            return path
        packaged = {fold(name): file for name, file in self.scenarios.items()}
        if file := packaged.get(fold(scenario).removesuffix(".yaml")):
            return file
        if str(scenario).strip() and path.is_dir():
            raise InputError(f"{scenario}: this folder has no schedule.yaml.")
        hint = suggest(scenario, self.scenarios) if packaged else "This installation has no packaged scenarios."
        raise InputError(f"{str(scenario)!r} is neither a file nor a scenario of PrimAITE {self.version}. {hint}")


def find_interpreter(python: str | Path | None) -> Path:
    """The program that `python`, or else the variable, names: by path, as a command, or by its virtual environment."""
    if not (given := python or os.environ.get(PYTHON_VARIABLE)):
        raise InputError(f"Name the interpreter that has PrimAITE, with --primaite-python or {PYTHON_VARIABLE}.")
    path = Path(given).expanduser()
    if program := shutil.which(path / "bin" / "python" if path.is_dir() else path):
        return Path(program).absolute()  # following its link would lead out of a virtual environment
    source = "--primaite-python" if python else PYTHON_VARIABLE
    raise InputError(f"{given}: no interpreter is there. Point {source} at the Python that has PrimAITE installed.")


def find_primaite(python: str | Path | None = None) -> Installation:
    """Starts an interpreter to see which PrimAITE it has.

    Args:
        python: The interpreter. Default: `$QBLUE_PRIMAITE_PYTHON`.

    Raises:
        InputError: There is no such interpreter, or its PrimAITE is missing, broken or unsupported.
    """
    interpreter = find_interpreter(python)
    with closing(WorkerProcess(interpreter, logs=False)) as worker:
        return Installation.probe(interpreter, worker, logs=False)
