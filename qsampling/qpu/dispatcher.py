"""Sends batches to a device: several submissions at a time, within the budget, and again after a passing fault."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import tenacity

from ..problem import Floats
from .device import Answer, Device
from .errors import SolverFault
from .ledger import Ledger
from .program import Ising, Program
from .schedule import Job, schedule
from .wiring import Wiring

T = TypeVar("T")

IN_FLIGHT = 20  # as many as Ocean puts in one request
MARGIN = 1.1  # reserved over the estimate, which the time charged can exceed
ATTEMPTS = 7
FIRST_PAUSE = 1.0  # seconds; it doubles with each attempt


@dataclass
class Usage:
    """What one sampler has sent. `qpu_seconds` includes submissions whose answers were lost."""

    qpu_seconds: float = 0.0
    submissions: int = 0
    retries: int = 0


class Reads(NamedTuple):
    """Units of shape (batch, reads, n_units), and the share of chains that were broken."""

    units: Floats
    broken: float


def with_retries(attempt: Callable[[], T]) -> T:
    """Calls `attempt` again after each passing fault, pausing ever longer. Ocean retries no submission itself."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, SolverFault) and error.passing),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_PAUSE) + tenacity.wait_random(0, FIRST_PAUSE),
    )
    try:
        return retrying(attempt)
    except tenacity.RetryError as error:
        raise SolverFault(f"{error.last_attempt.exception()} That was the last of {ATTEMPTS} attempts.") from None


class Dispatcher:
    def __init__(self, device: Device, ledger: Ledger, usage: Usage) -> None:
        self.device, self.ledger, self.usage = device, ledger, usage
        self._reserved = 0.0

    def draw(
        self, ising: Ising, wiring: Wiring, chain_strength: float, n_reads: int, *, rng: np.random.Generator
    ) -> Reads:
        """Reads of every row. A batch that the budget cannot cover whole is not started."""
        jobs = schedule(wiring, len(ising.fields), n_reads)
        units = np.empty((len(ising.fields), n_reads, wiring.n_units), np.float32)
        filled, broken, chains = np.zeros(len(units), int), 0, 0
        in_flight: deque[tuple[Job, Program, Callable[[], Answer]]] = deque()
        spent_before, self._reserved = self.usage.qpu_seconds, 0.0
        self._reserve(sum(job.seconds for job in jobs))
        try:
            unsent = deque(jobs)
            while unsent or in_flight:
                while unsent and len(in_flight) < IN_FLIGHT:
                    job = unsent.popleft()
                    fields = ising.fields[job.first_row : job.first_row + job.n_rows].repeat(job.replicas, axis=0)
                    used = wiring.first(len(fields))
                    program = Program.of(Ising(ising.couplings, fields), used, chain_strength, job.n_reads, rng=rng)
                    program.check()
                    in_flight.append((job, program, self._send(job, program, int(rng.integers(2**63)))))
                job, program, wait = in_flight.popleft()
                voted, breaks = program.read(wait().ups, rng=rng)
                broken, chains = broken + breaks, chains + voted.size
                at = filled[job.first_row]
                fresh = voted.reshape(job.n_rows, -1, wiring.n_units)[:, : n_reads - at]
                units[job.first_row : job.first_row + job.n_rows, at : at + fresh.shape[1]] = fresh
                filled[job.first_row] += fresh.shape[1]
        finally:
            self.device.cancel()
            self.ledger.settle(self.device.solver.name, self._reserved, self.usage.qpu_seconds - spent_before)
        return Reads(units, broken / chains)

    def _reserve(self, seconds: float) -> None:
        self.ledger.reserve(self.device.solver.name, MARGIN * seconds)
        self._reserved += MARGIN * seconds

    def _send(self, job: Job, program: Program, seed: int) -> Callable[[], Answer]:
        """Submits now, and returns the wait for the answer. The estimate is charged until the answer corrects it."""

        def submit() -> Callable[[], Answer]:
            self.usage.qpu_seconds += job.seconds
            self.usage.submissions += 1
            return self.device.submit(program, seed)

        pending: Callable[[], Answer] | None = submit()
        reservation_used = False

        def attempt() -> Answer:
            nonlocal pending, reservation_used
            if pending is None:
                if reservation_used:
                    self._reserve(job.seconds)
                self.usage.retries += 1
                pending = submit()
            try:
                answer = pending()
            except SolverFault as fault:
                pending, reservation_used = None, fault.maybe_billed
                self.usage.qpu_seconds -= 0 if fault.maybe_billed else job.seconds
                raise
            self.usage.qpu_seconds += answer.seconds - job.seconds
            return answer

        return lambda: with_retries(attempt)
