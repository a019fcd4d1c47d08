"""From flow files to verdicts, as a stream."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ... import qsampling
from ...agents.detector.model import Detector
from ...agents.detector.settings import SamplingSettings
from ...agents.detector.training import Progress
from ...common.errors import InputError
from ...common.storage import refuse_to_replace, replacing
from ...envs.nids import read_flows
from ...envs.nids.sources import Paths, list_files

_FORMULA_START = r"^([=+\-@\t\r])"


def score(
    model: str | Path,
    files: Paths,
    out: str | Path,
    sampling: SamplingSettings | None = None,
    *,
    explain: int = 0,
    force: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Writes a CSV with one row for each flow, in order: `row` (from 0), `attack` (0 or 1) and `score`.

    Args:
        model: The detector's folder.
        files: Files and folders of any size, labelled or not.
        out: The CSV. It appears only when it is whole.
        sampling: How a `paper` model reconstructs its label.
        explain: Add a column `features`, which names up to this many features that drove each alert.
        force: Replace `out`.
        progress: Called with the bytes read and the bytes in all.

    Returns:
        `rows`, `alerts`, `out`, and `verdict`, which says how verdicts were reached.
    """
    out, inputs = Path(out), list_files(files)
    if out.exists() and (out.is_dir() or any(map(out.samefile, [*inputs, *Path(model).glob("*.safetensors")]))):
        raise InputError(f"{out} is a folder or one of the inputs. Give --out the name of a new CSV file.")
    refuse_to_replace(out, force)
    detector, n_rows, n_alerts = Detector.load(model), 0, 0
    out.parent.mkdir(parents=True, exist_ok=True)
    with scorer(detector, sampling) as (scores_of, verdict), replacing(out) as scratch, scratch.open("wb") as file:
        for batch in read_flows(inputs, columns=detector.encoding.columns, labelled=False, progress=progress):
            scores = scores_of(batch.features)
            alerts = scores > 0
            table = {"row": n_rows + np.arange(len(scores)), "attack": alerts.view(np.uint8), "score": scores}
            table = pl.DataFrame(table, schema_overrides={"score": pl.Float32})
            if explain > 0:
                table = table.with_columns(_drivers(detector, batch.features, alerts, explain))
            file.write(table.write_csv(include_header=not n_rows).encode())
            n_rows, n_alerts = n_rows + len(scores), n_alerts + int(alerts.sum())
        refuse_to_replace(out, force)  # another command may have finished first
    return {"rows": n_rows, "alerts": n_alerts, "out": str(out)} | verdict


@contextmanager
def scorer(
    detector: Detector, sampling: SamplingSettings | None
) -> Iterator[tuple[Callable[[pl.DataFrame], np.ndarray], dict[str, Any]]]:
    """Yields a function from flows to scores, and a record of how it works, which is complete after the block.

    A sampler is used only when `sampling` names one, so opening a model never spends QPU time.
    """
    sampling = sampling or SamplingSettings()
    record: dict[str, Any] = {"sampler": detector.settings.sampler, "verdict": "exact free energies"}
    if detector.settings.preset != "paper":
        if sampling != SamplingSettings():
            raise InputError("This detector's verdicts are exact, so they take no sampler, reads or k.")
        yield detector.scores, record
        return
    with ExitStack() as stack:
        k, n_reads, sampler = sampling.k or detector.settings.sweeps, sampling.n_reads or 10, None
        record["verdict"] = f"majority vote after {k} Gibbs sweeps"
        if sampling.sampler != "gibbs" or sampling.n_reads or sampling.sampler_options:
            if sampling.k:
                raise InputError("Give either k, for one Gibbs chain, or a sampler and its reads.")
            sampler = stack.enter_context(closing(qsampling.make_sampler(sampling.sampler, **sampling.options())))
            record["verdict"] = f"majority vote over {n_reads} reads of the {sampling.sampler} sampler"
        yield (lambda flows: detector.scores(flows, k=k, sampler=sampler, n_reads=n_reads)), record
        if sampler:
            record["verdict_sampler_statistics"] = sampler.statistics()


def _drivers(detector: Detector, flows: pl.DataFrame, alerts: np.ndarray, count: int) -> pl.Series:
    """For each alert, the features that raised its score most, largest first. Null for other rows."""
    falls = detector.contributions(flows.filter(alerts))
    order = np.argsort(-falls, axis=1, kind="stable")[:, :count]
    raised = np.take_along_axis(falls, order, axis=1) > 0
    names = pl.Series(list(detector.encoding.columns)).str.replace(_FORMULA_START, "'$1")
    places = [names.gather(order[:, place]).set(pl.Series(~raised[:, place]), None) for place in range(order.shape[1])]
    joined = pl.select(pl.concat_str(places, separator=" ", ignore_nulls=True)).to_series()
    return (
        pl.repeat(None, len(alerts), dtype=pl.String, eager=True)
        .scatter(np.flatnonzero(alerts), joined)
        .alias("features")
    )
