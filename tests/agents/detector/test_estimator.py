import numpy as np
import pandas as pd
import pytest
from qblue.agents import AnomalyDetector
from qblue.common.errors import InputError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from .flows import make_flows

FLOWS = pd.DataFrame(make_flows().to_dict(as_series=False))
ATTACK = (FLOWS["label"] != "benign").to_numpy()


@pytest.mark.filterwarnings("ignore:Taking .* as the benign class")
@parametrize_with_checks([AnomalyDetector()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_works_in_a_pipeline_and_a_search():
    pipeline = make_pipeline(FunctionTransformer(), AnomalyDetector(steps=100))
    grid = {"anomalydetector__false_alarm_rate": [0.5, 0.02]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(FLOWS, ATTACK)
    assert search.best_params_ == {"anomalydetector__false_alarm_rate": 0.02}
    assert search.best_score_ > 0.96


@pytest.mark.parametrize(
    ("names", "benign_label"), [(("normal", "attack"), None), (("ok", "alarm"), "ok"), ((1, -1), 1)]
)
def test_the_benign_class_may_sort_last(names, benign_label):
    y = np.array(names)[ATTACK.astype(int)]
    detector = AnomalyDetector(benign_label=benign_label).fit(FLOWS, y, attack_types=FLOWS["label"])
    assert detector.score(FLOWS, y) > 0.96
    assert (detector.attack_scores(FLOWS)[ATTACK] > 0).all()
    assert (detector.decision_function(FLOWS)[ATTACK] < 0).all()


def test_columns_are_matched_by_name_and_identifiers_are_not_features():
    detector = AnomalyDetector().fit(FLOWS.assign(**{"Src Port": ATTACK * 1000}), ATTACK)
    assert detector.explain(FLOWS).columns == ["sent", "received", "rate", "wait", "service"]
    respelt = FLOWS.iloc[:, ::-1].rename(columns=str.upper)
    assert np.array_equal(detector.attack_scores(respelt), detector.attack_scores(make_flows()))


def test_benign_traffic_alone_and_saving(tmp_path):
    detector = AnomalyDetector().fit(FLOWS[~ATTACK])
    detector.save(tmp_path)
    assert np.array_equal(AnomalyDetector.load(tmp_path).attack_scores(FLOWS), detector.attack_scores(FLOWS))
    assert AnomalyDetector.load(tmp_path).score(FLOWS, ATTACK) > 0.9
    with pytest.raises(InputError, match="force=True"):
        detector.save(tmp_path)


def test_labels_that_name_attack_types_get_advice():
    with pytest.raises(InputError, match="is_attack"):
        AnomalyDetector().fit(FLOWS, FLOWS["label"])


def test_a_second_label_in_a_frame_is_left_out_unless_kept():
    flows = FLOWS.assign(Cat=FLOWS["label"])
    with pytest.warns(UserWarning, match="Left out cat"):
        assert "cat" not in AnomalyDetector(steps=5).fit(flows, ATTACK).explain(flows).columns
    detector = AnomalyDetector(steps=5, keep_column="cat", ignore_column=["wait"]).fit(flows, ATTACK)
    assert detector.explain(flows).columns == ["sent", "received", "rate", "service", "cat"]


def test_calibration_changes_the_alarm_rate():
    detector, (local, later) = (
        AnomalyDetector(steps=50).fit(FLOWS, ATTACK),
        make_flows(2000, 1, ["leak"]).iter_slices(1000),
    )
    assert detector.calibrate(local, 0.1).predict(later).mean() == pytest.approx(0.1, abs=0.03)
    assert detector.calibrate(false_alarm_rate=0.3).predict(later).mean() == pytest.approx(0.3, abs=0.05)
