"""Time and peak memory of `qblue nids train` and `score`, up to 16 million generated flows of 80 columns.

It takes several minutes, and 8 GB in the temporary folder.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ...envs.nids import write_synthetic_flows
from .measure import BenchOptions, Measurement, Skipped

_BYTES_PER_ROW = 500
_COMMAND = """
import atexit
from qblue.experiments.benchmarks.measure import peak_gigabytes
from qblue.scripts.main import main
atexit.register(lambda: print(peak_gigabytes()))
main()
"""


def run(options: BenchOptions) -> list[Measurement]:
    if sys.platform != "linux":
        raise Skipped("it reads peak memory as Linux reports it")
    sizes = [500] if options.quick else [1_000_000, 4_000_000, 16_000_000]
    measurements = []
    with tempfile.TemporaryDirectory() as scratch:
        if shutil.disk_usage(scratch).free < (needed := sizes[-1] * _BYTES_PER_ROW):
            raise Skipped(f"it needs {needed / 1e9:.0f} GB in the temporary folder. Set TMPDIR to a larger one")
        flows, model, verdicts, written = Path(scratch, "flows"), Path(scratch, "model"), Path(scratch, "out.csv"), 0
        flows.mkdir()
        for rows in sizes:
            write_synthetic_flows(flows / f"{rows:08}.csv", rows - written, seed=rows)
            written = rows
            measurements += _measure(rows, "train", flows, "--out", model)
            measurements += _measure(rows, "score", model, flows, "--out", verdicts)
    return measurements


def _measure(rows: int, name: str, *arguments: str | Path) -> list[Measurement]:
    start = time.perf_counter()
    command = [sys.executable, "-c", _COMMAND, "nids", name, *arguments, "--force", "--json"]
    result, peak = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    seconds = time.perf_counter() - start
    if (read := json.loads(result)["rows"]) != rows:
        raise RuntimeError(f"{name} read {read:,} of {rows:,} rows")
    return [
        Measurement(f"{name}, {rows:,} rows", "s", seconds),
        Measurement(f"{name}, {rows:,} rows, peak memory", "GB", float(peak)),
    ]
