"""Where to cut numbers into bins."""

import numpy as np
import polars as pl
from numba import njit

from .encoding import Encoding, Feature, category_feature

_QUANTILE_BINS, _LOG_BINS = 5, 7
_COMMON = 1 / 8  # a value with this share of the rows gets a bin of its own
_LABEL_CUTS = 16
_LEAST_GAIN = 6.0  # in nats. Cuts that gain less mostly follow noise.
_CANDIDATE_CUTS = 512
_ROWS_FOR_EDGES = 10_000


def fit_encodings(flows: pl.DataFrame, attack: np.ndarray) -> tuple[Encoding, Encoding]:
    """A coarse encoding that follows the values alone, and a fine one that also cuts where the labels change."""
    coarse, fine = [], []
    benign_rows, attack_rows = np.flatnonzero(~attack), np.flatnonzero(attack)
    for cells in flows:
        if cells.dtype == pl.String:
            pair = [category_feature(cells) if (cells != "").any() else Feature(cells.name, categories=())] * 2
        else:
            pair = [Feature(cells.name, each) for each in _edges(cells.to_numpy(), benign_rows, attack_rows)]
        coarse.append(pair[0])
        fine.append(pair[1])
    return Encoding(coarse), Encoding(fine)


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


def _edges(values: np.ndarray, benign_rows: np.ndarray, attack_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles resolve the bulk and log steps the tails. NaN, infinity and leaving the benign range all show.

    A column that is always empty gets one bin, since nothing can be learnt of it.
    """
    benign, attacks = np.sort(values[benign_rows]), np.sort(values[attack_rows])
    missing = sum(len(each) - int(each.searchsorted(np.nan)) for each in (benign, attacks))
    extra = [-np.inf] * (0 < missing < len(values)) + [np.inf] * bool((values == np.inf).any())
    benign, attacks = (
        each[each.searchsorted(-np.inf, "right") : each.searchsorted(np.inf)] for each in (benign, attacks)
    )
    if not len(benign) + len(attacks):
        return np.array(extra, np.float64), np.array(extra, np.float64)
    stride = 1 + len(values) // _ROWS_FOR_EDGES
    if len(benign):
        low, high = float(benign[0]), float(benign[-1])
        margin = max(high / 2 - low / 2, 1e-6 * (1 + abs(high)))
        extra += [max(low - margin, low / 2) if low > 0 else low - margin, high + margin]
    attacks = attacks[::stride]
    distinct, counts = np.unique(np.append(benign[::stride], attacks), return_counts=True)

    ends = np.sign(distinct[[0, -1]]) * np.log1p(np.abs(distinct[[0, -1]]))
    steps = np.linspace(ends[0], ends[1], _LOG_BINS + 1)[1:-1]
    log_cuts = np.searchsorted(distinct, np.sign(steps) * np.expm1(np.abs(steps)))
    common = np.flatnonzero(counts > counts.sum() * _COMMON)
    cuts = np.concatenate([[1], log_cuts, quantile_cuts(counts, _QUANTILE_BINS), common, common + 1])
    coarse = np.union1d(edges_at(distinct, cuts), extra)

    starts = np.unique(np.append(0, quantile_cuts(counts, _CANDIDATE_CUTS)).clip(max=len(distinct) - 1))
    rows_below = np.append(0, np.cumsum(counts))[np.append(starts, -1)]
    attacks_below = np.append(np.searchsorted(attacks, distinct[starts]), len(attacks))
    return coarse, np.union1d(coarse, edges_at(distinct, starts[label_cuts(rows_below, attacks_below)]))


@njit(cache=True, nogil=True)
def label_cuts(rows_below: np.ndarray, attacks_below: np.ndarray) -> np.ndarray:
    """The places, among these running totals, that a best-first decision tree cuts at to explain the labels."""
    gains, is_cut = np.zeros(len(rows_below)), np.zeros(len(rows_below), np.bool_)
    is_cut[0] = is_cut[-1] = True
    _weigh_cuts(rows_below, attacks_below, 0, len(gains) - 1, gains)
    for _ in range(_LABEL_CUTS):
        start = stop = best = int(gains.argmax())
        if gains[best] < _LEAST_GAIN:
            break
        while not is_cut[start]:
            start -= 1
        while not is_cut[stop]:
            stop += 1
        _weigh_cuts(rows_below, attacks_below, start, best, gains)
        _weigh_cuts(rows_below, attacks_below, best, stop, gains)
        is_cut[best], gains[best] = True, 0.0
    return np.flatnonzero(is_cut)[1:-1]


@njit
def _weigh_cuts(rows: np.ndarray, attacks: np.ndarray, start: int, stop: int, gains: np.ndarray) -> None:
    whole = _entropy(rows[stop] - rows[start], attacks[stop] - attacks[start])
    for cut in range(start + 1, stop):
        below = _entropy(rows[cut] - rows[start], attacks[cut] - attacks[start])
        gains[cut] = whole - below - _entropy(rows[stop] - rows[cut], attacks[stop] - attacks[cut])


@njit
def _entropy(rows: int, attacks: int) -> float:
    share = attacks / rows
    return -rows * (share * np.log(share) + (1 - share) * np.log(1 - share)) if 0 < share < 1 else 0.0
