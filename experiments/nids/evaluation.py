"""A detector's results on labelled flows."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ...agents.detector.folder import TrainingRecord
from ...agents.detector.model import Detector
from ...agents.detector.rows import collect_rows, is_held_out, row_hashes
from ...agents.detector.settings import SamplingSettings
from ...agents.detector.training import Progress
from ...common.errors import InputError
from ...common.tables.values import fold
from ...envs.nids import Skipped, read_flows
from ...envs.nids.labels import names_a_type
from ...envs.nids.sources import Paths
from .files import REPORT_FILE, report_files
from .metrics import Outcome
from .scoring import scorer

OURS = "RBM"


def evaluate(
    model: str | Path,
    files: Paths,
    sampling: SamplingSettings | None = None,
    *,
    out: str | Path | None = None,
    baselines: bool = False,
    train_files: Paths | None = None,
    held_out_only: bool = False,
    force: bool = False,
    progress: Progress | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Scores labelled flow files and compares the verdicts with the labels.

    Args:
        model: The detector's folder.
        files: Files and folders of any size.
        sampling: How a `paper` model reconstructs its label.
        out: A folder for `report.html`, its figures and `metrics.json`.
        baselines: Also train and test random forest, gradient boosting and isolation forest on the same split.
        train_files: Where the detector's training files are now, if the baselines cannot find them.
        held_out_only: Test only the rows that the model's `test_share` held out of its training files.
        force: Replace an earlier report in `out`.
        progress: Called with the bytes read and the bytes in all.
        reading: The settings of `Reading`. The model remembers its own.

    Returns:
        Plain JSON data; docs/detector.md lists the keys.
    """
    if out is not None:
        report_files(Path(out), force=force)
    detector, skipped = Detector.load(model), Skipped()
    record, encoding = TrainingRecord(Path(model), detector), detector.encoding
    peers = _train_baselines(detector, record, train_files) if baselines else None

    scores: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    attack, labels, seen, label_numbers, counts = [], [], [], {}, np.zeros(encoding.n_codes, np.int64)
    options = {"remembered": record.reading, "skipped": skipped, "progress": progress, **reading}
    with scorer(detector, sampling) as (scores_of, verdict):
        for batch in read_flows(files, columns=encoding.columns, **options):
            hashes = row_hashes(batch.features)
            if held_out_only:
                wanted = is_held_out(hashes, detector.settings.test_share)
                batch, hashes = batch.filter(wanted), hashes[wanted]
            assert batch.labels is not None and batch.attack is not None
            if not len(hashes):
                continue
            codes = encoding.encode(batch.features)
            for name, values in [(OURS, scores_of(codes)), *(peers.scores(batch.features) if peers else ())]:
                scores[name].append(values.astype(np.float32))
            for name in batch.labels.unique(maintain_order=True):
                label_numbers.setdefault(name, len(label_numbers))
            labels.append(batch.labels.cast(pl.Enum(list(label_numbers))).to_physical().cast(pl.UInt16).to_numpy())
            attack.append(batch.attack)
            seen.append(record.has(hashes))
            counts += encoding.count(codes[~batch.attack])
    if not attack:
        raise InputError("None of these rows was held out of the detector's training.")

    truth = np.concatenate(attack), np.concatenate(labels), list(label_numbers)
    outcomes = {name: Outcome(np.concatenate(parts), *truth) for name, parts in scores.items()}
    result = _summary(outcomes, None if record.hashes is None else np.concatenate(seen), detector) | verdict
    result |= {"drift": detector.moved_features(counts, all_benign=True)} | skipped.as_json()
    if out is not None:
        from .report import write_report

        result["report"] = str(Path(out) / REPORT_FILE)
        write_report(Path(out), result, outcomes, force=force)
    return result


def _summary(outcomes: dict[str, Outcome], seen: np.ndarray | None, detector: Detector) -> dict[str, Any]:
    def figures(outcome: Outcome) -> dict[str, Any]:
        unseen = outcome.metrics(~seen) if seen is not None and seen.any() else None
        return outcome.metrics() | {"without_rows_in_training": unseen, "attack_types": outcome.recall_by_type()}

    ours = figures(outcomes[OURS])
    # The estimator puts `attack` before each type. Benign labels are among these too, but match no attack's name.
    trained = {fold(each) for name in detector.info.rows_by_label for each in (name, name.removeprefix("attack "))}
    has_untyped = any(not names_a_type(name) for name in trained - {"0", *map(fold, detector.reading.benign_label)})
    for name, of_type in ours["attack_types"].items():
        is_known = fold(name) in trained
        can_tell = len(trained) == 1 or (names_a_type(name) and (is_known or not has_untyped))
        of_type["in_training"] = is_known if can_tell else None
    return ours | {
        "rows_in_training": None if seen is None else int(seen.sum()),
        "baselines": {name: figures(outcome) for name, outcome in outcomes.items() if name != OURS},
        "preset": detector.settings.preset,
        "training": detector.info.model_dump(),
    }


def _train_baselines(detector: Detector, record: TrainingRecord, train_files: Paths | None) -> Any:
    from .baselines import Baselines

    if not train_files and not (record.files and all(Path(file).exists() for file in record.files)):
        raise InputError("The baselines need the detector's training files. Say where they are with --train.")
    batches = read_flows(train_files or record.files, columns=detector.encoding.columns, **dict(record.reading))
    rows = collect_rows(batches, detector.settings.max_rows, detector.settings.seed, detector.settings.test_share)
    if record.hashes is not None and not np.array_equal(rows.hashes, record.hashes):
        raise InputError("The baselines' training rows are not those of the detector. Give its own files with --train.")
    return Baselines(rows, detector)
