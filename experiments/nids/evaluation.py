"""A detector's results on labelled flows."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ...agents.detector.model import Detector
from ...agents.detector.rows import collect_rows, row_hashes
from ...agents.detector.settings import SamplingSettings
from ...agents.detector.training import Progress, Source, training_record
from ...common.errors import InputError
from ...common.storage import refuse_to_replace
from ...common.tables.values import fold
from ...envs.nids import read_flows
from ...envs.nids.sources import Paths
from .metrics import Outcome
from .scoring import scorer
from .training import training_batches

OURS = "RBM"
REPORT_FILE = "report.html"


def evaluate(
    model: str | Path,
    files: Paths,
    sampling: SamplingSettings | None = None,
    *,
    out: str | Path | None = None,
    baselines: bool = False,
    train_files: Paths | None = None,
    label_column: str | None = None,
    benign_label: object = None,
    force: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Scores labelled flow files and compares the verdicts with the labels.

    Args:
        model: The detector's folder.
        files: Files and folders of any size.
        sampling: How a `paper` model reconstructs its label.
        out: A folder for `report.html`, its figures and `metrics.json`.
        baselines: Also train and test random forest, gradient boosting and isolation forest on the same split.
        train_files: Where the detector's training files are now, if the baselines cannot find them.
        label_column: As for `read_flows`.
        benign_label: As for `read_flows`.
        force: Replace an earlier report in `out`.
        progress: Called with the bytes read and the bytes in all.

    Returns:
        Plain JSON data; docs/detector.md lists the keys.
    """
    if out is not None:
        for name in (REPORT_FILE, "metrics.json", "curves.png", "curves.svg", "scores.png", "scores.svg"):
            refuse_to_replace(Path(out) / name, force)
    detector = Detector.load(model)
    hashes, source = training_record(Path(model), detector)
    peers = _train_baselines(detector, hashes, source, train_files) if baselines else None

    scores: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    attack, labels, seen, label_numbers = [], [], [], {}
    batches = read_flows(
        files,
        label_column=label_column,
        benign_label=benign_label,
        columns=detector.encoding.columns,
        progress=progress,
    )
    with scorer(detector, sampling) as (scores_of, verdict):
        for batch in batches:
            assert batch.labels is not None
            for name, values in [(OURS, scores_of(batch.features)), *(peers.scores(batch.features) if peers else ())]:
                scores[name].append(values.astype(np.float32))
            for name in batch.labels.unique(maintain_order=True):
                label_numbers.setdefault(name, len(label_numbers))
            labels.append(batch.labels.cast(pl.Enum(list(label_numbers))).to_physical().cast(pl.UInt16).to_numpy())
            attack.append(batch.attack)
            if hashes is not None:
                own = row_hashes(batch.features)
                seen.append(hashes.take(np.searchsorted(hashes, own), mode="clip") == own)

    truth = np.concatenate(attack), np.concatenate(labels), list(label_numbers)
    outcomes = {name: Outcome(np.concatenate(parts), *truth) for name, parts in scores.items()}
    result = _summary(outcomes, np.concatenate(seen) if seen else None, detector) | verdict
    if out is not None:
        from .report import write_report

        result["report"] = str(Path(out) / REPORT_FILE)
        write_report(Path(result["report"]), result, outcomes)
    return result


def _summary(outcomes: dict[str, Outcome], seen: np.ndarray | None, detector: Detector) -> dict[str, Any]:
    ours = outcomes[OURS]
    types, known = ours.recall_by_type(), set(map(fold, detector.info.rows_by_label))
    # Labels such as 0 and 1, or `anomaly`, do not say which types training saw.
    comparable = len(known) == 1 or (len(known) > 2 and not known.isdisjoint(map(fold, types)))
    for name, figures in types.items():
        figures["in_training"] = fold(name) in known if comparable else None
    return ours.metrics() | {
        "rows_in_training": None if seen is None else int(seen.sum()),
        "without_rows_in_training": ours.metrics(~seen) if seen is not None and seen.any() else None,
        "attack_types": types,
        "baselines": {
            name: outcome.metrics() | {"attack_types": outcome.recall_by_type()}
            for name, outcome in outcomes.items()
            if name != OURS
        },
        "preset": detector.settings.preset,
        "training": detector.info.model_dump(),
    }


def _train_baselines(detector: Detector, hashes: np.ndarray | None, source: Source, train_files: Paths | None) -> Any:
    from .baselines import Baselines

    if not train_files and not (source.files and all(Path(file).exists() for file in source.files)):
        raise InputError("The baselines need the detector's training files. Say where they are with --train.")
    batches = training_batches(train_files or source.files, source, columns=detector.encoding.columns)
    rows = collect_rows(batches, detector.settings.max_rows, detector.settings.seed)
    if hashes is not None and not np.array_equal(rows.hashes, hashes):
        raise InputError("The baselines' training rows are not those of the detector. Give its own files with --train.")
    return Baselines(rows, detector)
