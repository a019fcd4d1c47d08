"""RBMs with a label unit, trained to tell two sets of flows apart. That gradient is exact, and needs no sampler."""

from collections.abc import Callable

import numpy as np

from .encoding import Encoding
from .kernels import Codes, descend
from .machine import Machine, learning_rates

ROWS_PER_LABEL = 64  # in one gradient step
_LEARNING_RATE = 0.02
_STEPS_AT_ONCE = 250

Draw = Callable[[int], tuple[Codes, Codes]]


def train_contrast(
    draw: Draw,
    encoding: Encoding,
    *,
    n_hidden: int,
    n_steps: int,
    rng: np.random.Generator,
    device: str | None,
    advance: Callable[[int], object],
) -> Machine:
    """
    Args:
        draw: Gives that many flows for label 0, and as many for label 1.
        encoding: What the codes mean.
        n_hidden: Hidden units.
        n_steps: Gradient steps.
        rng: For the first weights.
        device: A torch device, or None for the compiled kernel.
        advance: Told how many more steps are done.
    """
    n = encoding.n_codes
    state = np.zeros((3, n + 3, n_hidden), np.float32)
    state[0, : n + 1] = rng.normal(0, 0.02, (n + 1, n_hidden))
    state[0, n + 1] = np.resize([1, -1], n_hidden)  # half of the units start out voting for each label
    means = _unit_means(np.concatenate(draw(2000)), encoding)  # uncentred thermometer codes make Adam diverge

    rates = learning_rates(_LEARNING_RATE, n_steps)
    for some_rates in np.split(rates, range(_STEPS_AT_ONCE, n_steps, _STEPS_AT_ONCE)):
        codes = np.concatenate(draw(len(some_rates) * ROWS_PER_LABEL))
        batches = np.arange(len(codes), dtype=np.int32).reshape(2, -1, ROWS_PER_LABEL).swapaxes(0, 1).copy()
        if device is None:
            descend(codes, encoding.continues, means, state, batches, some_rates)
        else:
            from .on_torch import descend_on_device

            descend_on_device(codes, encoding.continues, means, state, batches, some_rates, device)
        advance(len(some_rates))

    couplings, hidden, label_couplings = state[0, :n], state[0, n], state[0, n + 1]
    table = couplings.copy()
    for code in np.flatnonzero(encoding.continues):
        table[code] += table[code - 1]
    return Machine.of(table, np.zeros(n), hidden - means @ couplings, label_couplings)


def _unit_means(codes: Codes, encoding: Encoding) -> np.ndarray:
    means = np.bincount(codes.ravel(), minlength=encoding.n_codes) / len(codes)
    for code in np.flatnonzero(encoding.continues)[::-1]:
        means[code - 1] += means[code]
    return means.astype(np.float32)
