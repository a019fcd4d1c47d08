"""From flow files to verdicts, as a stream."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ... import qsampling
from ...agents.detector.kernels import Codes
from ...agents.detector.model import Detector
from ...agents.detector.settings import SamplingSettings
from ...agents.detector.training import Progress
from ...common.errors import InputError
from ...common.storage import replacing
from ...envs.nids import FlowBatch, Skipped, read_flows
from ...envs.nids.names import IDENTIFIERS
from ...envs.nids.sources import Paths, list_files
from .files import VERDICTS

_FORMULA_START = r"(^|;)(\s*[=+\-@])"  # after a semicolon too, where some spreadsheets start a new cell
_CONTROL = r"\p{Cc}"


def score(
    model: str | Path,
    files: Paths,
    out: str | Path,
    sampling: SamplingSettings | None = None,
    *,
    explain: int = 0,
    force: bool = False,
    progress: Progress | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Writes a CSV with one row for each flow, in order: `row` (from 0), `attack` (0 or 1), `score` and its identity.

    Args:
        model: The detector's folder.
        files: Files and folders of any size, labelled or not.
        out: The CSV. It appears only when it is whole.
        sampling: How a `paper` model reconstructs its label.
        explain: Add a column `features`, which names up to this many features that drove each alert.
        force: Replace earlier verdicts in `out`.
        progress: Called with the bytes read and the bytes in all.
        reading: `skip_torn` and `column_names`, as in `Reading`.

    Returns:
        `rows`, `alerts`, `out`, `torn_lines`, `drift`, and `verdict`, which says how verdicts were reached.
    """
    out, inputs = Path(out), list_files(files)
    if out.exists() and (out.is_dir() or any(map(out.samefile, [*inputs, *Path(model).glob("*.safetensors")]))):
        raise InputError(f"{out} is a folder or one of the inputs. Give --out the name of a new CSV file.")
    VERDICTS.check_replaceable(out, force=force)
    detector, skipped, n_rows, n_alerts = Detector.load(model), Skipped(), 0, 0
    encoding, counts = detector.encoding, np.zeros(detector.encoding.n_codes, np.int64)
    options = {"remembered": detector.reading, "skipped": skipped, "progress": progress, **reading}
    out.parent.mkdir(parents=True, exist_ok=True)
    with scorer(detector, sampling) as (scores_of, verdict), replacing(out) as scratch, scratch.open("wb") as file:
        for batch in read_flows(inputs, columns=encoding.columns, labelled=False, identified=True, **options):
            scores = scores_of(codes := encoding.encode(batch.features))
            alerts = scores > 0
            table = {"row": n_rows + np.arange(len(scores)), "attack": alerts.view(np.uint8), "score": scores}
            table = pl.DataFrame(table, schema_overrides={"score": pl.Float32})
            drivers = [_drivers(detector, batch.features, alerts, explain)] if explain > 0 else []
            file.write(table.hstack([*drivers, *_identity(batch)]).write_csv(include_header=not n_rows).encode())
            n_rows, n_alerts, counts = (
                n_rows + len(scores),
                n_alerts + int(alerts.sum()),
                counts + encoding.count(codes),
            )
        VERDICTS.check_replaceable(out, force=force)  # another command may have finished first
    totals = {"rows": n_rows, "alerts": n_alerts, "out": str(out), "torn_lines": skipped.torn_lines}
    return (
        totals
        | {"drift": detector.moved_features(counts, all_benign=False), "preset": detector.settings.preset}
        | verdict
    )


@contextmanager
def scorer(
    detector: Detector, sampling: SamplingSettings | None
) -> Iterator[tuple[Callable[[Codes], np.ndarray], dict[str, Any]]]:
    """Yields a function from codes to scores, and a record of how it works, which is complete after the block.

    A sampler is used only when `sampling` names one, so opening a model never spends QPU time.
    """
    sampling = sampling or SamplingSettings()
    record: dict[str, Any] = {"sampler": detector.settings.sampler, "verdict": "exact free energies"}
    if detector.settings.preset != "paper":
        if sampling != SamplingSettings():
            raise InputError("This detector's verdicts are exact, so they take no sampler, reads or k.")
        yield detector.scores_of_codes, record
        return
    with ExitStack() as stack:
        k, n_reads, sampler = sampling.k or detector.settings.sweeps, sampling.n_reads or 10, None
        record["verdict"] = f"majority vote after {k} Gibbs sweeps"
        if sampling.sampler != "gibbs" or sampling.n_reads or sampling.sampler_options:
            if sampling.k:
                raise InputError("Give either k, for one Gibbs chain, or a sampler and its reads.")
            sampler = stack.enter_context(closing(qsampling.make_sampler(sampling.sampler, **sampling.options())))
            record["verdict"] = f"majority vote over {n_reads} reads of the {sampling.sampler} sampler"
        yield (lambda codes: detector.scores_of_codes(codes, k=k, sampler=sampler, n_reads=n_reads)), record
        if sampler:
            record["verdict_sampler_statistics"] = sampler.statistics()


def _identity(batch: FlowBatch) -> list[pl.Series]:
    """The same columns for every file, empty where it has nothing to put."""
    assert batch.identifiers is not None
    found, n_rows = batch.identifiers, batch.identifiers.height
    source = batch.source.encode(errors="backslashreplace").decode()
    columns = [_inert(pl.Series("file", [source])).new_from_index(0, n_rows), found["line"]]
    for name in IDENTIFIERS:
        cells = found[name] if name in found.columns else pl.Series(name, [None], pl.UInt8).new_from_index(0, n_rows)
        if name.endswith("port") and cells.dtype.is_float():  # it was read as a feature
            cells = cells.cast(pl.UInt32, strict=False)
        columns.append(cells if cells.dtype.is_numeric() else _inert(cells.cast(pl.String, strict=False)))
    return columns


def _inert(cells: pl.Series) -> pl.Series:
    """Text that no spreadsheet runs and no terminal obeys."""
    if not cells.str.contains(f"{_FORMULA_START}|{_CONTROL}").any():
        return cells
    cells = cells.replace("-", None).str.replace_all(_CONTROL, "\N{REPLACEMENT CHARACTER}")
    return cells.str.replace_all(_FORMULA_START, "${1}'${2}")


def _drivers(detector: Detector, flows: pl.DataFrame, alerts: np.ndarray, count: int) -> pl.Series:
    """For each alert, the features that raised its score most, largest first. Null for other rows."""
    falls = detector.contributions(flows.filter(alerts))
    order = np.argsort(-falls, axis=1, kind="stable")[:, :count]
    raised = np.take_along_axis(falls, order, axis=1) > 0
    names = _inert(pl.Series(list(detector.encoding.columns)))
    places = [names.gather(order[:, place]).set(pl.Series(~raised[:, place]), None) for place in range(order.shape[1])]
    joined = pl.select(pl.concat_str(places, separator=" ", ignore_nulls=True)).to_series()
    return (
        pl.repeat(None, len(alerts), dtype=pl.String, eager=True)
        .scatter(np.flatnonzero(alerts), joined)
        .alias("features")
    )
