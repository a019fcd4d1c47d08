"""The detector against pandas with scikit-learn's gradient boosting: file to model, and file to verdicts.

`--data` names a labelled CSV, or an NSL-KDD text file, to time as well. `--device cuda` adds training on the GPU.
"""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.detector.settings import DetectorSettings
from ...envs.nids import write_synthetic_flows
from .. import nids
from ._sensor_logs import pandas_reader, write_sensor_logs
from .measure import BenchOptions, Measurement, Skipped, race

_PEER = "pandas + HistGradientBoosting"
_KDD_LABEL, _KDD_DIFFICULTY = 41, 42


def run(options: BenchOptions) -> list[Measurement]:
    try:
        import pandas  # noqa: F401
    except ImportError:
        raise Skipped("its peer needs pandas: pip install 'qblue[bench]'") from None
    if options.data and not options.data.is_file():
        raise Skipped("--data must be one labelled CSV or NSL-KDD text file")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sizes = [300] if options.quick else [1_000, 20_000, 200_000]
        files = {f"{rows:,} generated rows": write_synthetic_flows(folder / f"{rows}.csv", rows) for rows in sizes}
        small, *_ = files.values()
        rows = sizes[len(sizes) // 2]
        files |= {f"{rows:,} rows of {name}": log for name, log in write_sensor_logs(folder / f"{rows}.csv").items()}
        rounds = 1 if options.quick else 3
        files |= {options.data.name: options.data} if options.data else {}
        measurements = [each for case, file in files.items() for each in _race(case, file, folder, rounds)]
        if options.device != "cpu":
            measurements += _race_devices(folder / f"{sizes[-1]}.csv", folder, options)
        return measurements if options.quick else [*measurements, _cold_score(small, folder)]


def _race(case: str, file: Path, folder: Path, rounds: int) -> list[Measurement]:
    """Both sides save their model, load it again, and write their verdicts as CSV."""
    model, verdicts, pickled = folder / "model", folder / "verdicts.csv", folder / "peer.pickle"
    training = race(
        {"ours": partial(nids.train, file, model, force=True), "peer": partial(_peer_train, file, pickled)}, rounds
    )
    scoring = race(
        {
            "ours": partial(nids.score, model, file, verdicts, force=True),
            "peer": partial(_peer_score, pickled, file, verdicts),
        },
        rounds,
    )
    return [
        Measurement(f"file to {goal}, {case}", "s", seconds["ours"], _PEER, seconds["peer"])
        for goal, seconds in (("model", training), ("verdicts", scoring))
    ]


def _race_devices(file: Path, folder: Path, options: BenchOptions) -> list[Measurement]:
    measurements = []
    for hidden in (32,) if options.quick else (32, 256, 1024):
        settings = {device: DetectorSettings.read(hidden=hidden, device=device) for device in ("cpu", options.device)}
        seconds = race(
            {
                device: partial(nids.train, file, folder / "model", each, force=True)
                for device, each in settings.items()
            },
            1,
        )
        case = f"file to model on {options.device}, {hidden} hidden units"
        measurements.append(Measurement(case, "s", seconds[options.device], "qblue on the CPU", seconds["cpu"]))
    return measurements


def _cold_score(file: Path, folder: Path) -> Measurement:
    nids.train(file, folder / "model", force=True)
    arguments = ["nids", "score", folder / "model", file, "--out", folder / "verdicts.csv", "--force"]
    command = [sys.executable, "-c", "from qblue.scripts.main import main; main()", *arguments]
    seconds = race({"ours": partial(subprocess.run, command, check=True, capture_output=True)}, 3)
    return Measurement("`qblue nids score` from start to finish, 1,000 rows", "s", seconds["ours"])


def _peer_read(file: Path, categories: dict[Any, Any] | None) -> tuple[Any, Any, dict[Any, Any]]:
    """Features as floats, labels, and the categories by which text was numbered."""
    import pandas as pd

    is_kdd = ".txt" in file.suffixes
    frame: Any = (pandas_reader(file) or partial(pd.read_csv, file, header=None if is_kdd else 0))()
    labels = frame.pop(_KDD_LABEL if is_kdd else frame.columns[-1])
    frame = frame.drop(columns=[_KDD_DIFFICULTY, "Timestamp", "Flow ID", "Src IP", "Dst IP"], errors="ignore")
    if categories is None:
        categories = {name: pd.Index(frame[name].unique()) for name in frame.select_dtypes(exclude="number")}
    for name, known in categories.items():
        frame[name] = known.get_indexer(frame[name])
    numbers = frame.to_numpy(float)
    return np.where(np.isinf(numbers), np.nan, numbers), labels, categories


def _peer_train(file: Path, pickled: Path) -> None:
    from sklearn.ensemble import HistGradientBoostingClassifier

    numbers, labels, categories = _peer_read(file, None)
    attack = ~labels.isin(["Benign", "BENIGN", "normal"])
    pickled.write_bytes(pickle.dumps((HistGradientBoostingClassifier(random_state=0).fit(numbers, attack), categories)))


def _peer_score(pickled: Path, file: Path, verdicts: Path) -> None:
    import pandas as pd

    classifier, categories = pickle.loads(pickled.read_bytes())
    scores = classifier.decision_function(_peer_read(file, categories)[0])
    pd.DataFrame({"attack": (scores > 0).astype(int), "score": scores}).to_csv(verdicts, index_label="row")
