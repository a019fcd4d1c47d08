"""The default detector: one RBM for the attacks seen in training, and one or two for what is unlike benign flows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...common.errors import InputError
from .binning import fit_encoding
from .contrast import train_contrast
from .encoding import Encoding
from .generative import BATCH_SIZE, train_generative
from .job import Job
from .kernels import Codes, sum_rows
from .machine import Machine
from .model import Detector
from .rows import TrainingRows
from .verdicts import FreeEnergyVerdict

FALSE_ALARM_RATE = 0.02
_HIDDEN = 32
HELD_OUT = 0.2
_TYPE_BALANCE = 0.75  # an attack type is drawn in proportion to its rows to this power
_ATTACKS_FOR_MIX = 20_000
_MOST_CHANGED = 0.24  # of a decoy's features
_ANY_CODE = 0.4  # the share of changes that take any code, rather than another benign flow's
_DENSITY_VISIBLE, _DENSITY_STEPS, _DENSITY_RATE = 64, 100, 0.1


def fit_default(rows: TrainingRows, job: Job) -> Detector:
    settings = job.settings
    rng = np.random.default_rng([settings.seed, 0])
    benign_rows, attack_rows = rng.permutation(np.flatnonzero(~rows.attack)), np.flatnonzero(rows.attack)
    if len(benign_rows) < 2:
        raise InputError(f"Training needs at least 2 rows of the benign class, and there are {len(benign_rows)}.")
    encoding = fit_encoding(rows.flows, benign_only=not len(attack_rows))
    codes = encoding.encode(rows.flows)
    held_out, benign = np.split(codes[benign_rows], [max(1, int(HELD_OUT * len(benign_rows)))])

    n_steps = settings.steps or int(np.clip(8 * np.sqrt(len(codes)), 200, 2500))
    density_steps = settings.steps or _DENSITY_STEPS
    has_decoy = settings.novelty != "cautious" or not len(attack_rows)
    advance = job.counter(density_steps + n_steps * (has_decoy + bool(len(attack_rows))))
    n_hidden = settings.hidden or _HIDDEN
    train = partial(
        train_contrast,
        encoding=encoding,
        n_hidden=n_hidden,
        n_steps=n_steps,
        rng=rng,
        device=job.device,
        advance=advance,
    )

    def some_benign(n: int) -> Codes:
        return benign[rng.integers(len(benign), size=n)]

    density, shape = _train_density(benign, encoding, job, density_steps, advance)
    decoy = train(lambda n: (some_benign(n), make_decoys(benign, encoding, n, rng))) if has_decoy else None
    known = None
    if len(attack_rows):
        types = rows.types[attack_rows]
        shares = np.bincount(types)[types] ** (_TYPE_BALANCE - 1)
        shares /= shares.sum()
        known = train(lambda n: (some_benign(n), codes[rng.choice(attack_rows, n, p=shares)]))

    verdict = FreeEnergyVerdict(density, decoy, known)
    rate = settings.false_alarm_rate or FALSE_ALARM_RATE
    verdict.calibrate(held_out, codes[attack_rows[:: 1 + len(attack_rows) // _ATTACKS_FOR_MIX]], rate)
    rate = max(rate, 1 / (len(held_out) + 1))  # the least that so many rows can vouch for
    info = job.info(
        rows,
        rows_used=len(codes),
        sampled_shape=shape,
        held_out_benign_rows=len(held_out),
        false_alarm_rate=rate,
        novelty_weight=float(verdict.mix[1]),
    )
    return Detector(settings, encoding, verdict, encoding.commonest(benign), info)


def make_decoys(benign: Codes, encoding: Encoding, n: int, rng: np.random.Generator) -> Codes:
    """`n` benign flows, each with one or more features changed."""
    n_features = benign.shape[1]
    decoys = benign[rng.integers(len(benign), size=n)]
    row = np.repeat(np.arange(n), 1 + (rng.random(n) * _MOST_CHANGED * n_features).astype(int))
    feature = rng.integers(n_features, size=len(row))
    chance = rng.random(len(row)) / _ANY_CODE
    any_code = encoding.starts[feature] + (chance * np.diff(encoding.starts)[feature]).astype(int)
    borrowed = benign.take(rng.integers(len(benign), size=len(row)) * n_features + feature)
    decoys.put(row * n_features + feature, np.where(chance < 1, any_code, borrowed))
    return decoys


def _train_density(
    benign: Codes, encoding: Encoding, job: Job, n_steps: int, advance: Callable[[int], object]
) -> tuple[Machine, list[int]]:
    """One visible unit for each code but a feature's commonest. Only the most frequent have couplings.

    The rest are independent, so their biases are exact and the sampler need not see them. That makes the machine
    small enough to embed.
    """
    shares = (np.bincount(benign.ravel(), minlength=encoding.n_codes) + 0.5) / (len(benign) + 1)
    biases = np.log(shares / (1 - shares))
    commonest = encoding.commonest(benign)
    biases[commonest] = shares[commonest] = 0

    n_visible, n_hidden = min(_DENSITY_VISIBLE, np.count_nonzero(shares)), job.settings.hidden or _HIDDEN
    if job.settings.hidden is None and job.settings.is_embedded:
        from ...qsampling import qpu

        assert isinstance(job.sampler, qpu.EmbeddedSampler)
        shape = int(n_visible), n_hidden
        n_visible, n_hidden = qpu.largest_fit(job.sampler.solver, shape) or shape  # if none fits, the sampler says so
    coupled = np.argsort(-shares, kind="stable")[:n_visible]
    units = np.zeros((encoding.n_codes, n_visible), np.float32)
    units[coupled, np.arange(n_visible)] = 1

    bits = sum_rows(benign[: n_steps * BATCH_SIZE], units)
    couplings, biases[coupled], hidden = train_generative(
        bits, job, n_hidden=n_hidden, n_steps=n_steps, learning_rate=_DENSITY_RATE, advance=advance
    )
    return Machine.of(units @ couplings, -biases, hidden, None), [int(n_visible), n_hidden]
