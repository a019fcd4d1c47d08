"""What the two discriminative RBMs learn to tell from benign flows."""

import numpy as np

from .encoding import Encoding
from .kernels import Codes

_DECOYS = 0.35  # their share of the suspects
_MOST_CHANGED = 0.24  # of a decoy's features
_ANY_CODE = 0.75  # the share of changes that take any code, rather than another benign flow's
_DISGUISED = 0.75  # the share of attacks that are
_MOST_DISGUISED = 0.9  # of an attack's features


def some(flows: Codes, n: int, rng: np.random.Generator) -> Codes:
    return flows.take(rng.integers(len(flows), size=n), axis=0)


class Attacks:
    """Draws attacks, each type in proportion to its rows to the power `balance`."""

    def __init__(self, flows: Codes, types: np.ndarray, balance: float) -> None:
        counts = np.bincount(types)
        self._flows, self._order = flows, np.argsort(types, kind="stable")
        self._firsts, self._counts = (np.cumsum(counts) - counts)[counts > 0], counts[counts > 0]
        self._shares = self._counts**balance / np.sum(self._counts**balance)

    def draw(self, n: int, rng: np.random.Generator) -> Codes:
        types = rng.choice(len(self._counts), n, p=self._shares)
        return self._flows.take(self._order[self._firsts[types] + rng.integers(self._counts[types])], axis=0)


def make_suspects(
    benign: Codes, attacks: Attacks | None, encoding: Encoding, n: int, rng: np.random.Generator
) -> Codes:
    """Stand-ins for attacks that training never saw: decoys, and known attacks in disguise.

    A disguise swaps some of an attack's features for a benign flow's, so the machine must heed every sign of an
    attack, and not only the plainest.
    """
    if attacks is None:
        return make_decoys(benign, encoding, n, rng)
    suspects, is_decoy = attacks.draw(n, rng), rng.random(n) < _DECOYS
    levels = (256 * _MOST_DISGUISED * rng.random(n) * (rng.random(n) < _DISGUISED)).astype(np.uint8)
    swapped = np.frombuffer(rng.bytes(suspects.size), np.uint8).reshape(suspects.shape) < levels[:, None]
    suspects += (some(benign, n, rng) - suspects) * swapped
    suspects[is_decoy] = make_decoys(benign, encoding, int(is_decoy.sum()), rng)
    return suspects


def make_decoys(benign: Codes, encoding: Encoding, n: int, rng: np.random.Generator) -> Codes:
    """`n` benign flows, each with one or more features changed."""
    n_features, decoys = benign.shape[1], some(benign, n, rng)
    row = np.repeat(np.arange(n), 1 + (rng.random(n) * _MOST_CHANGED * n_features).astype(int))
    feature = rng.integers(n_features, size=len(row))
    chance = rng.random(len(row)) / _ANY_CODE
    any_code = encoding.starts[feature] + (chance * np.diff(encoding.starts)[feature]).astype(int)
    borrowed = benign.take(rng.integers(len(benign), size=len(row)) * n_features + feature)
    decoys.put(row * n_features + feature, np.where(chance < 1, any_code, borrowed))
    return decoys
