"""The one difference between CICFlowMeter's versions that can be undone: the unit of time."""

from collections.abc import Callable

import numpy as np

from .names import CIC_NUMBERS

TIMES = frozenset(name for name in CIC_NUMBERS if {"duration", "iat", "active", "idle"} & set(name.split("_")))
REVEAL_TIME_UNIT = ("flow_duration", "fwd_pkts_s", "tot_fwd_pkts")


def microseconds_per_unit(sample: Callable[[str, int], np.ndarray]) -> float:
    """The Python cicflowmeter writes times in seconds from 0.3 on, under the names that others give to microseconds.

    Rates are per second in every version, so rate times duration gives the unit away. Only its order of magnitude
    counts: some versions count packets twice, or only those of one direction.

    Args:
        sample: Given one of `REVEAL_TIME_UNIT` and a number of rows, that column's first values.
    """
    for n_rows in (16, 100_000):
        duration, rate, count = (sample(name, n_rows) for name in REVEAL_TIME_UNIT)
        with np.errstate(all="ignore"):
            ratios = rate * duration / count
        if len(ratios := ratios[np.isfinite(ratios) & (ratios > 0)]):
            return 1e6 if np.mean(np.abs(np.log10(ratios)) < 1) > 0.5 else 1.0
    return 1.0
