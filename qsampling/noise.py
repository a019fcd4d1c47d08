"""Random numbers for Gibbs sampling: a hash of (seed, chain, step, unit), so that no order of work can change them.

SplitMix64 turns (seed, chain, step) into a 64-bit key. Each unit has a fixed random 32-bit salt, and its word is
salt * (the key's low half, made odd) + (the key's high half), then a xorshift and a multiplication. That last part
uses 32-bit operations only, so it vectorises.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
KEY_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
WORD_MULTIPLIER = 0x21F0AAAD
# Starting probabilities are stretched by this, so that 1 beats even a word that rounds up to the top of its range.
CERTAINTY = 1 + 2.0**-23


def split(key: Any, index: Any) -> Any:
    """Output number `index` of the SplitMix64 generator that starts from `key`. Both are uint64."""
    key = key + (index + np.uint64(1)) * GOLDEN
    key = (key ^ (key >> np.uint64(30))) * KEY_MULTIPLIERS[0]
    key = (key ^ (key >> np.uint64(27))) * KEY_MULTIPLIERS[1]
    return key ^ (key >> np.uint64(31))


@lru_cache(maxsize=16)
def unit_salts(n_units: int) -> NDArray[np.uint32]:
    """The salts of the first `n_units` units of either side."""
    return (split(np.uint64(0), np.arange(n_units, dtype=np.uint64)) >> np.uint64(32)).astype(np.uint32)
