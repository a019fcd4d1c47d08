"""Why sampling on a QPU can stop."""

from ..errors import SamplerError


class BudgetSpent(SamplerError):
    """The next submission would pass the QPU budget, so it was not sent."""


class DoesNotFit(SamplerError):
    """No embedding of this shape was found on this solver."""


class OutOfRange(SamplerError):
    """The weights need values that the solver cannot be programmed with."""


class SolverFault(SamplerError):
    """The service gave no answer.

    Attributes:
        passing: Another try may work.
        maybe_billed: The problem may have run, so its time stays on the ledger.
        held: The service holds the problem under a known id. Its answer may be fetched again; it is never sent again.
    """

    def __init__(self, message: str, passing: bool = False, maybe_billed: bool = False, held: bool = False) -> None:
        super().__init__(message)
        self.passing, self.maybe_billed, self.held = passing, maybe_billed or held, held
