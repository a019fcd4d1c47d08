"""scikit-learn's tree models, with their default settings, trained on the rows that a detector was."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest, RandomForestClassifier

from ...agents.detector.default_preset import FALSE_ALARM_RATE, HELD_OUT
from ...agents.detector.model import Detector
from ...agents.detector.rows import TrainingRows

_LARGEST = 1e30  # trees work in single precision, and take no infinity


class Baselines:
    """The isolation forest gets the detector's false alarm rate, set in the same way on held-out benign rows.

    The two classifiers are left out if the rows hold no attack.
    """

    def __init__(self, rows: TrainingRows, detector: Detector) -> None:
        self._categories = {cells.name: cells.unique().sort() for cells in rows.flows if cells.dtype == pl.String}
        numbers, seed = self._numbers(rows.flows), detector.settings.seed % 2**32
        self._classifiers = {}
        if rows.attack.any():
            self._classifiers = {
                "random forest": RandomForestClassifier(n_jobs=-1, random_state=seed).fit(numbers, rows.attack),
                "gradient boosting": HistGradientBoostingClassifier(random_state=seed).fit(numbers, rows.attack),
            }
        benign = np.random.default_rng(seed).permutation(numbers[~rows.attack])
        held_out, rest = np.split(benign, [max(1, int(HELD_OUT * len(benign)))])
        self._forest = IsolationForest(random_state=seed).fit(rest)
        rate = detector.settings.false_alarm_rate or FALSE_ALARM_RATE
        self._threshold = np.quantile(self._forest.score_samples(held_out), rate)

    def scores(self, flows: pl.DataFrame) -> Iterable[tuple[str, np.ndarray]]:
        """Each model's name and scores, which are above zero for an alert."""
        numbers = self._numbers(flows)
        for name, classifier in self._classifiers.items():
            yield name, np.asarray(classifier.predict_proba(numbers))[:, 1] - 0.5
        yield "isolation forest", self._threshold - self._forest.score_samples(numbers)

    def _numbers(self, flows: pl.DataFrame) -> np.ndarray:
        columns = [
            cells.cast(pl.Enum(self._categories[cells.name]), strict=False).to_physical().cast(pl.Float32).fill_null(-1)
            if cells.name in self._categories
            else cells.clip(-_LARGEST, _LARGEST).cast(pl.Float32)
            for cells in flows
        ]
        return pl.DataFrame(columns).to_numpy()
