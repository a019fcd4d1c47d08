"""How well scores separate attacks from benign flows. Attack is the positive class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Outcome:
    """One model's scores on labelled rows. A score above zero is an alert.

    Attributes:
        scores: Shape (rows,).
        attack: Shape (rows,).
        labels: Shape (rows,): positions in `label_names`.
        label_names: The labels as the files spell them.
    """

    scores: np.ndarray
    attack: np.ndarray
    labels: np.ndarray
    label_names: list[str]

    def metrics(self, among: np.ndarray | None = None) -> dict[str, Any]:
        """Over all rows, or those marked in `among`. A ratio with nothing to divide by is None."""
        if among is not None:
            return Outcome(self.scores[among], self.attack[among], self.labels[among], self.label_names).metrics()
        tn, fp, fn, tp = np.bincount(2 * self.attack.view(np.uint8) + (self.scores > 0), minlength=4).tolist()
        return {
            "rows": len(self.scores),
            "accuracy": _ratio(tp + tn, len(self.scores)),
            "f1": _ratio(2 * tp, 2 * tp + fp + fn),
            "auc": self.auc(),
            "fpr": _ratio(fp, fp + tn),
            "precision": _ratio(tp, tp + fp),
            "recall": _ratio(tp, tp + fn),
            "tp": tp,
            "fp": fp,
            "tn": tn,
            "fn": fn,
        }

    @cached_property
    def ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """The benign rows' scores and the attacks', each sorted."""
        return np.sort(self.scores[~self.attack]), np.sort(self.scores[self.attack])

    def auc(self) -> float | None:
        """The chance that an attack outscores a benign flow. Ties count as a half."""
        benign, attacks = self.ranked
        below = sum(int(np.searchsorted(benign, attacks, side).sum()) for side in ("left", "right"))
        return _ratio(below, 2 * len(benign) * len(attacks))

    def alerts_by_threshold(self, n_points: int = 500) -> tuple[np.ndarray, np.ndarray]:
        """False and true alerts as the threshold falls through evenly spaced ranks of each class."""
        thresholds = np.unique(np.concatenate([each[:: 1 + len(each) // n_points] for each in self.ranked]))[::-1]
        false, true = (len(each) - np.searchsorted(each, thresholds) for each in self.ranked)
        return false, true

    def recall_by_type(self) -> dict[str, dict[str, Any]]:
        """Each attack type's `rows` and `recall`, commonest first."""
        types = self.labels[self.attack]
        rows, caught = np.bincount(types), np.bincount(types, self.scores[self.attack] > 0)
        return {
            self.label_names[index]: {"rows": int(rows[index]), "recall": float(caught[index] / rows[index])}
            for index in np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)]
        }


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
