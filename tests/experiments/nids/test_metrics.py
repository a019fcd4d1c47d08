import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.experiments.nids.metrics import Outcome
from sklearn import metrics


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 2)), max_size=40))
def test_metrics_agree_with_scikit_learn(rows):
    scores, labels = np.array([*rows, (1, 0), (0, 1)]).T
    attack, alerts = labels > 0, scores > 0
    outcome = Outcome(scores.astype(float), attack, labels, ["benign", "a", "b"])
    ours = outcome.metrics()
    assert [ours[key] for key in ("tn", "fp", "fn", "tp")] == metrics.confusion_matrix(attack, alerts).ravel().tolist()
    assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(attack, alerts))
    assert ours["f1"] == pytest.approx(metrics.f1_score(attack, alerts))
    assert ours["auc"] == pytest.approx(metrics.roc_auc_score(attack, scores))
    assert ours["fpr"] == pytest.approx(alerts[~attack].mean())
    assert outcome.recall_by_type()["a"] == {"rows": (labels == 1).sum(), "recall": alerts[labels == 1].mean()}
    fpr, tpr, _ = metrics.roc_curve(attack, scores, drop_intermediate=False)
    false, true = outcome.alerts_by_threshold()
    assert np.allclose([false / false[-1], true / true[-1]], [fpr[1:], tpr[1:]])


def test_a_ratio_over_no_rows_is_none():
    ours = Outcome(np.array([-1.0]), np.array([False]), np.array([0]), ["benign"]).metrics()
    assert (ours["accuracy"], ours["auc"], ours["f1"], ours["recall"]) == (1, None, None, None)
