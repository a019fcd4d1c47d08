"""From flow files to a saved detector, and from a saved detector to one with another threshold."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...agents.detector.folder import TrainingRecord, check_folder, write_record
from ...agents.detector.model import Detector
from ...agents.detector.rows import collect_rows, row_hashes
from ...agents.detector.settings import DetectorSettings
from ...agents.detector.training import Progress, train_in_folder
from ...common.errors import InputError
from ...common.storage import sole_writer
from ...envs.nids import Reading, Skipped, read_flows
from ...envs.nids.sources import Paths, list_files

_SAME_ROWS = 0.95  # with this share of their rows in training, files are the training files


def train(
    files: Paths,
    out: str | Path,
    settings: DetectorSettings | None = None,
    *,
    resume: bool = False,
    force: bool = False,
    progress: Progress | None = None,
    **reading: Any,
) -> Detector:
    """Trains a detector on flow files of any size, and saves it.

    Args:
        files: Files and folders.
        out: The model's folder.
        settings: By default, the defaults.
        resume: Carry on with what `out` holds, which must come from the same flows and settings.
        force: Replace a detector that `out` holds.
        progress: Called with the percentage done and 100. Reading is the first half.
        reading: The settings of `Reading`, such as `benign_label` and `assume_benign`.
    """

    def half(before: int) -> Progress:
        return lambda done, total: progress and progress(before + 50 * done // max(total, 1), 100)

    return train_in_folder(
        list_files(files),
        Reading.read(**reading),
        settings or DetectorSettings(),
        Path(out),
        resume=resume,
        force=force,
        reading_progress=half(0),
        progress=half(50),
    )


def calibrate(
    model: str | Path,
    files: Paths,
    out: str | Path,
    *,
    false_alarm_rate: float | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Saves a copy of a detector whose threshold is set on the benign flows in `files`. Nothing is trained.

    Args:
        model: The detector's folder.
        files: Every row of a file without labels is taken as benign. With no files, or with the training files, whose
            scores flatter the model, the flows that set its present threshold are used again.
        out: The new model's folder, which may be `model`.
        false_alarm_rate: By default, the model's own.
        force: Replace a detector that `out` holds.
        progress: Called with the bytes read and the bytes in all.
        reading: The settings of `Reading`.

    Returns:
        `false_alarm_rate`, `benign_rows` (those that set it), `on_new_flows`, `flagged_before` (the share of those new
        flows that the old threshold flagged), `attacks_left_out`, `torn_lines`, `ignored_labels` and `out`.
    """
    old, out, skipped = Detector.load(model), Path(out), Skipped()
    record, benign, n_attacks = TrainingRecord(Path(model), old), None, 0
    old.require_threshold()
    with sole_writer(out):
        check_folder(out, may_replace=force)
        if files:
            options = {"remembered": record.reading, "skipped": skipped, "progress": progress, **reading}
            batches = read_flows(files, columns=old.encoding.columns, labelled=None, **options)
            rows = collect_rows(batches, old.settings.max_rows, old.settings.seed)
            benign, n_attacks = rows.flows.filter(~rows.attack), rows.n_attacks_read
            if not benign.height:
                raise InputError("Calibration needs benign flows, and every flow in these files is labelled an attack.")
            if record.has(row_hashes(benign)).mean() >= _SAME_ROWS:
                benign = None
        new = old.calibrated(benign, false_alarm_rate)
        if record.hashes is not None:
            write_record(out, new.info.fingerprint, record.hashes, record.files)
        replace(new, reading=record.reading).save(out)
    return {
        "false_alarm_rate": new.info.false_alarm_rate,
        "benign_rows": new.info.held_out_benign_rows,
        "on_new_flows": benign is not None,
        "flagged_before": None if benign is None else float((old.scores(benign) > 0).mean()),
        "attacks_left_out": n_attacks,
        **skipped.as_json(),
        "out": str(out),
    }
