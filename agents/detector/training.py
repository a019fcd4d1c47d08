"""From rows to a detector, in memory or in a folder."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from ... import qsampling
from ...common.errors import InputError
from ...common.storage import check_resume_or_force, sole_writer
from ...envs.nids import FlowBatch, Reading, Skipped, read_flows
from .checkpoint import Checkpoint
from .context import TrainingContext
from .default_preset import fit_default
from .folder import CHECKPOINT_FILE, LEDGER_FILE, check_folder, write_record
from .model import MODEL_FILE, Detector
from .rows import TrainingRows, collect_rows, training_rows
from .settings import DetectorSettings

Progress = Callable[[int, int], object]

_FINGERPRINTED = """
    k sampler sampler_options n_reads preset false_alarm_rate novelty hidden steps negative_phase max_rows seed
""".split()  # noqa: SIM905


def fit_detector(
    flows: Iterable[FlowBatch] | TrainingRows, settings: DetectorSettings, *, sampler: qsampling.Sampler | None = None
) -> Detector:
    """Trains in memory on labelled flows. `sampler` stands in for the one that the settings name."""
    with _ready(settings, None, sampler) as sampler:
        if not isinstance(flows, TrainingRows):
            flows = collect_rows(flows, settings.max_rows, settings.seed, settings.test_share)
        return _fit(flows, settings, sampler, None, lambda done, total: None)


def train_in_folder(
    files: list[Path],
    reading: Reading,
    settings: DetectorSettings,
    out: Path,
    *,
    resume: bool,
    force: bool,
    reading_progress: Progress,
    progress: Progress,
) -> Detector:
    """Trains and saves. A model that is already in `out` stays usable until the new one replaces it."""
    check_resume_or_force(resume=resume, force=force)
    model, unfinished, ledger, skipped = out / MODEL_FILE, out / CHECKPOINT_FILE, out / LEDGER_FILE, Skipped()

    def read(leaks: list[str]) -> Iterator[FlowBatch]:
        options: dict[str, Any] = dict(reading) | {"ignore_column": (*reading.ignore_column, *leaks)}
        return read_flows(files, skipped=None if leaks else skipped, progress=reading_progress, **options)

    with _ready(settings, ledger) as sampler, sole_writer(out):
        check_folder(out, may_replace=resume or force)
        rows = training_rows(read, settings, reading.keep_column)
        fingerprint = _fingerprint(rows, settings)
        if force and (model.exists() or unfinished.exists()):
            unfinished.unlink(missing_ok=True)
            if ledger.exists():
                _ledger_total(ledger)  # refuses a file that is no ledger
                ledger.unlink()
        elif model.exists() and not unfinished.exists():
            if (finished := Detector.load(out)).info.fingerprint != fingerprint:
                raise InputError(f"{out} holds a detector trained on other flows or settings. Replace it with --force.")
            return finished

        detector = _fit(rows, settings, sampler, Checkpoint(unfinished, fingerprint), progress)
        if settings.is_embedded and ledger.exists():  # it also counts what was spent before a resume
            detector.info.sampler_statistics["qpu_seconds"] = _ledger_total(ledger)
        info = detector.info.model_copy(update={"skipped": skipped.as_json()})
        detector = replace(detector, reading=reading, info=info)
        write_record(out, fingerprint, rows.hashes, [str(file.absolute()) for file in files])
        detector.save(out)
        unfinished.unlink()
        return detector


def _ledger_total(path: Path) -> float:
    from ...qsampling.qpu import Ledger

    return Ledger(path).total()


@contextmanager
def _ready(
    settings: DetectorSettings, ledger: Path | None, given: qsampling.Sampler | None = None
) -> Iterator[qsampling.Sampler | None]:
    """Checks the device and makes the sampler, so that a mistake shows before a long read."""
    if settings.device == "cuda":
        from .on_torch import require_gpu

        require_gpu()
    if given or settings.phase != "sampler":
        yield given
        return
    with closing(qsampling.make_sampler(settings.sampler, **settings.options(ledger))) as sampler:
        yield sampler


def _fit(
    rows: TrainingRows,
    settings: DetectorSettings,
    sampler: qsampling.Sampler | None,
    checkpoint: Checkpoint | None,
    progress: Progress,
) -> Detector:
    device = None if settings.device == "cpu" else settings.device
    context = TrainingContext(settings, sampler, checkpoint, device, progress)
    if settings.preset == "default":
        return fit_default(rows, context)
    from .paper_preset import fit_paper  # it needs SciPy, which is slow to import

    return fit_paper(rows, context)


def _fingerprint(rows: TrainingRows, settings: DetectorSettings) -> str:
    """Leaves out the budget and the device, which may change when training resumes.

    It is spelt as in format 1, whose unfinished `paper` training can thus resume. Its default machines were others.
    """
    chosen = dict(settings) | {"novelty": "none" if settings.preset == "default" else None}
    chosen["sampler_options"] = settings.sampler_options | ({"solver": settings.solver} if settings.solver else {})
    digest = hashlib.sha256(to_json({name: chosen[name] for name in _FINGERPRINTED}))
    for array in (rows.hashes, rows.types):
        digest.update(array.data)
    return digest.hexdigest()
