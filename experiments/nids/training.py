"""From flow files to a saved detector."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ...agents.detector.model import Detector
from ...agents.detector.settings import DetectorSettings
from ...agents.detector.training import Progress, Source, train_in_folder
from ...envs.nids import FlowBatch, read_flows
from ...envs.nids.sources import Paths, list_files


def train(
    files: Paths,
    out: str | Path,
    settings: DetectorSettings | None = None,
    *,
    label_column: str | None = None,
    benign_label: object = None,
    assume_benign: bool = False,
    resume: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Detector:
    """Trains a detector on flow files of any size, and saves it.

    Args:
        files: Files and folders.
        out: The model's folder.
        settings: By default, the defaults.
        label_column: As for `read_flows`.
        benign_label: As for `read_flows`.
        assume_benign: Read no labels, and take every row as benign: for a capture of ordinary traffic.
        resume: Carry on with what `out` holds, which must come from the same flows and settings.
        force: Replace what `out` holds.
        progress: Called with the percentage done and 100. Reading is the first half.
    """

    def half(before: int) -> Progress:
        return lambda done, total: progress and progress(before + 50 * done // max(total, 1), 100)

    paths = list_files(files)
    source = Source(
        files=tuple(str(path.absolute()) for path in paths),
        label_column=label_column,
        benign_label=None if benign_label is None else str(benign_label),
        assume_benign=assume_benign,
    )
    batches = training_batches(paths, source, progress=half(0))
    return train_in_folder(
        batches, settings or DetectorSettings(), Path(out), source, resume=resume, force=force, progress=half(50)
    )


def training_batches(files: Paths, source: Source, **options: Any) -> Iterator[FlowBatch]:
    """`read_flows`, with the labels read as `source` says."""
    labels = {"label_column": source.label_column, "benign_label": source.benign_label}
    for batch in read_flows(files, labelled=not source.assume_benign, **labels, **options):
        if source.assume_benign:
            n_rows = batch.features.height
            batch = replace(batch, attack=np.zeros(n_rows, bool), labels=pl.repeat("benign", n_rows, eager=True))
        yield batch
