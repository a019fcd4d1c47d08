"""What a study's folder holds, and how names become paths."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, unquote

from ... import agents
from ...agents.blue.files import INFO, own_files
from ...agents.blue.run import Run, stored_copies
from ...agents.blue.settings import RunSettings
from ...common.errors import InputError
from ...common.ownership import FileKind
from ...common.storage import LOCK_NAME, check_resume_or_force, read_json, sole_writer, validated, write_json
from ...envs.settings import EnvSettings

FORMAT_VERSION = 1
STUDY = "study.json"
STUDY_KIND = FileKind("a study's record", rb'\A(?=.*"format_version").*"failures"')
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


def do_nothing_settings(settings: RunSettings) -> RunSettings:
    """The run that measures the do-nothing return in the environment of `settings`."""
    environment = settings.values_of(EnvSettings.model_fields)
    return RunSettings.parse(environment | {"agent": "do-nothing", "episodes": min(max(settings.episodes, 20), 100)})


def measure_do_nothing(run: Run, folder: Path) -> Run:
    """Doing nothing on the scenario that `run` was trained on, played into `folder` unless it is there already."""
    return agents.train(do_nothing_settings(run.settings), folder, resume=True, scenario=run.env_spec.inputs)


def check_may_write(out: Path, occupied: bool, *, resume: bool, force: bool) -> None:
    check_resume_or_force(resume=resume, force=force)
    if occupied and not (resume or force):
        raise InputError(f"{out} already holds results. Add --resume to carry on, or --force to replace them.")


def stored_runs(root: Path, pattern: str) -> Iterator[Run]:
    """The runs that match and can be opened. The others are reported when they are trained or read."""
    for info in sorted(root.glob(f"{pattern}/{INFO}")):
        with suppress(InputError):
            yield Run(info.parent)


def remove_runs(root: Path, pattern: str) -> None:
    """Removes the runs that match, and the folders that this leaves empty. Other files stay."""
    for run in filter(Path.is_dir, list(root.glob(pattern))):
        with sole_writer(run):
            removed = own_files(run, stored_copies(run))
            for path in removed:
                path.unlink()
        (run / LOCK_NAME).unlink(missing_ok=True)
        emptied = {folder for path in (*removed, run / INFO) for folder in path.relative_to(root).parents[:-1]}
        for folder in sorted(emptied, reverse=True):
            with suppress(OSError):
                (root / folder).rmdir()


def read_stored(path: Path, kind: type[Any]) -> Any:
    """A versioned JSON file of ours as the dataclass `kind`, which has defaults for when there is none yet."""
    return validated(path, kind, read_json(path, FORMAT_VERSION) if path.exists() else {})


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
        return read_stored(study / STUDY, cls)

    def write(self, study: Path) -> None:
        write_stored(study / STUDY, self)
