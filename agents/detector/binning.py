"""Where to cut numbers into bins."""

import numpy as np
import polars as pl

from .encoding import Encoding, Feature, category_feature

_BINS_EACH_WAY = 8
_ROWS_FOR_EDGES = 40_000


def fit_encoding(flows: pl.DataFrame, *, benign_only: bool) -> Encoding:
    """The default preset's encoding."""
    return Encoding(
        [
            category_feature(cells)
            if cells.dtype == pl.String
            else Feature(cells.name, _edges(cells.to_numpy(), benign_only=benign_only))
            for cells in flows
        ]
    )


def quantile_cuts(counts: np.ndarray, n_bins: int) -> np.ndarray:
    """Positions among distinct values at which bins start. The square root stops one value from taking every cut."""
    if len(counts) <= n_bins:
        return np.arange(1, len(counts))
    mass = np.cumsum(np.sqrt(counts))
    return 1 + np.searchsorted(mass, mass[-1] * np.arange(1, n_bins) / n_bins)


def edges_at(distinct: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Edges halfway below the values at `cuts`, so that a value rounded another way stays in its bin."""
    cuts = cuts[(cuts > 0) & (cuts < len(distinct))]
    return np.unique(distinct[cuts - 1] / 2 + distinct[cuts] / 2)


def _edges(values: np.ndarray, *, benign_only: bool) -> np.ndarray:
    """Quantiles resolve the bulk and log steps the tails. Common values, NaN and infinity get bins of their own."""
    finite = values[np.isfinite(values)]
    extra = [-np.inf] * bool(np.isnan(values).any()) + [np.inf] * bool((values == np.inf).any())
    if not len(finite):
        return np.array(extra, np.float64)
    low, high = float(finite.min()), float(finite.max())
    thinned = np.append(finite[:: 1 + len(finite) // _ROWS_FOR_EDGES], (low, high))
    distinct, counts = np.unique(thinned, return_counts=True)

    logs = np.sign(distinct) * np.log1p(np.abs(distinct))
    log_cuts = np.searchsorted(logs, np.linspace(logs[0], logs[-1], _BINS_EACH_WAY + 1)[1:-1])
    common = np.flatnonzero(counts > len(thinned) / _BINS_EACH_WAY)
    cuts = np.concatenate([[1], log_cuts, quantile_cuts(counts, _BINS_EACH_WAY), common, common + 1])
    if benign_only or low == high:  # no attack has stretched the range, so leaving it must show
        margin = max(high / 2 - low / 2, 1e-6 * (1 + abs(high)))
        extra += [max(low - margin, low / 2) if low > 0 else low - margin, high + margin]
    return np.union1d(edges_at(distinct, cuts), extra)
