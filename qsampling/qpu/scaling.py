"""The two ways to choose the size of programmed values: for Boltzmann reads, or as Ocean does by default."""

import warnings
from collections.abc import Sequence

from ..problem import Floats, Problem
from .calibration import Calibration, Calibrator
from .errors import OutOfRange
from .program import Ising
from .temperature import Thermostat

_BREAKING = (
    "Far more chains break than in calibration, so reads are less exact. The weights may have outgrown the chains: "
    "try the sampler options `refine` and `chain_strength`, or `qblue qpu calibrate`."
)


class Calibrated:
    """Divides by the device's measured inverse temperature, and follows it as it drifts."""

    def __init__(self, calibrator: Calibrator, calibration: Calibration, may_shrink: bool) -> None:
        self._calibrator, self.calibration, self._may_shrink = calibrator, calibration, may_shrink
        self._thermostat = Thermostat(calibration.chosen.beta, calibration.tracked_beta)
        self.chain_strength = calibration.chosen.chain_strength

    def ising(self, problem: Problem) -> tuple[Ising, bool]:
        """What to program, and whether it had to be shrunk."""
        wiring, beta = self._calibrator.wiring, self._thermostat.beta
        ising = Ising.of(problem, beta)
        excess = 1.000001 * ising.range_used(wiring, self.chain_strength)
        if excess <= 1:
            return ising, False
        if not self._may_shrink:
            raise OutOfRange(
                f"The weights need {excess:.3g} times the range of {wiring.solver.name}. Use a lower learning rate or "
                "another sampler, or accept hotter reads with the sampler option `out_of_range: shrink`."
            )
        warnings.warn("The weights outgrew the solver's ranges and were shrunk, so reads are too hot.", stacklevel=1)
        return Ising.of(problem, beta * excess), True

    def observe(self, sampled: Sequence[tuple[Problem, Floats]], broken: float, n_chains: int) -> None:
        """Takes in unshrunk problems with their reads, and the share of the `n_chains` chains read that broke."""
        thermostat, before = self._thermostat, self._thermostat.beta
        for problem, reads in sampled:
            thermostat.observe(problem, reads)
        # Broken chains look hot too, but answering them with larger values would only break more.
        if broken <= 3 * self.calibration.chosen.chain_break_fraction + 0.005:
            thermostat.adjust()
        elif broken * n_chains > 50:
            warnings.warn(_BREAKING, stacklevel=1)
        if thermostat.beta != before and self._calibrator.dispatcher.device.drifts:
            self._calibrator.keep(self.calibration.model_copy(update={"tracked_beta": thermostat.beta}))

    def statistics(self) -> dict[str, float]:
        ratio = self._thermostat.ratio
        return {"effective_beta": self._thermostat.beta * ratio, "beta_ratio": ratio}


class AutoScaled:
    """Leaves each machine to be stretched over the solver's ranges, so its reads have no set temperature."""

    chain_strength = None

    def ising(self, problem: Problem) -> tuple[Ising, bool]:
        return Ising.of(problem, 1.0, saturated=float("inf")), False

    def observe(self, sampled: Sequence[tuple[Problem, Floats]], broken: float, n_chains: int) -> None:
        """There is no temperature to follow."""

    def statistics(self) -> dict[str, float]:
        return {}
