"""From rows to a detector, and from a stream of flows to a detector in a folder."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from ... import qsampling
from ...common.errors import InputError
from ...common.settings import Settings
from ...common.storage import check_resume_or_force, read_arrays, sole_writer, write_arrays
from ...envs.nids import FlowBatch
from .checkpoint import Checkpoint
from .default_preset import fit_default
from .job import Job
from .model import FORMAT_VERSION, MODEL_FILE, Detector
from .rows import TrainingRows, collect_rows
from .settings import DetectorSettings

CHECKPOINT_FILE = "checkpoint.safetensors"
ROWS_FILE = "training-rows.safetensors"
LEDGER_FILE = "qpu-ledger.json"

Progress = Callable[[int, int], object]


class Source(Settings):
    """Where the training rows came from and how their labels were read, so that baselines can read them again."""

    files: tuple[str, ...] = ()
    label_column: str | None = None
    benign_label: str | None = None
    assume_benign: bool = False


def fit_detector(
    batches: Iterable[FlowBatch], settings: DetectorSettings, *, progress: Progress | None = None
) -> Detector:
    """Trains in memory on labelled flows."""
    with _ready(settings, None) as sampler:
        return _fit(collect_rows(batches, settings.max_rows, settings.seed), settings, sampler, None, progress)


def train_in_folder(
    batches: Iterable[FlowBatch],
    settings: DetectorSettings,
    out: Path,
    source: Source,
    *,
    resume: bool,
    force: bool,
    progress: Progress | None,
) -> Detector:
    """Trains and saves. A model that is already in `out` stays usable until the new one replaces it."""
    check_resume_or_force(resume=resume, force=force)
    model, unfinished, ledger = out / MODEL_FILE, out / CHECKPOINT_FILE, out / LEDGER_FILE
    with _ready(settings, ledger) as sampler, sole_writer(out):
        if not (resume or force) and (model.exists() or unfinished.exists()):
            held = "unfinished training. Carry on with --resume, or" if unfinished.exists() else "a detector already;"
            raise InputError(f"{out} holds {held} replace it with --force.")
        rows = collect_rows(batches, settings.max_rows, settings.seed)
        fingerprint = _fingerprint(rows, settings)
        if force:
            unfinished.unlink(missing_ok=True)
            ledger.unlink(missing_ok=True)
        elif model.exists() and not unfinished.exists():
            if (finished := Detector.load(out)).info.fingerprint != fingerprint:
                raise InputError(f"{out} holds a detector trained on other flows or settings. Replace it with --force.")
            return finished

        detector = _fit(rows, settings, sampler, Checkpoint(unfinished, fingerprint), progress)
        if ledger.exists():  # it also counts what was spent before a resume
            from ...qsampling.qpu import Ledger

            detector.info.sampler_statistics["qpu_seconds"] = Ledger(ledger).total()
        header = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint, "source": source.model_dump()}
        write_arrays(out / ROWS_FILE, {"hashes": rows.hashes}, header)
        detector.save(out)
        unfinished.unlink()
        return detector


def training_record(folder: Path, detector: Detector) -> tuple[np.ndarray | None, Source]:
    """The sorted `row_hashes` of the detector's training input and its source, if its folder still has them."""
    if not (path := folder / ROWS_FILE).exists():
        return None, Source()
    arrays, header = read_arrays(path, FORMAT_VERSION)
    hashes = arrays.get("hashes")
    if hashes is None or hashes.ndim != 1 or hashes.dtype != np.uint64 or not len(hashes):
        raise InputError(f"{path} is damaged: it holds no row hashes.")
    if header.get("fingerprint") != detector.info.fingerprint:
        return None, Source()
    return hashes, Source.parse(header.get("source"), path)


@contextmanager
def _ready(settings: DetectorSettings, ledger: Path | None) -> Iterator[qsampling.Sampler | None]:
    """Checks the device and makes the sampler, so that a mistake shows before a long read."""
    if settings.device == "cuda":
        from .on_torch import require_gpu

        require_gpu()
    if settings.phase != "sampler":
        yield None
        return
    with closing(qsampling.make_sampler(settings.sampler, **settings.options(ledger))) as sampler:
        yield sampler


def _fit(
    rows: TrainingRows,
    settings: DetectorSettings,
    sampler: qsampling.Sampler | None,
    checkpoint: Checkpoint | None,
    progress: Progress | None,
) -> Detector:
    device = None if settings.device == "cpu" else settings.device
    job = Job(settings, sampler, checkpoint, device, progress or (lambda done, total: None))
    if settings.preset == "default":
        return fit_default(rows, job)
    from .paper_preset import fit_paper  # it needs SciPy, which is slow to import

    return fit_paper(rows, job)


def _fingerprint(rows: TrainingRows, settings: DetectorSettings) -> str:
    """Leaves out the budget and the device, which may change when training resumes."""
    digest = hashlib.sha256(settings.model_dump_json(exclude={"qpu_budget", "device"}).encode())
    for array in (rows.hashes, rows.types):
        digest.update(array.data)
    return digest.hexdigest()
