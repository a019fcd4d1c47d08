"""The generative RBM of the default preset: a model of benign flows, and the one machine that uses the sampler."""

import numpy as np

from ...qsampling import Sampler
from .context import Advance, TrainingContext
from .encoding import Encoding
from .generative import BATCH_SIZE, train_generative
from .kernels import Codes
from .machine import Machine
from .settings import DetectorSettings

MAX_VISIBLE = 512
_LEARNING_RATE = 0.1


def sampled_shape(settings: DetectorSettings, sampler: Sampler | None, n_visible: int = MAX_VISIBLE) -> tuple[int, int]:
    """The visible and hidden units of each problem that the sampler is given: on a QPU, as many as embed."""
    n_hidden = settings.hidden_units
    if not settings.is_embedded:
        return n_visible, n_hidden
    from ...qsampling import qpu

    assert isinstance(sampler, qpu.EmbeddedSampler)
    if settings.hidden is None:
        _, n_hidden = qpu.largest_fit(sampler.solver, (2 * n_hidden, n_hidden)) or (0, n_hidden)
    fitting = qpu.largest_fit(sampler.solver, (n_visible,), lambda sizes: (sizes[0], n_hidden))
    return fitting[0] if fitting else n_visible, n_hidden  # if nothing fits, the sampler says so


def train_density(
    benign: Codes, encoding: Encoding, context: TrainingContext, advance: Advance
) -> tuple[Machine, tuple[int, int]]:
    """A machine whose score is a flow's free energy, and its sampled shape.

    Each code is a visible unit. Those that vary most have couplings. The rest are independent, so their biases are
    exact and the sampler need not see them.
    """
    counts = encoding.count(benign)
    shares = (counts + 0.5) / (len(benign) + 1)
    minorities, n_steps = np.minimum(counts, len(benign) - counts), context.settings.generative_steps
    n_varying = int(np.clip(np.count_nonzero(minorities > 1), 1, MAX_VISIBLE))
    n_visible, n_hidden = shape = sampled_shape(context.settings, context.sampler, n_varying)
    coupled = np.argsort(-minorities, kind="stable")[:n_visible]
    unit_of_code = np.full(encoding.n_codes, n_visible)  # one more column takes the codes that have no couplings
    unit_of_code[coupled] = np.arange(n_visible)
    drawn = benign[: n_steps * BATCH_SIZE]
    bits = np.zeros((len(drawn), n_visible + 1), bool)
    np.put_along_axis(bits, unit_of_code[drawn], True, axis=1)

    table, biases = np.zeros((encoding.n_codes, n_hidden)), np.log(shares)
    table[coupled], biases[coupled], hidden = train_generative(
        bits[:, :-1], context, n_hidden=n_hidden, n_steps=n_steps, learning_rate=_LEARNING_RATE, advance=advance
    )
    return Machine.of(table, -biases, hidden, None), shape
