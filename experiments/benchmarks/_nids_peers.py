"""The peers of the detector's accuracy benchmark. Each is trained on flows, and returns a function that scores them."""

from collections.abc import Callable
from importlib import import_module

import numpy as np
import polars as pl

from ...agents.detector.rows import TrainingRows
from ..nids.baselines import TreeInput

Scorer = Callable[[pl.DataFrame], np.ndarray]

BOOSTING = "gradient boosting"


def boosting(rows: TrainingRows, seed: int) -> Scorer:
    from sklearn.ensemble import HistGradientBoostingClassifier

    numbers = TreeInput(rows.flows)
    model = HistGradientBoostingClassifier(random_state=seed).fit(numbers(rows.flows), rows.attack)
    return lambda flows: model.decision_function(numbers(flows))


def boosting_is_random(rows: TrainingRows) -> bool:
    """Up to this size it holds no rows out for early stopping, so every seed gives the same trees."""
    return rows.flows.height > 10_000


def isolation_forest(benign: pl.DataFrame, seed: int) -> Scorer:
    from sklearn.ensemble import IsolationForest

    numbers = _standardiser(benign)
    model = IsolationForest(random_state=seed).fit(numbers(benign))
    return lambda flows: -model.score_samples(numbers(flows))


def pyod(benign: pl.DataFrame, name: str) -> Scorer:
    """`KNN` and `LOF` missed fewest on the training rows, ahead of INNE, CBLOF, HBOS, ECOD and COPOD."""
    numbers = _standardiser(benign)
    model = getattr(import_module(f"pyod.models.{name.lower()}"), name)().fit(numbers(benign))
    return lambda flows: model.decision_function(numbers(flows))


def _standardiser(benign: pl.DataFrame) -> Scorer:
    """One-hot categories and signed logarithms, scaled on the benign flows. Raw byte counts would swamp distances."""
    categories = {cells.name: cells.unique().sort().to_numpy() for cells in benign if cells.dtype == pl.String}

    def columns(cells: pl.Series) -> np.ndarray:
        if cells.name in categories:
            return cells.to_numpy()[:, None] == categories[cells.name]
        values = np.nan_to_num(cells.to_numpy())[:, None].clip(-1e30, 1e30)
        return np.sign(values) * np.log1p(np.abs(values))

    training = np.hstack(list(map(columns, benign)))
    mean, spread = training.mean(0), np.where(training.std(0) > 1e-9, training.std(0), 1)
    return lambda flows: (np.hstack(list(map(columns, flows))) - mean) / spread
