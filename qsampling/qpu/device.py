"""What runs a program: D-Wave's service, or the emulator."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from .program import Bits, Program
from .solver import Solver


class Answer(NamedTuple):
    """Which qubits read +1, shape (n_qubits, reads), and the QPU access time that was charged."""

    ups: Bits
    seconds: float


class Device(Protocol):
    """
    Attributes:
        physics: Tells apart devices that share a graph but need their own calibrations.
        drifts: Its temperature can change from one day to the next.
    """

    solver: Solver
    physics: str
    drifts: bool

    def submit(self, program: Program, seed: int) -> Callable[[], Answer]:
        """Sends `program` and returns at once.

        The result waits for the answer, or raises a `SolverFault`. After one that is `held`, it can be called again.
        """
        ...

    def cancel(self) -> None:
        """Withdraws what was sent and has not run yet."""

    def close(self) -> None:
        """Releases connections and threads."""
