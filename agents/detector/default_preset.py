"""The default detector: three RBMs, any of which can raise the alarm.

`known` tells the training attacks from benign flows, `suspect` tells made-up variants of both from benign flows, and
`density` models benign flows alone.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from ...common.errors import InputError
from .alarms import Alarms
from .binning import fit_encodings
from .context import TrainingContext
from .contrast import train_contrast
from .density import train_density
from .drift import Profile
from .examples import Attacks, make_suspects, some
from .kernels import Codes
from .model import Detector
from .rows import TrainingRows

HELD_OUT = 0.2
_KNOWN: dict[str, Any] = {"learning_rate": 0.012, "decay": 0.05}
_SUSPECT: dict[str, Any] = {"learning_rate": 0.02, "decay": 0.2}  # strong decay spreads its weight over many features
_KNOWN_BALANCE, _SUSPECT_BALANCE = 0.9, 0.0


def fit_default(rows: TrainingRows, context: TrainingContext) -> Detector:
    settings, attack = context.settings, rows.attack
    benign_rows, held_out_rows = split_benign(attack)
    coarse, fine = fit_encodings(rows.flows, attack)
    codes, to_coarse = fine.encode(rows.flows), fine.codes_in(coarse)
    benign, attacks, types = codes[benign_rows], codes[attack], rows.types[attack]
    coarse_benign = to_coarse[benign]
    known_steps, suspect_steps = (settings.steps,) * 2 if settings.steps else _usual_steps(len(codes))
    train = partial(train_contrast, n_hidden=settings.hidden_units, device=context.device)
    known_rng, suspect_rng = np.random.default_rng([settings.seed, 0]).spawn(2)
    real = Attacks(attacks, types, _KNOWN_BALANCE) if len(attacks) else None
    to_disguise = Attacks(to_coarse[attacks], types, _SUSPECT_BALANCE) if len(attacks) else None

    def draw_known(n: int) -> tuple[Codes, Codes]:
        assert real
        return some(benign, n, known_rng), real.draw(n, known_rng)

    def draw_suspects(n: int) -> tuple[Codes, Codes]:
        return some(coarse_benign, n, suspect_rng), make_suspects(coarse_benign, to_disguise, coarse, n, suspect_rng)

    advance, over = context.counter(settings.generative_steps + suspect_steps), Event()
    with ThreadPoolExecutor(1, "qblue-known") as beside:
        try:
            known = real and beside.submit(train, draw_known, fine, known_steps, known_rng, stop=over, **_KNOWN)
            density, shape = train_density(coarse_benign, coarse, context, advance)
            suspect = train(draw_suspects, coarse, suspect_steps, suspect_rng, advance=advance, **_SUSPECT)
            machines = {"density": density.recoded(to_coarse), "suspect": suspect.recoded(to_coarse)}
            machines |= {"known": known.result()} if known else {}
        finally:
            over.set()

    verdict = Alarms.fit(machines, codes[held_out_rows], settings.alarm_rate)
    info = context.info(
        rows,
        rows_used=len(codes),
        sampled_shape=list(shape),
        held_out_benign_rows=len(held_out_rows),
        false_alarm_rate=verdict.threshold.false_alarm_rate,
    )
    return Detector(settings, fine, verdict, fine.commonest(benign), info, Profile.of(codes, rows.types, fine))


def _usual_steps(n_rows: int) -> tuple[int, int]:
    """For `known` and for `suspect`."""
    steps = int(np.clip(n_rows / 3, 300, np.clip(5 * np.sqrt(n_rows), 900, 2500)))
    return steps * 3 // 2, steps


def split_benign(attack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The benign rows to train on, and those that set the threshold. Every seed holds out the same, to agree better."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~attack))
    if len(rows) < 2:
        raise InputError(f"Training needs at least 2 rows of the benign class, and there are {len(rows)}.")
    n_held_out = max(1, int(HELD_OUT * len(rows)))
    return rows[n_held_out:], rows[:n_held_out]
