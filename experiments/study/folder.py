"""What a study's folder holds, and how names become paths."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, unquote

from pydantic import TypeAdapter, ValidationError

from ...agents.blue.run import INFO, Run, remove_run
from ...agents.blue.settings import RunSettings
from ...common.errors import InputError
from ...common.storage import LOCK_NAME, check_resume_or_force, read_json, sole_writer, write_json

FORMAT_VERSION = 1
RUNS = "runs"
DO_NOTHING = "do-nothing"  # the run that measures the do-nothing return, when that is not one of the agents


def folder_name(agent: str) -> str:
    """`agent` as one harmless path component on any system. `agent_name` undoes it."""
    encoded = re.sub(r"[^\w.+=-]", lambda match: quote(match[0], safe=""), agent)
    return re.sub(r"^\.|\.$", "%2E", encoded)


def agent_name(folder: Path) -> str:
    return unquote(folder.name)


def run_path(agent: str, seed: int) -> str:
    """Relative to the study."""
    return f"{RUNS}/{folder_name(agent)}/seed-{seed}"


def environment(settings: RunSettings) -> dict[str, Any]:
    """The settings that runs must share for their returns to be comparable."""
    return settings.model_dump(mode="json", include={"env", "training_config", "compat"})


def do_nothing_settings(settings: RunSettings) -> RunSettings:
    """The run that measures the do-nothing return in the environment of `settings`."""
    episodes = min(max(settings.episodes, 20), 100)
    return RunSettings.parse(environment(settings) | {"agent": "do-nothing", "episodes": episodes})


def check_may_write(out: Path, occupied: bool, *, resume: bool, force: bool) -> None:
    check_resume_or_force(resume=resume, force=force)
    if occupied and not (resume or force):
        raise InputError(f"{out} already holds results. Add --resume to carry on, or --force to replace them.")


def stored_runs(root: Path, pattern: str) -> Iterator[Run]:
    """The runs that match and can be opened. The others are reported when they are trained or read."""
    for info in sorted(root.glob(f"{pattern}/{INFO}")):
        with suppress(InputError):
            yield Run(info.parent)


def check_same_scenario(run: Run, settings: RunSettings) -> None:
    """Refuses a scenario file that was edited after `run`, since old and new runs would not compare."""
    if edited := run.edited_input(settings):
        raise InputError(f"{edited} has changed since {run.path}. Restore it, or change --out.")


def remove_runs(root: Path, pattern: str) -> None:
    """Removes the runs that match, and the folders that this leaves empty. Other files stay."""
    for run in filter(Path.is_dir, list(root.glob(pattern))):
        with sole_writer(run):
            remove_run(run)
        (run / LOCK_NAME).unlink(missing_ok=True)
        for folder in (*run.iterdir(), run, *(root / parent for parent in run.relative_to(root).parents[:-1])):
            with suppress(OSError):
                folder.rmdir()


def read_stored(path: Path, kind: type[Any]) -> Any:
    """A versioned JSON file of ours as the dataclass `kind`, which has defaults for when there is none yet."""
    try:
        return TypeAdapter(kind).validate_python(read_json(path, FORMAT_VERSION) if path.exists() else {})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None


def write_stored(path: Path, content: Any) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, **asdict(content)})


@dataclass
class StudyFile:
    """study.json.

    Attributes:
        report: The `ReportSettings` that `qblue report` starts from.
        settings: What `--resume` carries on with.
        failures: Why a run failed, by its `run_path`.
    """

    agents: list[str] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, study: Path) -> Self:
        return read_stored(study / "study.json", cls)

    def write(self, study: Path) -> None:
        write_stored(study / "study.json", self)
