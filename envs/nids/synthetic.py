"""Made-up flows in the layout of CSE-CIC-IDS2018, for benchmarks, examples and tests."""

import os
from pathlib import Path

import numpy as np
import polars as pl

from ...common.errors import InputError
from .names import CIC_FEATURES

_ROWS_PER_BLOCK = 50_000
_LABELS = (
    "Benign",
    "Benign",
    "Benign",
    "DDOS attack-HOIC",
    "DoS attacks-Hulk",
    "Bot",
    "SSH-Bruteforce",
    "Infilteration",
)
_SHARES = (0.40, 0.28, 0.15, 0.06, 0.05, 0.03, 0.02, 0.01)
_PORTS = (443, 53, 80, 80, 80, 8080, 22, 445)
_MEASURES = CIC_FEATURES[2:]
_N_FACTORS = 6


def write_synthetic_flows(path: str | os.PathLike[str], rows: int, seed: int = 0) -> Path:
    """Writes a labelled CSV with the 80 columns of CSE-CIC-IDS2018, in constant memory, replacing `path`.

    Lines are about as long as the real ones, 17% of the flows are attacks, and a few rates are infinite or NaN. Every
    seed draws from the same distribution, so a model trained on one file can be tested on another. The values are not
    network traffic: accuracy on them says nothing about a detector.
    """
    if rows < 1:
        raise InputError(f"rows must be at least 1, not {rows}.")
    path, rng = Path(path), np.random.default_rng(seed)
    with path.open("wb") as file:
        for start in range(0, rows, _ROWS_PER_BLOCK):
            _draw(min(_ROWS_PER_BLOCK, rows - start), rng).write_csv(file, include_header=start == 0)
    return path


def _draw(rows: int, rng: np.random.Generator) -> pl.DataFrame:
    """Each kind of traffic is a cluster in a few hidden factors, and each measure a noisy mixture of the factors."""
    world = np.random.default_rng(2018)
    centres = world.normal(0, 1, (len(_LABELS), _N_FACTORS))
    loadings = world.normal(0, 0.8, (len(_MEASURES), _N_FACTORS))
    kind = rng.choice(len(_LABELS), rows, p=_SHARES)
    factors = centres[kind].T + rng.normal(0, 0.45, (_N_FACTORS, rows))
    levels = loadings.astype(np.float32) @ factors.astype(np.float32)
    levels += rng.random(levels.shape, np.float32) - 0.5

    ports = np.where(rng.random(rows) < 0.2, rng.integers(1024, 65536, rows), np.take(_PORTS, kind))
    times = pl.Series([f"14/02/2018 {hour:02}:{minute:02}:00" for hour in range(8, 13) for minute in range(60)])
    columns = {
        "Dst Port": ports,
        "Protocol": np.where(ports == 53, 17, 6),
        "Timestamp": times.gather(rng.integers(len(times), size=rows)),
    }
    columns |= {name: _measure(name, level) for name, level in zip(_MEASURES, levels, strict=True)}
    instant = rng.random(rows) < 0.005
    columns["Flow Duration"][instant], columns["Flow Byts/s"][instant], columns["Flow Pkts/s"][instant] = (
        0,
        np.nan,
        np.inf,
    )
    return pl.DataFrame(columns | {"Label": pl.Series(_LABELS).gather(kind)})


def _measure(name: str, level: np.ndarray) -> np.ndarray:
    if "/b" in name or "Blk" in name or "URG Flags" in name:  # all zero in the real data too
        return np.zeros(len(level), np.int32)
    if "Flag" in name:
        return (level > 1).astype(np.int32)
    is_time = any(word in name for word in ("Duration", "IAT", "Active", "Idle"))
    values = np.exp(level.astype(np.float64) + (10 if is_time else 4))
    if name.startswith(("Active", "Idle")):
        values *= level > 1.5
    if name.endswith(("Mean", "Std", "Var", "Avg", "/s")):
        return values.round(6)
    return values.astype(np.int64)
