"""From counts of calls to submissions and QPU seconds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import ceil

import numpy as np

from ...qsampling.qpu.calibration import calibration_cost
from ...qsampling.qpu.descriptions import STAND_IN
from ...qsampling.qpu.options import Options
from ...qsampling.qpu.schedule import IN_FLIGHT, schedule
from ...qsampling.qpu.wiring import Wiring
from .shapes import Shape

Calls = Mapping[int, float]  # how many calls have each number of rows


@dataclass(frozen=True)
class Plan:
    """Costs leave out calibration and faults. Those from `qubits` on are None if the model does not fit.

    Attributes:
        solver: The graph that was planned on. It is a stand-in if the real solver has not been used yet.
        shape: Units on each side.
        sizes_that_fit: If it does not fit, the largest layer sizes in the same proportions that do.
        qubits: In the largest copy.
        copies: States that one submission carries.
        submissions: The most that the whole job can need; likewise `qpu_seconds`. None if episodes have no limit.
        calibration_seconds: The most that calibration takes, if none is stored.
        episodes: Of all the runs together.
    """

    solver: str
    shape: Shape
    n_reads: int
    fits: bool
    sizes_that_fit: tuple[int, ...] | None = None
    qubits: int | None = None
    mean_chain: float | None = None
    longest_chain: int | None = None
    copies: int | None = None
    expected_submissions: int | None = None
    expected_round_trips: int | None = None
    expected_qpu_seconds: float | None = None
    expected_calibration_seconds: float | None = None
    submissions: int | None = None
    qpu_seconds: float | None = None
    calibration_seconds: float | None = None
    episodes: int | None = None
    submissions_per_episode: float | None = None
    qpu_seconds_per_episode: float | None = None


def price(
    wiring: Wiring, options: Options, n_reads: int, expected: Calls, most: Calls | None, episodes: int = 0
) -> Plan:
    """The plan of a job that is `expected` to make some calls, and makes at `most` others."""
    batches = [(schedule(wiring, n_rows, n_reads), count) for n_rows, count in expected.items()]
    submissions, seconds = (None, None) if most is None else _bound(wiring, n_reads, most)
    usual, longest = (0.0, 0.0) if options.auto_scale else calibration_cost(wiring, options.chain_strength)
    return Plan(
        wiring.solver.name,
        wiring.shape,
        n_reads,
        fits=True,
        qubits=int(wiring.lengths.sum(1).max()),
        mean_chain=float(wiring.lengths.mean()),
        longest_chain=int(wiring.lengths.max()),
        copies=wiring.n_copies,
        expected_submissions=round(sum(count * len(batch) for batch, count in batches)),
        expected_round_trips=round(sum(count * ceil(len(batch) / IN_FLIGHT) for batch, count in batches)),
        expected_qpu_seconds=sum(count * each.seconds for batch, count in batches for each in batch),
        expected_calibration_seconds=usual,
        submissions=submissions,
        qpu_seconds=seconds,
        calibration_seconds=longest and max(longest, calibration_cost(_sure(wiring), options.chain_strength)[1]),
        episodes=episodes or None,
        submissions_per_episode=submissions / episodes if submissions and episodes else None,
        qpu_seconds_per_episode=seconds / episodes if seconds and episodes else None,
    )


def total_seconds(plans: Collection[Plan]) -> dict[str, float | None]:
    """The expected QPU seconds of all `plans` and their bound, with calibration. None where one has no such figure."""
    machines = {(plan.solver, plan.shape): plan for plan in plans}.values()
    expected = [plan.expected_qpu_seconds for plan in plans] + [plan.expected_calibration_seconds for plan in machines]
    most = [plan.qpu_seconds for plan in plans] + [plan.calibration_seconds for plan in plans]
    parts = {"expected_total_seconds": expected, "total_seconds": most}
    return {name: None if None in each else sum(filter(None, each), 0.0) for name, each in parts.items()}


def _sure(wiring: Wiring) -> Wiring:
    """The copies that can be counted on: of a graph that has not been seen, only one."""
    return wiring.first(1) if wiring.solver.graph_id == STAND_IN else wiring


def _bound(wiring: Wiring, n_reads: int, most: Calls) -> tuple[int, float]:
    """Submissions and seconds, if every chipful of rows costs as much as the dearest does."""
    wiring = _sure(wiring)
    chipfuls = [schedule(wiring, n_rows, n_reads) for n_rows in range(1, wiring.n_copies + 1)]
    dearest = np.maximum.accumulate([(len(batch), sum(each.seconds for each in batch)) for batch in chipfuls])
    submissions, seconds = sum(
        (count * ceil(n_rows / wiring.n_copies) * dearest[:n_rows][-1] for n_rows, count in most.items()), np.zeros(2)
    )
    return ceil(submissions), float(seconds)
