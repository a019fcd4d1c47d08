"""What a benchmark is given, what it returns, and how contenders are timed."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class BenchOptions:
    """What every benchmark is given.

    Attributes:
        out: Folder for plots and generated data.
        quick: Use tiny sizes, to check that a benchmark runs. Its figures then mean little.
        data: A file or folder of real input, for benchmarks that take one.
        primaite_python: Interpreter with real PrimAITE, for benchmarks that have it as their peer.
        device: Where the benchmarks that can use a GPU run.
        qpu_budget: QPU seconds that a benchmark may spend. Without it, no QPU is contacted.
    """

    out: Path = field(default_factory=lambda: Path(time.strftime("bench-%Y%m%d-%H%M%S")))
    quick: bool = False
    data: Path | None = None
    primaite_python: Path | None = None
    device: str = "cpu"
    qpu_budget: float | None = None


@dataclass(frozen=True)
class Measurement:
    """One of our figures, beside a peer's from the same run where there is one."""

    case: str
    unit: str
    ours: float
    peer: str | None = None
    theirs: float | None = None
    higher_is_better: bool = False

    @property
    def advantage(self) -> float | None:
        """How many times better than the peer we are; below 1 the peer wins."""
        if self.theirs is None or not (self.theirs if self.higher_is_better else self.ours):
            return None
        return self.ours / self.theirs if self.higher_is_better else self.theirs / self.ours


def race(contenders: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Median seconds per call, after one warm-up each. Contenders take turns, so that drift hits them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def peak_gigabytes() -> float:
    """This process's peak memory, on Linux. `ru_maxrss` would give its parent's if that is larger."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9


class Skipped(Exception):
    """A benchmark lacks something it needs, such as data or a peer. The message says what to supply."""
