"""`qblue nids train | evaluate | score | fetch`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .console import print_json, print_table, progress_bar, say
from .options import Config, Device, Force, Json, Preset, QpuBudget, Resume, Sampler, Seed, Solver

app = typer.Typer(help="Train and use an RBM intrusion detector.", no_args_is_help=True)

Files = Annotated[
    list[Path], Argument(help="Flow files or folders: CSV, text, ARFF or Parquet, gzipped or zipped too.")
]
Model = Annotated[Path, Argument(help="The folder that `qblue nids train` wrote.")]
LabelColumn = Annotated[str | None, Option(help="The label's column, if it has an unusual name.")]
BenignLabel = Annotated[str | None, Option(help="The benign label, if it is not benign, normal or 0.")]
Sweeps = Annotated[int | None, Option("--k", help="For a paper model: Gibbs sweeps per verdict. Default: as trained.")]
VerdictSampler = Annotated[str | None, Option(help="For a paper model: take verdicts from this sampler's reads.")]
VerdictReads = Annotated[int | None, Option("--reads", help="For a paper model: reads per verdict. Default: 10.")]


@app.command()
def train(
    files: Files,
    out: Annotated[Path, Option(help="Folder for the model.")],
    preset: Preset = None,
    false_alarm_rate: Annotated[
        float | None, Option(help="Share of held-out benign rows that may raise an alert. Default: 0.02.")
    ] = None,
    novelty: Annotated[
        str | None,
        Option(help="sensitive (default), or cautious: fewer alarms if traffic drifts, fewer new attacks."),
    ] = None,
    sampler: Sampler = None,
    negative_phase: Annotated[str | None, Option(help="cd (default with gibbs), pcd, or sampler.")] = None,
    k: Annotated[int | None, Option("--k", help="Gibbs sweeps in CD-k or PCD. Default: 1; paper: 10.")] = None,
    n_reads: Annotated[int | None, Option("--reads", help="Sampler reads per step. Default: 64; paper: 10.")] = None,
    hidden: Annotated[int | None, Option(help="Hidden units in each RBM. Default: 32; paper: 30 or 90.")] = None,
    steps: Annotated[int | None, Option(help="Gradient steps for each RBM. Default: by the number of rows.")] = None,
    max_rows: Annotated[
        int | None, Option(help="Most benign rows kept, and most attack rows. Default: 200000.")
    ] = None,
    seed: Seed = None,
    device: Device = None,
    solver: Solver = None,
    qpu_budget: QpuBudget = None,
    label_column: LabelColumn = None,
    benign_label: BenignLabel = None,
    assume_benign: Annotated[bool, Option("--assume-benign", help="Read no labels: every row is benign.")] = False,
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
    from ..experiments.nids.tables import training_notes

    settings = _settings(
        DetectorSettings,
        config,
        solver,
        preset=preset,
        false_alarm_rate=false_alarm_rate,
        novelty=novelty,
        sampler=sampler,
        negative_phase=negative_phase,
        k=k,
        n_reads=n_reads,
        hidden=hidden,
        steps=steps,
        max_rows=max_rows,
        seed=seed,
        device=device,
        qpu_budget=qpu_budget,
    )
    with progress_bar("Training") as progress:
        detector = nids.train(
            files,
            out,
            settings,
            label_column=label_column,
            benign_label=benign_label,
            assume_benign=assume_benign,
            resume=resume,
            force=force,
            progress=progress,
        )
    info, features = detector.info.model_dump(), list(detector.encoding.columns)
    if as_json:
        print_json(info | {"preset": settings.preset, "features": features, "out": out})
    else:
        say(
            "\n".join(
                [*training_notes(info, settings.preset), f"Saved a detector over {len(features)} features in {out}."]
            )
        )


@app.command()
def evaluate(
    model: Model,
    files: Files,
    out: Annotated[Path | None, Option(help="Folder for an HTML report, with curves and histograms.")] = None,
    baselines: Annotated[
        bool, Option("--baselines", help="Add random forest, gradient boosting and isolation forest.")
    ] = False,
    train_files: Annotated[
        list[Path] | None, Option("--train", help="The model's training files, for --baselines, if they have moved.")
    ] = None,
    k: Sweeps = None,
    sampler: VerdictSampler = None,
    n_reads: VerdictReads = None,
    solver: Solver = None,
    qpu_budget: QpuBudget = None,
    label_column: LabelColumn = None,
    benign_label: BenignLabel = None,
    config: Config = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Measure a detector on labelled flows.

    Example: qblue nids evaluate models/kdd KDDTest+.txt --baselines --out reports/kdd
    """
    from ..agents.detector.settings import SamplingSettings
    from ..experiments import nids
    from ..experiments.nids.tables import evaluation_notes, metrics_table, recall_table

    sampling = _settings(SamplingSettings, config, solver, k=k, sampler=sampler, n_reads=n_reads, qpu_budget=qpu_budget)
    with progress_bar("Evaluating") as progress:
        result = nids.evaluate(
            model,
            files,
            sampling,
            out=out,
            baselines=baselines,
            train_files=train_files,
            label_column=label_column,
            benign_label=benign_label,
            force=force,
            progress=progress,
        )
    if as_json:
        print_json(result)
        return
    if result["attack_types"]:
        print_table(*recall_table(result))
    print_table(*metrics_table(result))
    say("\n".join(evaluation_notes(result)))
    say(f"The report is {result['report']}." if out else "Add --out FOLDER for a report with curves.")


@app.command()
def score(
    model: Model,
    files: Files,
    out: Annotated[Path, Option(help="CSV file for the verdicts: one row for each flow, in order.")],
    explain: Annotated[int, Option(min=0, help="Name up to this many features that drove each alert.")] = 0,
    k: Sweeps = None,
    sampler: VerdictSampler = None,
    n_reads: VerdictReads = None,
    solver: Solver = None,
    qpu_budget: QpuBudget = None,
    config: Config = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Give a verdict on every flow in files of any size, labelled or not.

    Example: qblue nids score models/kdd flows.csv --explain 3 --out verdicts.csv
    """
    from ..agents.detector.settings import SamplingSettings
    from ..experiments import nids

    sampling = _settings(SamplingSettings, config, solver, k=k, sampler=sampler, n_reads=n_reads, qpu_budget=qpu_budget)
    with progress_bar("Scoring") as progress:
        result = nids.score(model, files, out, sampling, explain=explain, force=force, progress=progress)
    if as_json:
        print_json(result)
    else:
        say(f"{result['alerts']:,} alerts in {result['rows']:,} flows, by {result['verdict']}. Wrote {out}.")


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


def _settings(kind: Any, config: Path | None, solver: str | None, **given: Any) -> Any:
    """Settings of that kind from the file and the options. The solver is one of the sampler's own options."""
    settings = kind.read(config, **given)
    return (
        kind.read(config, **given, sampler_options=settings.sampler_options | {"solver": solver})
        if solver
        else settings
    )
