"""Small tables with known contents, and a reader that joins the batches."""

import math

import numpy as np
import polars as pl
from qblue.envs.nids import read_flows

HEADER = ["Src IP", "Service", "Bytes", "Rate", "Label"]
ROWS = [
    ["192.0.2.1", "http", "1234567", "0.5", "Benign"],
    ["192.0.2.2", "dns", "-20", "1500.25", "Port Scan"],
    ["192.0.2.3", "http", "0", "Infinity", "Benign"],
    ["192.0.2.4", "ssh", "7", "NaN", "Port Scan"],
]
EXPECTED = pl.DataFrame(
    {
        "service": ["http", "dns", "http", "ssh"],
        "bytes": [1234567.0, -20, 0, 7],
        "rate": [0.5, 1500.25, math.inf, math.nan],
        "is_attack": [False, True, False, True],
        "label": ["Benign", "Port Scan", "Benign", "Port Scan"],
    }
)
KDD_ROWS = [
    ["0", "tcp", "http", "SF", *map(str, range(100, 137)), "normal", "21"],
    ["2", "udp", "private", "REJ", *map(str, range(200, 237)), "neptune", "15"],
]


def text(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


CLEAN = text([HEADER, *ROWS])


def save(folder, content, name="flows.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(paths, **options):
    batches = list(read_flows(paths, **options))
    features = pl.concat(batch.features for batch in batches)
    if batches[0].attack is None:
        return features
    attack = np.concatenate([batch.attack for batch in batches])
    return features.with_columns(is_attack=attack, label=pl.concat(batch.labels for batch in batches))
