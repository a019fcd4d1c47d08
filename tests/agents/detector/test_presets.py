from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import pytest
from qblue.agents.detector.settings import DetectorSettings
from qblue.agents.detector.training import fit_detector
from qblue.common.errors import InputError
from qblue.experiments import nids
from qblue.qsampling import make_sampler

from .flows import alert_rate, as_batch, fit, make_flows


@pytest.mark.parametrize("rate", [0.02, 0.1])
def test_known_attacks_are_caught_at_the_false_alarm_rate(rate):
    detector = fit(make_flows(20_000), false_alarm_rate=rate, steps=200)
    assert min(alert_rate(detector, "flood"), alert_rate(detector, "scan")) > 0.99
    assert rate / 3 < alert_rate(detector, "benign") < rate * 1.4


def test_values_never_seen_are_caught():
    flows = make_flows(10_000).with_columns(wait=pl.lit(0.0))
    test = make_flows(500, 1, ["outlier"])
    detector = fit(flows, steps=200)
    assert (detector.scores(test) > 0).mean() > 0.9
    assert (detector.scores(test.with_columns(wait=pl.lit(0.0))) > 0).mean() < 0.06


def test_the_default_catches_a_new_combination_of_ordinary_values():
    assert alert_rate(fit(make_flows()), "leak") > 0.9


def test_no_machine_can_cancel_anothers_alarm():
    detector = fit(make_flows())
    codes = detector.encoding.encode(make_flows(2000, 1, ["benign", "flood", "leak", "outlier"]))
    surprises, scores = detector.verdict.surprises(codes), detector.scores_of_codes(codes)
    assert set(surprises) == {"known", "suspect", "density"}
    assert all((scores >= each - detector.verdict.threshold.level - 1e-9).all() for each in surprises.values())
    assert (scores[surprises["known"] < np.log(2)] > 0).sum() > 100  # flows that `known` finds very ordinary


def test_a_column_that_training_never_saw_filled_has_no_say():
    detector = fit(make_flows(300).with_columns(size=np.nan, side=pl.lit("")), steps=20)
    empty, filled = (make_flows(50).with_columns(size=a, side=pl.lit(b)) for a, b in ((np.nan, ""), (5.0, "t")))
    assert np.array_equal(detector.scores(empty), detector.scores(filled))


def test_training_calls_the_sampler_once_a_generative_step():
    sampler, settings = mock.Mock(wraps=make_sampler()), DetectorSettings(negative_phase="sampler", steps=7)
    detector = fit_detector([as_batch(make_flows(300))], settings, sampler=sampler)
    calls = [
        (*problem.couplings.shape, problem.batch_size, reads) for (problem, reads), _ in sampler.sample.call_args_list
    ]
    assert calls == [(*detector.info.sampled_shape, 1, settings.reads)] * settings.generative_steps


def test_benign_traffic_alone_is_enough():
    detector = fit(make_flows(3000, kinds=["benign"]))
    assert min(alert_rate(detector, kind) for kind in ("flood", "scan", "leak", "outlier")) > 0.85
    assert alert_rate(detector, "benign") < 0.04


def test_too_few_benign_rows_are_not_passed_off_as_the_rate_asked_for():
    assert fit(make_flows(45, kinds=["benign"])).info.false_alarm_rate == 0.1


def test_a_seed_decides_the_model():
    flows = make_flows(300)
    first, again, other = (fit(flows, seed=seed, steps=20).scores(flows) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_contributions_name_the_feature_behind_an_attack():
    detector = fit(make_flows())
    for kind, feature in (("flood", "rate"), ("scan", "service")):
        strongest = detector.contributions(make_flows(100, 1, [kind])).argmax(1)
        assert (strongest == list(detector.encoding.columns).index(feature)).mean() > 0.9


def test_the_paper_preset_prepares_its_rows_as_published():
    flows = make_flows(600).with_columns(twice_rate=2 * pl.col("rate")).unique(maintain_order=True)
    incomplete = flows.head(50).with_columns(sent=pl.lit(np.inf))
    detector = fit(pl.concat([flows, flows, incomplete]), preset="paper", steps=5)
    n_benign = (flows["label"] == "benign").sum()
    assert detector.info.rows_used == 2 * min(n_benign, len(flows) - n_benign)
    assert detector.info.selected_features == ["sent", "rate", "wait", "service"]
    assert detector.info.sampled_shape[1] == 90
    assert np.array_equal(detector.scores(flows.reverse()), detector.scores(flows)[::-1])


def test_the_paper_preset_reconstructs_labels():
    flows = make_flows(kinds=["benign", "scan"]).select("service", "label", flag="service", protocol_type="service")
    flows = flows.with_columns(src_bytes=0.0)  # with NSL-KDD's columns, repeated rows are kept
    alerts = fit(flows, preset="paper", steps=1000).scores(flows) > 0
    assert (alerts == (flows["label"] == "scan").to_numpy()).mean() > 0.9


@pytest.mark.parametrize(
    ("file", "shape"),
    [("nsl-kdd/KDDTrain+_20Percent.txt.gz", [85, 30]), ("cic-ids2018/ids2018_78features_train.csv.gz", [156, 90])],
)
def test_the_paper_preset_has_the_published_sizes(shared, tmp_path, file, shape):
    detector = nids.train(shared / "nids" / file, tmp_path, DetectorSettings(preset="paper", steps=1))
    assert detector.info.sampled_shape == shape


def test_the_default_keeps_its_documented_figures_on_nsl_kdd(shared, tmp_path):
    """One of the documented seeds must lie within two of the documented standard deviations."""
    page = (Path(__file__).parents[3] / "docs/detector.md").read_text(encoding="utf-8")
    cells = next(line for line in page.splitlines() if line.startswith("| RBM, default |")).split("|")
    nids.train(shared / "nids/nsl-kdd/KDDTrain+.txt.gz", tmp_path, DetectorSettings(seed=1000))
    result = nids.evaluate(tmp_path, shared / "nids/nsl-kdd/KDDTest+.txt.gz")
    for figure, cell in (("accuracy", cells[2]), ("fpr", cells[4])):
        mean, deviation = map(float, cell.split("±"))
        assert result[figure] == pytest.approx(mean, abs=2 * deviation)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sampler": "emulator", "negative_phase": "pcd"}, "cannot use the emulator"),
        ({"preset": "paper", "false_alarm_rate": 0.1}, "majority vote"),
        ({"n_reads": 5}, "another sampler"),
        ({"qpu_budget": 5}, "needs the emulator"),
        ({"false_alarm_rate": 2}, "less than 1"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        DetectorSettings.read(**settings)
