"""Speed, as ratios against peers measured side by side.

Each public module here but `measure` is a benchmark, with a `run(options: BenchOptions) -> list[Measurement]`.
"""

import os
import pkgutil
import platform
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from pydantic import create_model

from ...common.errors import InputError, RunError, suggest
from ...common.settings import Settings, fold
from ...qsampling.errors import SamplerError
from .measure import BenchOptions, Measurement, Skipped


@dataclass
class BenchResults:
    """Each benchmark's measurements, or else why it was skipped or why it failed, by name."""

    options: BenchOptions
    measured: dict[str, list[Measurement]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "measured": {
                name: [asdict(figure) | {"advantage": figure.advantage} for figure in figures]
                for name, figures in self.measured.items()
            },
            "machine": {"platform": platform.platform(), "cores": os.cpu_count(), "python": platform.python_version()},
            "versions": {package: metadata.version(package) for package in ("qblue", "numba", "numpy", "torch")},
        }


def benchmark_names() -> list[str]:
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    return sorted(name.replace("_", "-") for name in modules if name != "measure" and not name.startswith("_"))


def read_options(config: Path | None = None, **overrides: Any) -> BenchOptions:
    """Options from a YAML file, if there is one, under those `overrides` that are not None."""
    defaults = BenchOptions()
    settings: dict[str, Any] = {
        option.name: (option.type, getattr(defaults, option.name)) for option in fields(defaults)
    }
    return BenchOptions(**dict(create_model("BenchSettings", __base__=Settings, **settings).read(config, **overrides)))


def run_benchmarks(
    name: str | None,
    options: BenchOptions,
    *,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> BenchResults:
    """Runs one benchmark, or all of them. One that is skipped or fails does not stop the rest.

    Args:
        name: One of `benchmark_names()`, or None for all.
        options: Given to each benchmark. The folder `options.out` is left behind only if something is written there.
        force: Write into `options.out` even if it holds files.
        progress: Called with the number of benchmarks done, and their total.
    """
    names = [known for known in benchmark_names() if name is None or fold(known) == fold(name)]
    if not names:
        raise InputError(f"There is no benchmark {name!r:.60}. {suggest(name, benchmark_names())}")
    existed = options.out.exists()
    if existed and any(options.out.iterdir()) and not force:
        raise InputError(f"{options.out} is not empty. Choose another --out, or add --force to replace earlier output.")
    options.out.mkdir(parents=True, exist_ok=True)
    results, report = BenchResults(options), progress or (lambda done, total: None)
    try:
        for done, benchmark in enumerate(names):
            report(done, len(names))
            try:
                results.measured[benchmark] = import_module(f".{fold(benchmark)}", __name__).run(options)
            except Skipped as reason:
                results.skipped[benchmark] = str(reason)
            except (InputError, RunError, SamplerError, OSError) as error:
                results.failed[benchmark] = str(error)
        report(len(names), len(names))
    finally:
        if not existed and not any(options.out.iterdir()):
            options.out.rmdir()
    return results
