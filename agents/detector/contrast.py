"""RBMs with a label unit, trained to tell two sets of flows apart. That gradient is exact, and needs no sampler."""

from collections.abc import Callable
from threading import Event

import numpy as np

from .adam import learning_rates
from .encoding import Encoding
from .kernels import Codes, descend
from .machine import Machine

ROWS_PER_LABEL = 64  # in one gradient step
_USUAL_FEATURES = 50
_STEPS_AT_ONCE = 100

Draw = Callable[[int], tuple[Codes, Codes]]


def train_contrast(
    draw: Draw,
    encoding: Encoding,
    n_steps: int,
    rng: np.random.Generator,
    *,
    n_hidden: int,
    learning_rate: float,
    decay: float,
    device: str | None,
    advance: Callable[[int], object] = int,
    stop: Event | None = None,
) -> Machine:
    """
    Args:
        draw: Gives that many flows for label 0, and as many for label 1.
        encoding: What the codes mean.
        n_steps: Gradient steps.
        rng: For the first weights.
        n_hidden: Hidden units.
        learning_rate: Adam's highest, for flows of `_USUAL_FEATURES`.
        decay: Of the couplings, relative to the learning rate.
        device: A torch device, or None for the compiled kernel.
        advance: Told how many more steps are done.
        stop: Ends training early, once its result is no longer wanted.
    """
    n = encoding.n_codes
    state = np.zeros((3, n + 3, n_hidden), np.float32)
    state[0, : n + 1] = rng.normal(0, 0.02, (n + 1, n_hidden))
    state[0, n + 1] = np.resize([1, -1], n_hidden)  # half of the units start out voting for each label
    means = _unit_means(np.concatenate(draw(1000)), encoding)  # uncentred thermometer codes make Adam diverge

    boost = np.sqrt(_USUAL_FEATURES / len(encoding.features))  # with fewer units, each must move further
    rates, decay = learning_rates(learning_rate * boost, n_steps), float(decay / boost)
    for some_rates in np.split(rates, range(_STEPS_AT_ONCE, n_steps, _STEPS_AT_ONCE)):
        if stop and stop.is_set():
            break
        codes = np.concatenate(draw(len(some_rates) * ROWS_PER_LABEL))
        if device is None:
            descend(codes, encoding.continues, means, state, some_rates, decay)
        else:
            from .on_torch import descend_on_device

            descend_on_device(codes, encoding.continues, means, state, some_rates, decay, device)
        advance(len(some_rates))

    couplings, hidden, label_couplings = state[0, :n], state[0, n], state[0, n + 1]
    table = couplings.copy()
    for code in np.flatnonzero(encoding.continues):
        table[code] += table[code - 1]
    return Machine.of(table, np.zeros(n), hidden - means @ couplings, label_couplings)


def _unit_means(codes: Codes, encoding: Encoding) -> np.ndarray:
    means = encoding.count(codes) / len(codes)
    for code in np.flatnonzero(encoding.continues)[::-1]:
        means[code - 1] += means[code]
    return means.astype(np.float32)
