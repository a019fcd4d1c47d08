"""The detector as a scikit-learn classifier."""

import warnings
from dataclasses import replace
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from ...common.errors import InputError, suggest
from ...common.storage import sole_writer
from ...envs.nids import FlowBatch, Reading, canonical_frame, is_attack
from .folder import check_folder
from .model import Detector
from .rows import training_rows
from .settings import DetectorSettings
from .training import fit_detector

# scikit-learn wants no mutable default, has its own name for the seed, and has its own ways to hold rows out.
_SETTINGS = {
    name: None if field.default == {} else field.default
    for name, field in DetectorSettings.model_fields.items()
    if name not in ("seed", "test_share")
}
_PARAMETERS = _SETTINGS | {"benign_label": None, "ignore_column": (), "keep_column": (), "random_state": 0}


class AnomalyDetector(ClassifierMixin, BaseEstimator):
    """Tells attacks from benign flows, including attacks of types that it has never seen.

    It takes arrays of numbers, or pandas or polars data frames. A frame's columns are matched by name in any spelling
    and order, and its identifiers and labels are never features, nor are columns that give the label away.

    Args:
        benign_label: The benign class, if it is not `benign`, `normal`, 0 or False.
        ignore_column: A frame's columns that are not features.
        keep_column: Those that are, whatever they look like.
        random_state: An integer, a `RandomState` or None, as elsewhere in scikit-learn.

    The other parameters are those of `DetectorSettings`.

    Attributes:
        classes_: The two classes, sorted. `decision_function` is positive for the second.
        attack_class_: The one of them that is an attack.
        detector_: The trained `Detector`.
    """

    n_features_in_: int
    benign_label: Any
    ignore_column: Any
    keep_column: Any
    random_state: Any

    def __init__(self, **parameters: Any) -> None:
        if unknown := parameters.keys() - _PARAMETERS:
            raise TypeError(f"AnomalyDetector has no parameter {min(unknown)!r}. {suggest(min(unknown), _PARAMETERS)}")
        vars(self).update(_PARAMETERS | parameters)

    __init__.__signature__ = Signature(  # pyright: ignore[reportFunctionMemberAccess]
        [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
        + [Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in _PARAMETERS.items()]
    )

    def fit(self, X: Any, y: Any = None, attack_types: Any = None) -> Self:
        """Trains the detector.

        Args:
            X: Flows, shape (rows, features).
            y: Shape (rows,), of two classes. With None every row is benign, and the classes are 0 and 1.
            attack_types: Shape (rows,): each row's label by name. Rare types then get more weight, as they do in
                `qblue nids train`, and a sample of a large input keeps them.
        """
        options = {name: getattr(self, name) for name in _SETTINGS}
        seed = self.random_state
        seed = int(seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31))
        settings = DetectorSettings.read(**options, seed=seed)
        flows = self._flows(X, None)
        attack = self._read_classes(np.zeros(flows.height, int) if y is None else y)
        names = np.where(attack, "attack", "benign")
        check_consistent_length(names, attack_types, range(flows.height))
        if attack_types is not None:
            names = np.where(attack, np.char.add("attack ", np.asarray(attack_types, str)), names)
        reading = Reading.read(ignore_column=self.ignore_column, keep_column=self.keep_column)
        kept = reading.keep_column if hasattr(X, "columns") else flows.columns  # an array is all features
        rows = training_rows(
            lambda leaks: [FlowBatch(flows.drop(leaks), attack, pl.Series(names), "X")], settings, kept
        )
        if rows.leaks:
            message = f"Left out {', '.join(rows.leaks)}, which gives the label away. Keep it with keep_column."
            warnings.warn(message, stacklevel=2)
        self.detector_ = replace(fit_detector(rows, settings), reading=reading)
        return self

    def calibrate(self, X: Any = None, false_alarm_rate: float | None = None) -> Self:
        """Sets the threshold afresh: on benign flows `X` that `fit` did not see, or else on those that set it last."""
        check_is_fitted(self, "detector_")
        benign = None if X is None else self._flows(X, self.detector_.encoding.columns)
        if benign is not None and not benign.height:
            raise InputError("The data frame has no rows to calibrate on.")
        self.detector_ = self.detector_.calibrated(benign, false_alarm_rate)
        return self

    def attack_scores(self, X: Any) -> np.ndarray:
        """Shape (rows,): higher for attacks, and above zero for an alert."""
        check_is_fitted(self, "detector_")
        return self.detector_.scores(self._flows(X, self.detector_.encoding.columns))

    def decision_function(self, X: Any) -> np.ndarray:
        """`attack_scores`, negated if the attack class sorts first."""
        return self.attack_scores(X) * (1 if self.attack_class_ == self.classes_[1] else -1)

    def predict(self, X: Any) -> np.ndarray:
        alerts = self.attack_scores(X) > 0
        return self.classes_[(alerts == (self.attack_class_ == self.classes_[1])).astype(int)]

    def explain(self, X: Any) -> pl.DataFrame:
        """For each row and feature, how far the attack score would fall if it took its commonest benign value."""
        check_is_fitted(self, "detector_")
        columns = self.detector_.encoding.columns
        return pl.DataFrame(self.detector_.contributions(self._flows(X, columns)), list(columns), orient="row")

    def save(self, folder: str | Path, *, force: bool = False) -> None:
        """Writes a model that `load` and the `qblue nids` commands open."""
        check_is_fitted(self, "detector_")
        with sole_writer(folder := Path(folder)):
            check_folder(folder, may_replace=force)
            self.detector_.save(folder)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Opens a saved detector. Its classes are 0 for benign and 1 for attack, whatever it was trained with."""
        detector = Detector.load(folder)
        estimator = cls(**detector.settings.model_dump(include=set(_SETTINGS)), random_state=detector.settings.seed)
        estimator.detector_, estimator.n_features_in_ = detector, len(detector.encoding.columns)
        estimator.classes_, estimator.attack_class_ = np.arange(2), 1
        return estimator

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        assert tags.classifier_tags
        tags.classifier_tags.multi_class = tags.target_tags.required = False
        tags.input_tags.allow_nan = True
        return tags

    def _flows(self, X: Any, columns: dict[str, str] | None) -> pl.DataFrame:
        """`columns` is None when fitting."""
        if hasattr(X, "columns"):
            if columns:
                return canonical_frame(X, columns)
            validate_data(self, X, skip_check_array=True)
            flows = canonical_frame(X, ignore_column=self.ignore_column, keep_column=self.keep_column)
            if not flows.height:
                raise InputError("The data frame has no rows to train on.")
            return flows
        numbers = np.asarray(validate_data(self, X, reset=columns is None, dtype=np.float64, ensure_all_finite=False))
        names = list(columns or (f"x{index}" for index in range(numbers.shape[1])))
        if columns and (len(names) != numbers.shape[1] or "category" in columns.values()):
            raise InputError("This detector was trained on named columns, so it needs a data frame.")
        return pl.DataFrame(numbers, names, orient="row")

    def _read_classes(self, y: Any) -> np.ndarray:
        """Sets the classes, and returns whether each row is an attack."""
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) > 2:
            raise InputError(
                "Only binary classification is supported. For labels that name attack types, call "
                "fit(X, qblue.envs.nids.is_attack(labels), attack_types=labels)."
            )
        if len(classes) == 1:
            if classes[0] != 0 or self.benign_label not in (None, 0):
                raise InputError("y has only one class. To train on benign traffic alone, call fit(X).")
            classes = np.arange(2).astype(y.dtype)
        try:
            attacks = is_attack(classes, self.benign_label)
        except InputError:
            if self.benign_label is not None:
                raise
            attacks = np.array([False, True])
            warnings.warn(
                f"Taking {classes.tolist()[0]!r} as the benign class. Set benign_label to choose.", stacklevel=3
            )
        if attacks.sum() != 1:
            raise InputError(f"Exactly one of the classes {classes.tolist()} must be benign. Set benign_label.")
        self.classes_, self.attack_class_ = classes, classes[attacks][0]
        return y == self.attack_class_
