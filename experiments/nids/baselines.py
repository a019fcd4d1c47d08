"""scikit-learn's tree models, with their default settings, trained on the rows that a detector was."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest, RandomForestClassifier

from ...agents.detector.default_preset import FALSE_ALARM_RATE, HELD_OUT
from ...agents.detector.model import Detector
from ...agents.detector.rows import TrainingRows

_LARGEST = 1e30  # trees work in single precision, and take no infinity

_Scorer = Callable[[np.ndarray], np.ndarray]


class Baselines:
    """The classifiers are left out if the rows hold no attack.

    Much of a detector's lead can come from its threshold alone. So the isolation forest, and a second gradient boosting
    model, get the detector's false alarm rate, set in the same way on held-out benign rows.
    """

    def __init__(self, rows: TrainingRows, detector: Detector) -> None:
        self._categories = {cells.name: cells.unique().sort() for cells in rows.flows if cells.dtype == pl.String}
        numbers, attack, seed = self._numbers(rows.flows), rows.attack, detector.settings.seed % 2**32
        benign = np.random.default_rng(seed).permutation(np.flatnonzero(~attack))
        held_out = np.isin(np.arange(len(attack)), benign[: max(1, int(HELD_OUT * len(benign)))])
        rate = detector.settings.false_alarm_rate or FALSE_ALARM_RATE

        def at_same_rate(scores: _Scorer) -> tuple[_Scorer, float]:
            return scores, float(np.quantile(scores(numbers[held_out]), 1 - rate))

        self._models: dict[str, tuple[_Scorer, float]] = {}
        if attack.any():
            forest = RandomForestClassifier(n_jobs=-1, random_state=seed).fit(numbers, attack)
            whole, rest = (
                HistGradientBoostingClassifier(random_state=seed).fit(numbers[some], attack[some])
                for some in (slice(None), ~held_out)
            )
            self._models = {
                "random forest": (lambda flows: np.asarray(forest.predict_proba(flows))[:, 1], 0.5),
                "gradient boosting": (whole.decision_function, 0.0),
                "gradient boosting, same alarm rate": at_same_rate(rest.decision_function),
            }
        isolation = IsolationForest(random_state=seed).fit(numbers[~attack & ~held_out])
        self._models["isolation forest"] = at_same_rate(lambda flows: -isolation.score_samples(flows))

    def scores(self, flows: pl.DataFrame) -> Iterable[tuple[str, np.ndarray]]:
        """Each model's name and scores, which are above zero for an alert."""
        numbers = self._numbers(flows)
        return [(name, scores(numbers) - threshold) for name, (scores, threshold) in self._models.items()]

    def _numbers(self, flows: pl.DataFrame) -> np.ndarray:
        columns = [
            cells.cast(pl.Enum(self._categories[cells.name]), strict=False).to_physical().cast(pl.Float32).fill_null(-1)
            if cells.name in self._categories
            else cells.clip(-_LARGEST, _LARGEST).cast(pl.Float32)
            for cells in flows
        ]
        return pl.DataFrame(columns).to_numpy()
