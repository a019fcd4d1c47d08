"""Whether traffic is like the traffic that a detector was trained or calibrated on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from .encoding import Encoding
from .kernels import Codes
from .machine import checked

MOVED = 0.15  # the share of the flows whose values would have to change
_MOST_TYPES = 31  # rarer attack types are pooled
_FITTING_ROUNDS = 30


@dataclass(frozen=True)
class Profile:
    """
    Attributes:
        counts: Shape (kinds, n_codes): how many flows had each code, for benign flows and then for each attack type.
    """

    counts: np.ndarray

    @classmethod
    def of(cls, codes: Codes, types: np.ndarray, encoding: Encoding) -> Self:
        """`types` is 0 for benign flows."""
        sizes = np.bincount(types)
        ranks = np.append(0, 1 + np.argsort(np.argsort(-sizes[1:], kind="stable")))
        kinds = ranks.clip(max=_MOST_TYPES)[types]
        return cls(np.stack([encoding.count(codes[kinds == kind]) for kind in np.unique(kinds)], dtype=np.float32))

    def with_benign(self, counts: np.ndarray) -> Self:
        return type(self)(np.vstack([counts, self.counts[1:]], dtype=np.float32))

    def moved(self, counts: np.ndarray, encoding: Encoding, *, all_benign: bool) -> dict[str, float]:
        """The features that moved, furthest first, each with its total variation distance beyond sampling noise.

        Flows that may hold attacks are set against the mixture of benign flows and known attacks that fits them best,
        so that a day with more attacks than usual is not drift.
        """
        known = self.counts[: 1 if all_benign else None].astype(np.float64)
        n_known, n_seen = known.sum(1) / len(encoding.features), counts.sum() / len(encoding.features)
        if not n_seen:
            return {}
        shares, seen, mixture = known / n_known[:, None], counts / n_seen, n_known / n_known.sum()
        for _ in range(_FITTING_ROUNDS):  # expectation maximisation
            mixture = mixture * (shares @ (seen / (mixture @ shares + 1e-9))) + 1e-12
            mixture /= mixture.sum()
        expected = mixture @ shares
        variance = (seen + expected) / 2 * (1 / n_seen + (mixture**2 / n_known).sum())
        excess = np.abs(seen - expected) - np.sqrt(variance)
        distances = np.add.reduceat(excess, encoding.starts[:-1]) / 2 - 1 / np.sqrt(n_seen)
        names = list(encoding.columns)
        return {names[i]: float(distances[i]) for i in np.argsort(-distances, kind="stable") if distances[i] > MOVED}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], n_codes: int) -> Self:
        counts = checked(arrays, "profile", (max(1, len(arrays["profile"])), n_codes))
        if (counts < 0).any() or not counts.sum(1).all():
            raise ValueError("the profile of the training flows is out of range")
        return cls(counts)
