"""Sends batches to a device: all submissions at once, within the budget, and again after a passing fault."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import tenacity

from ..problem import Floats
from .device import Answer, Device
from .errors import SolverFault
from .ledger import Ledger
from .program import Ising, Program
from .schedule import IN_FLIGHT, schedule
from .wiring import Wiring

T = TypeVar("T")

MARGIN = 1.1  # reserved over the estimate, which the time charged can exceed
ATTEMPTS = 7
FIRST_PAUSE = 1.0  # seconds; it doubles with each attempt


@dataclass
class Usage:
    """What one sampler has sent.

    Attributes:
        qpu_seconds: Includes submissions whose answers were lost.
        round_trips: Waits in the service's queue. Submissions that are sent together share one.
        retries: Submissions that were sent again, and answers that were fetched again.
    """

    qpu_seconds: float = 0.0
    submissions: int = 0
    round_trips: int = 0
    retries: int = 0


class Reads(NamedTuple):
    """Units of shape (batch, reads, n_units), and the share of chains that were broken."""

    units: Floats
    broken: float


@dataclass
class _Order:
    """One program on its way. `wait` is None while the service does not hold it, and `fault` is its latest."""

    program: Program
    seed: int
    seconds: float
    wait: Callable[[], Answer] | None = None
    fault: SolverFault | None = None
    answer: Answer | None = None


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
        self, ising: Ising, wiring: Wiring, chain_strength: float | None, n_reads: int, *, rng: np.random.Generator
    ) -> Reads:
        """Reads of every row. A batch that the budget cannot cover whole is not started."""
        submissions = schedule(wiring, len(ising.fields), n_reads)
        units = np.empty((len(ising.fields), n_reads, wiring.n_units), np.float32)
        filled, broken, chains = np.zeros(len(units), int), 0, 0
        spent_before, self._reserved = self.usage.qpu_seconds, 0.0
        self._reserve(sum(each.seconds for each in submissions))
        try:
            for first in range(0, len(submissions), IN_FLIGHT):
                together, orders = submissions[first : first + IN_FLIGHT], []
                for each in together:
                    rows = np.arange(each.first_row, each.first_row + each.n_rows).repeat(each.replicas)
                    program = Program.of(
                        ising.take(rows), wiring.first(len(rows)), chain_strength, each.n_reads, rng=rng
                    )
                    program.check()
                    orders.append(_Order(program, int(rng.integers(2**63)), each.seconds))
                answers = with_retries(lambda orders=orders: self._round_trip(orders))
                for each, order, answer in zip(together, orders, answers, strict=True):
                    voted, breaks = order.program.read(answer.ups, rng=rng)
                    broken, chains = broken + breaks, chains + voted.size
                    at = filled[each.first_row]
                    fresh = voted.reshape(each.n_rows, -1, wiring.n_units)[:, : n_reads - at]
                    units[each.first_row : each.first_row + each.n_rows, at : at + fresh.shape[1]] = fresh
                    filled[each.first_row] += fresh.shape[1]
        finally:
            self.device.cancel()
            self.ledger.settle(self.device.solver.name, self._reserved, self.usage.qpu_seconds - spent_before)
        return Reads(units, broken / chains)

    def _reserve(self, seconds: float) -> None:
        self.ledger.reserve(self.device.solver.name, MARGIN * seconds)
        self._reserved += MARGIN * seconds

    def _round_trip(self, orders: Sequence[_Order]) -> list[Answer]:
        """Sends what the service does not hold, then waits for every answer that is missing."""
        unanswered = [order for order in orders if order.answer is None]
        self.usage.round_trips += 1
        for order in unanswered:
            if order.wait is None:
                self._send(order)
            self.usage.retries += order.fault is not None
        for order in unanswered:
            self._collect(order)
        if faults := [order.fault for order in unanswered if order.fault and order.answer is None]:
            raise min(faults, key=lambda fault: fault.passing)
        return [order.answer for order in orders if order.answer]

    def _send(self, order: _Order) -> None:
        """The estimate is charged until the answer corrects it."""
        if order.fault and order.fault.maybe_billed:
            self._reserve(order.seconds)
        self.usage.qpu_seconds += order.seconds
        self.usage.submissions += 1
        order.wait = self.device.submit(order.program, order.seed)

    def _collect(self, order: _Order) -> None:
        assert order.wait is not None
        try:
            order.answer = order.wait()
        except SolverFault as fault:
            order.fault, order.wait = fault, order.wait if fault.held else None
            self.usage.qpu_seconds -= 0 if fault.maybe_billed else order.seconds
            if fault.maybe_billed and not fault.passing:  # after a mere refusal, the rest are still accounted for
                raise
        else:
            self.usage.qpu_seconds += order.answer.seconds - order.seconds
