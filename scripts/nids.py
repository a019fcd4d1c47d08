"""`qblue nids train | calibrate | evaluate | score | fetch`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from . import options
from .console import print_json, print_table, progress_bar, say, warn
from .options import Config, Force, Json, Resume

app = typer.Typer(help="Train and use an RBM intrusion detector.", no_args_is_help=True)

_FORMATS = "CSV, text, ARFF, Parquet, or the logs of Zeek, Suricata or Argus; gzipped or zipped too."
Files = Annotated[list[Path], Argument(help=f"Flow files or folders: {_FORMATS}")]
Model = Annotated[Path, Argument(help="The folder that `qblue nids train` wrote.")]

_SETTINGS = "agents.detector.settings:DetectorSettings envs.nids:Reading"
_SAMPLING = (*options.SAMPLING, "k", "n_reads")
_ROWS = ("column_names", "skip_torn")
_LABELS = ("label_column", "benign_label", "ignore_label", "assume_benign")
_READING = (*_LABELS, "ignore_column", "keep_column", *_ROWS)


@app.command(
    cls=options.from_settings(
        _SETTINGS,
        *("preset", "false_alarm_rate", "test_share", *_READING, *_SAMPLING),
        *("negative_phase", "hidden", "steps", "max_rows", "seed", "device"),
    )
)
def train(
    context: typer.Context,
    files: Files,
    out: Annotated[Path, Option(help="Folder for the model.")],
    config: Config = None,
    resume: Resume = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train a detector on labelled flows, or on benign traffic alone.

    Example: qblue nids train KDDTrain+.txt --out models/kdd
    """
    from ..agents.detector.settings import DetectorSettings
    from ..experiments import nids
    from ..experiments.nids.tables import skipped_notes, training_notes

    chosen, reading = _given(context)
    settings = DetectorSettings.read(config, **chosen)
    with progress_bar("Training") as progress:
        detector = nids.train(files, out, settings, resume=resume, force=force, progress=progress, **reading)
    info, features, test = detector.info.model_dump(), list(detector.encoding.columns), None
    if detector.info.rows_held_out:
        with progress_bar("Testing") as progress:
            test = nids.evaluate(out, files, held_out_only=True, progress=progress, **reading)
    if as_json:
        print_json(info | {"preset": settings.preset, "features": features, "test": test, "out": out})
        return
    say("\n".join([*skipped_notes(info["skipped"]), *training_notes(info, settings.preset)]))
    say(f"Features: {', '.join(features)}.")
    if test:
        say(f"On the {test['rows']:,} held-out rows, none of which equals a training row:")
        _print_tables(test)
    elif settings.test_share:
        say("No row fell into the test share, so nothing was tested.")
    say(f"Saved a detector over {len(features)} features in {out}.")


@app.command(cls=options.from_settings(_SETTINGS, *_LABELS, *_ROWS))
def calibrate(
    context: typer.Context,
    model: Model,
    out: Annotated[Path, Option(help="Folder for the calibrated model.")],
    files: Annotated[list[Path] | None, Argument(help="Local flows. Rows labelled as attacks are left out.")] = None,
    false_alarm_rate: Annotated[float | None, Option(help="The new rate. Default: the model's own.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Reset a detector's threshold from local benign flows, or change its false alarm rate, without retraining.

    Example: qblue nids calibrate models/kdd quiet-day.csv --out models/here
    """
    from ..experiments import nids
    from ..experiments.nids.tables import calibration_notes

    if not files and false_alarm_rate is None:
        raise typer.BadParameter("give files of benign flows, or --false-alarm-rate.")
    with progress_bar("Calibrating") as progress:
        chosen = {"false_alarm_rate": false_alarm_rate, **options.given(context)}
        result = nids.calibrate(model, files or [], out, force=force, progress=progress, **chosen)
    if as_json:
        print_json(result)
    else:
        say("\n".join([*calibration_notes(result), f"Saved the detector in {out}."]))


@app.command(cls=options.from_settings(_SETTINGS, *_LABELS, *_ROWS, *_SAMPLING))
def evaluate(
    context: typer.Context,
    model: Model,
    files: Files,
    out: Annotated[Path | None, Option(help="Folder for an HTML report, with curves and histograms.")] = None,
    baselines: Annotated[
        bool, Option("--baselines", help="Add random forest, gradient boosting and isolation forest.")
    ] = False,
    train_files: Annotated[
        list[Path] | None, Option("--train", help="The model's training files, for --baselines, if they have moved.")
    ] = None,
    config: Config = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Measure a detector on labelled flows. The sampler's options are for a paper model's verdicts.

    Example: qblue nids evaluate models/kdd KDDTest+.txt --baselines --out reports/kdd
    """
    from ..agents.detector.settings import SamplingSettings
    from ..experiments import nids
    from ..experiments.nids.tables import drift_notes, evaluation_notes

    chosen, reading = _given(context)
    sampling = SamplingSettings.read(config, **chosen)
    with progress_bar("Evaluating") as progress:
        wanted = {"out": out, "baselines": baselines, "train_files": train_files, **reading}
        result = nids.evaluate(model, files, sampling, force=force, progress=progress, **wanted)
    if as_json:
        print_json(result)
    else:
        _print_tables(result)
        say("\n".join(evaluation_notes(result)))
        say(f"The report is {result['report']}." if out else "Add --out FOLDER for a report with curves.")
    for note in drift_notes(result):
        warn(note)


@app.command(cls=options.from_settings(_SETTINGS, *_ROWS, *_SAMPLING))
def score(
    context: typer.Context,
    model: Model,
    files: Files,
    out: Annotated[Path, Option(help="CSV file for the verdicts: one row for each flow, in order.")],
    explain: Annotated[int, Option(min=0, help="Name up to this many features that drove each alert.")] = 0,
    config: Config = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Give a verdict on every flow in files of any size. The sampler's options are for a paper model.

    Example: qblue nids score models/kdd flows.csv --explain 3 --out verdicts.csv
    """
    from ..agents.detector.settings import SamplingSettings
    from ..experiments import nids
    from ..experiments.nids.tables import drift_notes, skipped_notes

    chosen, reading = _given(context)
    sampling = SamplingSettings.read(config, **chosen)
    with progress_bar("Scoring") as progress:
        result = nids.score(model, files, out, sampling, explain=explain, force=force, progress=progress, **reading)
    if as_json:
        print_json(result)
    else:
        summary = f"{result['alerts']:,} alerts in {result['rows']:,} flows, by {result['verdict']}. Wrote {out}."
        say("\n".join([*skipped_notes(result), summary]))
    for note in drift_notes(result):
        warn(note)


@app.command()
def fetch(
    name: Annotated[str, Argument(help="nsl-kdd or cic-ids2018.")],
    cache: Annotated[Path | None, Option(help="Default: $QBLUE_CACHE, or the user's cache folder.")] = None,
    as_json: Json = False,
) -> None:
    """Download a public data set, unless the cache has it, and list its files.

    Example: qblue nids fetch nsl-kdd
    """
    from ..envs.nids import download

    with progress_bar("Downloading") as progress:
        files = download.fetch(name, cache=cache, progress=progress)
    credit = download.DATA_SETS[files[0].parent.name].credit
    if as_json:
        print_json({"files": files, "credit": credit})
    else:
        say("\n".join([*map(str, files), credit]))


def _given(context: typer.Context) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that were given for the detector, and those for reading its files."""
    given = dict(options.given(context))
    reading = {name: given.pop(name) for name in _READING if name in given}
    return given, reading


def _print_tables(result: dict[str, Any]) -> None:
    from ..experiments.nids.tables import metrics_table, recall_table

    if result["attack_types"]:
        print_table(*recall_table(result))
    print_table(*metrics_table(result))
