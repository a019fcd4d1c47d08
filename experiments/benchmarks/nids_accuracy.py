"""The detector's accuracy on public data sets: on attack types left out, on known attacks, and on another network.

`--data` names a folder that holds the files in `DATA_SETS`, in or below it. Models are compared at exactly the same
false alarm rate on the test rows, and every figure is a mean over the seeds.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl

from ...agents.detector.alarms import Alarms, norm
from ...agents.detector.model import Detector
from ...agents.detector.rows import TrainingRows, collect_rows, is_held_out, row_hashes
from ...agents.detector.settings import FALSE_ALARM_RATE, DetectorSettings
from ...agents.detector.training import fit_detector
from ...envs.nids import FlowBatch, Reading, read_flows
from ..nids.metrics import Outcome
from . import _nids_peers as peers
from .measure import BenchOptions, Measurement, Skipped

# The start of each training file's name, and of its test file's. Without one, `TEST_SHARE` of the rows is held out.
DATA_SETS = {
    "NSL-KDD": ("KDDTrain+.txt", None),
    "UNSW-NB15": ("UNSW_NB15_training-set.csv", None),
    "CIC-IDS2017": ("cicids2017_sample.csv", None),
    "2018, 29 features": ("ids2018_29features_train.csv", "ids2018_29features_test.csv"),
    "2018, 78 features": ("ids2018_78features_train.csv", "ids2018_78features_test.csv"),
    "2018, corrected": ("ids2018_corrected_train.csv", "ids2018_corrected_test.csv"),
}
SEEDS = range(1000, 1005)
TEST_SHARE = 0.3

_SAME_METER = "CIC-IDS2017", "2018, 78 features", "2018, corrected"
_FEWEST_TEST_ROWS = 10  # for a type to be left out
_ROWS_WITH_A_TYPE_LEFT_OUT = 20_000  # of each class, since that takes many trainings
_LOCAL_FLOWS = 1000
_OURS = "RBM"


@dataclass(frozen=True)
class _Split:
    training: FlowBatch
    test: FlowBatch

    def recall(self, scores: np.ndarray, among: np.ndarray, rate: float = FALSE_ALARM_RATE) -> float:
        benign = np.sort(scores[~_attack(self.test)])
        return float(np.mean(scores[among] > benign[-1 - int(rate * len(benign))]))

    def auc(self, scores: np.ndarray, among: np.ndarray) -> float:
        rows = among | ~_attack(self.test)
        return Outcome(scores[rows], among[rows], among[rows], []).auc() or 0.0


def run(options: BenchOptions) -> list[Measurement]:
    if not (options.data and options.data.is_dir()):
        raise Skipped("it needs --data, a folder with the data sets that docs/detector.md names")
    if not find_spec("pyod"):
        raise Skipped("its peers need PyOD: pip install 'qblue[bench]'")
    splits = {name: split for name, files in DATA_SETS.items() if (split := _load(options.data, *files))}
    if not splits:
        raise Skipped(f"{options.data} holds none of {', '.join(file for file, _ in DATA_SETS.values())}")
    seeds, measurements = SEEDS[:1] if options.quick else SEEDS, []
    misses: dict[str, dict[str, float]] = {}
    for name, split in splits.items():
        misses[name], aucs = _left_out(split, seeds)
        measurements += _miss_rates(name, misses[name])
        measurements.append(
            Measurement(f"{name}: left-out types, range of the seeds' AUCs", "AUC", float(np.ptp(aucs)))
        )
        measurements += _known(name, split, seeds)
    mean = {model: float(np.mean([each[model] for each in misses.values()])) for model in next(iter(misses.values()))}
    measurements += _miss_rates(f"mean of {len(misses)} data sets", mean)
    for trained_on, used_on in permutations([name for name in _SAME_METER if name in splits], 2):
        measurements += _calibrated(f"{trained_on} on {used_on}", splits[trained_on], splits[used_on], seeds)
    return measurements


def _load(folder: Path, training_name: str, test_name: str | None) -> _Split | None:
    def read(name: str, columns: dict[str, str] | None = None) -> FlowBatch | None:
        files = sorted(folder.rglob(f"{name}*"))[:1]
        remembered = Reading(benign_label=("Normal Traffic",))
        return _joined(list(read_flows(files, columns=columns, remembered=remembered))) if files else None

    if not (flows := read(training_name)):
        return None
    if test_name:
        test = read(test_name, {c.name: "category" if c.dtype == pl.String else "number" for c in flows.features})
        return test and _Split(flows, test)
    held_out = is_held_out(row_hashes(flows.features), TEST_SHARE)
    return _Split(flows.filter(~held_out), flows.filter(held_out))


def _left_out(split: _Split, seeds: range) -> tuple[dict[str, float], list[float]]:
    """Each model's mean share missed of a type that it never saw, and our mean AUC on such types for each seed."""
    test, labels = split.test.features, _labels(split.test)
    types, counts = np.unique(labels[_attack(split.test)], return_counts=True)
    misses, aucs, benign_only, boosted = defaultdict(list), defaultdict(list), {}, {}
    for seed in seeds:
        rows = collect_rows([split.training], _ROWS_WITH_A_TYPE_LEFT_OUT, seed)
        benign = rows.flows.filter(~rows.attack)
        benign_only["isolation forest"] = peers.isolation_forest(benign, seed)(test)
        if seed == seeds[0]:  # they are slow, and draw no random numbers
            benign_only |= {f"PyOD {name}": peers.pyod(benign, name)(test) for name in ("KNN", "LOF")}
        for left_out in types[counts >= _FEWEST_TEST_ROWS]:
            others = split.training.filter(_labels(split.training) != left_out)
            rows = collect_rows([others], _ROWS_WITH_A_TYPE_LEFT_OUT, seed)
            if left_out not in boosted or peers.boosting_is_random(rows):
                boosted[left_out] = peers.boosting(rows, seed)(test)
            scores = _our_scores(rows, test, seed) | {peers.BOOSTING: boosted[left_out]} | benign_only
            for model, each in scores.items():
                misses[model].append(1 - split.recall(each, labels == left_out))
            aucs[seed].append(split.auc(scores[_OURS], labels == left_out))
    return {model: float(np.mean(each)) for model, each in misses.items()}, [
        float(np.mean(each)) for each in aucs.values()
    ]


def _our_scores(rows: TrainingRows, flows: pl.DataFrame, seed: int) -> dict[str, np.ndarray]:
    """The detector's, and what they would be without each of its machines."""
    detector = fit_detector(rows, DetectorSettings(seed=seed))
    assert isinstance(detector.verdict, Alarms)
    parts = detector.verdict.surprises(detector.encoding.encode(flows))
    without = {f"RBM without {name}": [each for other, each in parts.items() if other != name] for name in parts}
    return {model: norm(some) for model, some in ({_OURS: list(parts.values())} | without).items()}


def _miss_rates(name: str, misses: dict[str, float]) -> Iterator[Measurement]:
    for model in list(misses)[1:]:
        yield Measurement(f"{name}: left-out types", "missed", misses[_OURS], model, misses[model])


def _known(name: str, split: _Split, seeds: range) -> Iterator[Measurement]:
    test, attack, ours, theirs = split.test.features, _attack(split.test), [], []
    for seed in seeds:
        rows = collect_rows([split.training], DetectorSettings().max_rows, seed)
        ours.append(fit_detector(rows, DetectorSettings(seed=seed)).scores(test))
        if not theirs or peers.boosting_is_random(rows):
            theirs.append(peers.boosting(rows, seed)(test))
    for rate in (FALSE_ALARM_RATE, 0.001):
        own, peer = (float(np.mean([split.recall(each, attack, rate) for each in side])) for side in (ours, theirs))
        yield Measurement(f"{name}: known attacks at {rate:.1%}", "recall", own, peers.BOOSTING, peer, True)
    spread = float(np.ptp([split.auc(each, attack) for each in ours]))
    yield Measurement(f"{name}: known attacks, range of the seeds' AUCs", "AUC", spread)


def _calibrated(name: str, source: _Split, target: _Split, seeds: range) -> Iterator[Measurement]:
    """Trains on the columns that two sources share, and calibrates on some of the second's benign flows."""
    flows = _joined([target.training, target.test])
    shared = source.training.features.select(
        name for name in source.training.features.columns if name in flows.features
    )
    figures = defaultdict(list)
    for seed in seeds:
        detector: Detector = fit_detector([replace(source.training, features=shared)], DetectorSettings(seed=seed))
        benign = flows.features.filter(~_attack(flows)).sample(fraction=1, shuffle=True, seed=seed)
        local, others = benign.head(_LOCAL_FLOWS), benign.tail(-_LOCAL_FLOWS)
        calibrated = detector.calibrated(local)
        figures["false alarms before calibrate"].append(np.mean(detector.scores(others) > 0))
        figures["false alarms after calibrate"].append(np.mean(calibrated.scores(others) > 0))
        figures["recall after calibrate"].append(np.mean(calibrated.scores(flows.features.filter(_attack(flows))) > 0))
    for figure, values in figures.items():
        yield Measurement(f"{name}: {figure}", "share", float(np.mean(values)))
    yield Measurement(f"{name}: false alarms after, worst seed", "share", max(figures["false alarms after calibrate"]))


def _joined(batches: list[FlowBatch]) -> FlowBatch:
    attack, labels = np.concatenate(list(map(_attack, batches))), np.concatenate(list(map(_labels, batches)))
    return FlowBatch(pl.concat(batch.features for batch in batches), attack, pl.Series(labels), batches[0].source)


def _attack(flows: FlowBatch) -> np.ndarray:
    assert flows.attack is not None
    return flows.attack


def _labels(flows: FlowBatch) -> np.ndarray:
    assert flows.labels is not None
    return flows.labels.to_numpy()
