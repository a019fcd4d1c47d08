"""`qblue bench`."""

from pathlib import Path
from typing import Annotated

import typer

from ..common.errors import RunError
from .console import print_json, print_table, progress_bar, say
from .options import Config, Device, Force, Json, PrimaitePython, QpuBudget

app = typer.Typer()


@app.command()
def bench(
    name: Annotated[str | None, typer.Argument(help="A benchmark named by --list. Default: all of them.")] = None,
    list_names: Annotated[bool, typer.Option("--list", help="Name the benchmarks, and run none.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Tiny sizes, only to check that it runs.")] = False,
    out: Annotated[Path | None, typer.Option(help="Folder for any plots. Default: bench-DATE-TIME.")] = None,
    data: Annotated[Path | None, typer.Option(help="Real input, for benchmarks that take a file or folder.")] = None,
    primaite_python: PrimaitePython = None,
    device: Device = None,
    qpu_budget: QpuBudget = None,
    config: Config = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Measure speed beside peers, in the same run.

    The advantage is how many times better qblue does; below 1 the peer wins.

    Example: qblue bench gibbs
    """
    from ..experiments.benchmarks import benchmark_names, read_options, run_benchmarks

    if list_names:
        if as_json:
            print_json({"benchmarks": benchmark_names()})
        else:
            say("\n".join(benchmark_names()))
        return

    options = read_options(
        config,
        out=out,
        quick=quick or None,
        data=data,
        primaite_python=primaite_python,
        device=device,
        qpu_budget=qpu_budget,
    )
    with progress_bar("Benchmarks") as progress:
        results = run_benchmarks(name, options, force=force, progress=progress)

    if as_json:
        print_json(results.as_json())
    else:
        rows = [
            (benchmark, m.case, m.unit, _figure(m.ours), m.peer or "", _figure(m.theirs), _figure(m.advantage, "x"))
            for benchmark, measurements in results.measured.items()
            for m in measurements
        ]
        if rows:
            print_table(("Benchmark", "Case", "Unit", "qblue", "Peer", "Theirs", "Advantage"), rows)
        for benchmark, reason in results.skipped.items() if name is None else ():
            say(f"Skipped {benchmark}: {reason}")
        if options.quick and rows:
            say("These are --quick figures, which mean little.")
        if options.out.exists() and any(options.out.iterdir()):
            say(f"Files are in {options.out}.")
    # Skipping is a failure only for a benchmark that was asked for by name.
    if unfinished := results.failed | (results.skipped if name else {}):
        raise RunError("\n".join(f"{benchmark}: {cause}" for benchmark, cause in unfinished.items()))


def _figure(value: float | None, suffix: str = "") -> str:
    if value is None:
        return ""
    return f"{value:,.0f}{suffix}" if abs(value) >= 100 else f"{value:.3g}{suffix}"
