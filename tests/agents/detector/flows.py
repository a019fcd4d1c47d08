"""Made-up flows whose right verdicts are known."""

import numpy as np
import polars as pl
from qblue.agents.detector.settings import DetectorSettings
from qblue.agents.detector.training import fit_detector
from qblue.envs.nids import FlowBatch


def make_flows(rows=1500, seed=0, kinds=("benign", "benign", "flood", "scan")):
    """Benign flows receive about what they send. A flood has a high rate, and a scan an unusual service.

    A `leak` has only ordinary values, in a combination that benign flows never have. An `outlier` is slow beyond them.
    """
    rng = np.random.default_rng(seed)
    label = rng.choice(kinds, rows)
    size = np.where(label == "leak", rng.uniform(8, 10, rows), rng.uniform(2, 10, rows))
    return pl.DataFrame(
        {
            "sent": np.exp(size).round(),
            "received": np.exp(np.where(label == "leak", size - 6, size) + rng.normal(0, 0.1, rows)).round(),
            "rate": (rng.uniform(1, 20, rows) * np.where(label == "flood", 100, 1)).round(2),
            "wait": np.where(label == "outlier", 1e6, rng.integers(0, 3, rows)).astype(float),
            "service": np.where(label == "scan", "telnet", rng.choice(["http", "dns", "smtp"], rows)),
            "label": label,
        }
    )


def as_batch(flows):
    return FlowBatch(flows.drop("label"), (flows["label"] != "benign").to_numpy(), flows["label"], "made up")


def fit(flows, **settings):
    return fit_detector([as_batch(flows)], DetectorSettings(**settings))


def alert_rate(detector, kind, **options):
    return (detector.scores(make_flows(2000, 99, [kind]), **options) > 0).mean()
