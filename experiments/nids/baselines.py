"""scikit-learn's tree models, with their default settings, trained on the rows that a detector was."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest, RandomForestClassifier

from ...agents.detector.default_preset import split_benign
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
        self._numbers = TreeInput(rows.flows)
        numbers, attack, seed = self._numbers(rows.flows), rows.attack, detector.settings.seed % 2**32
        held_out, rate = np.isin(np.arange(len(attack)), split_benign(attack)[1]), detector.settings.alarm_rate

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


class TreeInput:
    """Turns flows into a matrix, with the categories numbered as in these training flows."""

    def __init__(self, flows: pl.DataFrame) -> None:
        self._categories = {cells.name: cells.unique().sort() for cells in flows if cells.dtype == pl.String}

    def __call__(self, flows: pl.DataFrame) -> np.ndarray:
        return pl.DataFrame([self._column(cells).cast(pl.Float32) for cells in flows]).to_numpy()

    def _column(self, cells: pl.Series) -> pl.Series:
        if cells.name in self._categories:
            codes = cells.cast(pl.Enum(self._categories[cells.name]), strict=False).to_physical()
            return codes.cast(pl.Float32).fill_null(-1)
        return cells.clip(-_LARGEST, _LARGEST).fill_nan(-2 * _LARGEST)  # boosting cannot bin a column of NaN alone
