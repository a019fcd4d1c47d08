"""Checks what this machine has for each of qblue's jobs. It contacts no server and spends no QPU time."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement

from ..common.errors import InputError, RunError
from ..common.settings import Settings
from ..envs.primaite import PrimaiteEnv, find_primaite
from ..envs.primaite.installation import PYTHON_VARIABLE

_EXTRAS = {"tune": "qblue tune", "cluster": "studies on a Dask cluster", "bench": "the peers in qblue bench"}
_MAIN_LIBRARIES = ("stable-baselines3", "torch", "gymnasium", "numba", "dwave-system")
_TRIAL_SCENARIOS = ("six-node", "data_manipulation")  # the first that the release has
_IMPORT_TRAPS = {
    "pkg_resources": "PrimAITE imports pkg_resources, so it needs a setuptools old enough to have it.",
    "[Pp]ydantic": "PrimAITE 3 and 4 need the pydantic that they pin, 2.7.",
    "FileNotFoundError.*(VERSION|_package_data)": "PrimAITE was installed without its data files.",
}


class DoctorSettings(Settings):
    primaite_python: Path | None = None


@dataclass(frozen=True)
class Finding:
    """The state of one part: `missing` parts are optional, and `broken` ones are required or were asked for."""

    part: str
    status: Literal["ok", "missing", "broken"]
    detail: str


def diagnose(primaite_python: str | Path | None = None) -> list[Finding]:
    """What is here and what is missing: libraries, extras, a GPU, D-Wave credentials and real PrimAITE.

    Args:
        primaite_python: The interpreter that has PrimAITE. Default: `$QBLUE_PRIMAITE_PYTHON`. A packaged scenario is
            run there for one step.
    """
    machine = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} CPUs"
    findings = [Finding("qblue", "ok", f"{metadata.version('qblue')} on {machine}"), *_check_libraries()]
    for part, check in (("GPU", _check_gpu), ("D-Wave", _check_dwave)):
        try:
            findings.append(check())
        except (ImportError, OSError) as error:
            findings.append(Finding(part, "broken", f"{type(error).__name__}: {error}"))
    return [*findings, _check_primaite(primaite_python)]


def _check_libraries() -> Iterator[Finding]:
    requirements = [Requirement(line) for line in metadata.requires("qblue") or ()]
    if faults := [fault for wanted in requirements if not wanted.marker and (fault := _fault(wanted))]:
        yield Finding("libraries", "broken", f"{'; '.join(faults)}. Install qblue again.")
    else:
        yield Finding("libraries", "ok", ", ".join(f"{name} {metadata.version(name)}" for name in _MAIN_LIBRARIES))
    for extra, use in _EXTRAS.items():
        needed = [wanted for wanted in requirements if wanted.marker and wanted.marker.evaluate({"extra": extra})]
        if faults := [fault for wanted in needed if (fault := _fault(wanted))]:
            yield Finding(f"{extra} extra", "missing", f"{'; '.join(faults)}. Install qblue[{extra}] for {use}.")
        else:
            yield Finding(f"{extra} extra", "ok", f"for {use}")


def _fault(wanted: Requirement) -> str | None:
    try:
        version = metadata.version(wanted.name)
    except metadata.PackageNotFoundError:
        return f"{wanted.name} is not installed"
    fits = wanted.specifier.contains(version, prereleases=True)
    return None if fits else f"{wanted.name} is {version}, not {wanted.specifier}"


def _check_gpu() -> Finding:
    import torch

    if torch.cuda.is_available():
        return Finding("GPU", "ok", torch.cuda.get_device_name())
    cause = "torch sees no CUDA device" if torch.version.cuda else "this torch was built without CUDA"
    return Finding("GPU", "missing", f"{cause}. Only --device cuda needs one.")


def _check_dwave() -> Finding:
    from dwave.cloud.config import load_config
    from dwave.cloud.config.exceptions import ConfigFileError

    try:
        has_token = bool(load_config().get("token"))
    except (ConfigFileError, ValueError) as error:  # its message may quote a line that holds the token
        return Finding("D-Wave", "broken", f"its configuration cannot be loaded ({type(error).__name__}).")
    if has_token:
        return Finding("D-Wave", "ok", "a token is configured; it has not been tried")
    return Finding(
        "D-Wave", "missing", "no token. For --sampler qpu, set DWAVE_API_TOKEN or run `dwave config create`."
    )


def _check_primaite(python: str | Path | None) -> Finding:
    if not (python or os.environ.get(PYTHON_VARIABLE)):
        advice = f"For --env primaite:NAME, give --primaite-python or set {PYTHON_VARIABLE}."
        return Finding("PrimAITE", "missing", f"no interpreter is named. {advice}")
    try:
        found = find_primaite(python)
        detail = f"{found.version} on Python {found.python_version} ({found.python})"
        trial = next((name for name in _TRIAL_SCENARIOS if name in found.scenarios), None)
        if trial is None:
            return Finding("PrimAITE", "broken", f"{detail} was installed without its packaged scenarios.")
        trainable = found.trainable()
        with closing(PrimaiteEnv(found.scenarios[trial], python=python)) as env:
            env.reset(seed=0)
            env.step(0)
    except (InputError, RunError) as error:
        hints = [hint for symptom, hint in _IMPORT_TRAPS.items() if re.search(symptom, str(error))]
        return Finding("PrimAITE", "broken", "\n".join([str(error), *hints[:1]]))
    return Finding("PrimAITE", "ok", f"{detail}; ran a step of {trial}.\nScenarios: {', '.join(trainable)}")
