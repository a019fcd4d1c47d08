"""Measures the effective temperature of one embedding at several chain strengths, and keeps the best."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, ValidationError

from ..errors import SamplerError
from ..gibbs import GibbsSampler
from ..problem import Floats, Problem
from .bicliques import Shape
from .dispatcher import MARGIN, Dispatcher
from .files import cache_path, locked, recall, store
from .program import Ising
from .schedule import schedule
from .temperature import beta_ratio
from .wiring import Wiring

Progress = Callable[[int, int], None]

STRENGTHS = (1.0, 0.7, 0.5, 0.35, 0.25, 0.175, 0.125)  # as parts of the strongest coupling that the solver allows
ROUNDS = 4  # the most tries at the temperature, for each strength
_FIRST_GUESS = 6.0
_CLOSE_ENOUGH = 0.05
_SCATTER = 1.5  # control noise can move the ratio that one submission shows by this factor
_TOO_BROKEN = 0.03  # weaker chains than this are not tried


class Trial(BaseModel):
    """One chain strength, at the inverse temperature that was measured for it.

    Attributes:
        error: Root mean square difference of the reference model's means and correlations from long Gibbs runs'.
    """

    model_config = ConfigDict(allow_inf_nan=False)

    chain_strength: PositiveFloat
    beta: PositiveFloat
    chain_break_fraction: float
    error: float


class Calibration(BaseModel):
    """The chosen trial, all the trials, and the inverse temperature to which tracking last moved a real solver."""

    model_config = ConfigDict(allow_inf_nan=False)

    chosen: Trial
    trials: list[Trial]
    tracked_beta: PositiveFloat


class Calibrator:
    """The calibration of one embedding on one device, which is measured once and then cached.

    Args:
        dispatcher: Runs the trials, and charges them to its budget.
        wiring: The embedding.
        chain_strength: The only strength to try, if not None.
    """

    def __init__(self, dispatcher: Dispatcher, wiring: Wiring, chain_strength: float | None) -> None:
        self.dispatcher, self.wiring = dispatcher, wiring
        self._fixed, self.strengths = chain_strength, _strengths(wiring, chain_strength)
        solver = wiring.solver
        digest = hashlib.sha256(wiring.labels.tobytes() + repr(self.strengths).encode()).hexdigest()[:10]
        shape = "{}x{}".format(*wiring.shape)
        self.path: Path = cache_path(
            "calibrations", solver.name, solver.graph_id, shape, dispatcher.device.physics, digest
        )

    def get(self, *, afresh: bool = False, progress: Progress | None = None) -> Calibration:
        with locked(self.path, 3600):  # parallel runs wait for the one that pays
            with suppress(ValidationError):
                if not afresh:
                    return Calibration.model_validate(recall(self.path))
            calibration = self._measure(progress or (lambda done, total: None))
            store(self.path, calibration.model_dump())
            return calibration

    def keep(self, calibration: Calibration) -> None:
        with locked(self.path, 3600):
            store(self.path, calibration.model_dump())

    def _measure(self, progress: Progress) -> Calibration:
        usual, _ = calibration_cost(self.wiring, self._fixed)
        self.dispatcher.ledger.require(MARGIN * usual, "calibration")  # half a calibration would be money wasted
        problem = _reference_model(self.wiring.shape)
        wanted = _moments(problem, GibbsSampler(sweeps=100).sample(problem, 8192, seed=0))
        trials: list[Trial] = []
        for done, strength in enumerate(self.strengths, 1):
            trial = self._try(problem, wanted, strength, trials[-1].beta if trials else _FIRST_GUESS)
            trials += [trial] if trial else []
            progress(done, len(self.strengths))
            if trial and trial.chain_break_fraction > _TOO_BROKEN:
                break
        if not trials:
            raise SamplerError(
                f"Calibration failed: at no chain strength did the reads of {self.wiring.solver.name} follow the "
                "programmed model at a steady temperature."
            )
        # Of those that only chance tells apart from the best, the strongest holds up longest as the weights grow.
        as_good = min(trial.error for trial in trials) * (1 + 1.5 / np.sqrt(problem.n_units))
        chosen = next(trial for trial in trials if trial.error <= as_good)
        return Calibration(chosen=chosen, trials=trials, tracked_beta=chosen.beta)

    def _try(self, problem: Problem, wanted: Floats, strength: float, beta: float) -> Trial | None:
        rng = np.random.default_rng(int(1000 * strength))
        near: list[float] = []
        for attempt in range(1, ROUNDS + 1):
            ising = Ising.of(problem, beta)
            if ising.range_used(self.wiring, strength) >= 1:
                break
            units, broken = self.dispatcher.draw(ising, self.wiring, strength, _reads(self.wiring), rng=rng)
            ratio = beta_ratio(problem, units)
            near = [*near, beta * ratio] if 1 / _SCATTER < ratio < _SCATTER else []
            beta = geometric_mean(near or [beta * ratio])
            if abs(ratio - 1) < _CLOSE_ENOUGH or (near and attempt == ROUNDS):
                error = float(np.sqrt(np.mean((_moments(problem, units) - wanted) ** 2)))
                return Trial(chain_strength=strength, beta=beta, chain_break_fraction=broken, error=error)
        return None


def _strengths(wiring: Wiring, fixed: float | None) -> list[float]:
    """The strengths that calibration tries, strongest first."""
    strongest = -wiring.solver.chain_range[0]
    if fixed is not None and fixed > strongest:
        raise SamplerError(f"{wiring.solver.name} allows a chain strength of at most {strongest:g}, not {fixed:g}.")
    if fixed is not None or wiring.lengths.max() == 1:
        return [fixed or strongest]
    return [strongest * part for part in STRENGTHS]


def calibration_cost(wiring: Wiring, chain_strength: float | None) -> tuple[float, float]:
    """The QPU seconds that calibration usually takes, and the most that it can."""
    n_strengths, seconds = len(_strengths(wiring, chain_strength)), _round_seconds(wiring)
    return (n_strengths + ROUNDS - 1) * seconds, n_strengths * ROUNDS * seconds


def _round_seconds(wiring: Wiring) -> float:
    return sum(each.seconds for each in schedule(wiring, 1, _reads(wiring)))


def _reads(wiring: Wiring) -> int:
    """Enough for a temperature to about 1%, unless that takes more than 256 reads of each copy."""
    return min(256 * wiring.n_copies, max(512, 2**16 // wiring.n_units))


def _reference_model(shape: Shape) -> Problem:
    """Random weights about as strong as a DBM head's first ones, with biases that leave the units undecided."""
    rng = np.random.default_rng(0)
    couplings = rng.normal(0, min(1.0, 2 / np.sqrt(max(shape))), shape)
    centring = np.concatenate([couplings.sum(1), couplings.sum(0)]) / 2
    return Problem(couplings, rng.choice([-1.0, 1.0], (1, sum(shape))) - centring)


def _moments(problem: Problem, reads: Floats) -> Floats:
    """The spins' means, and their covariances across the two sides. Each part weighs the same in a mean square."""
    spins = 2 * reads[0] - 1
    means = spins.mean(0)
    spins -= means
    covariances = (spins[:, : problem.n_left].T @ spins[:, problem.n_left :]).ravel() / len(spins)
    total = means.size + covariances.size
    parts = [part for part in (means, covariances) if part.size]
    return np.concatenate([part * np.sqrt(total / len(parts) / part.size) for part in parts])
