"""Columns that give the label away. A model that reads one scores perfectly, and has learnt nothing."""

from collections.abc import Collection

import numpy as np
import polars as pl

from ...envs.nids.names import is_measured, match_key

_AGREEMENT = 0.98  # with the label, among benign rows and among attacks
_FEWEST_OF_A_CLASS = 5
_ROWS_PER_VALUE = 4  # any column of unique values would agree
_MOST_BENIGN_CODES = 3  # numbers that separate the classes with more are measurements, not codes
_FIRST_LOOK = 200


def find_leaks(flows: pl.DataFrame, attack: np.ndarray, kept: Collection[str]) -> list[str]:
    """Second labels under any name, and counters or clocks in a file that is sorted by label.

    Args:
        flows: In their order in the input.
        attack: Shape (rows,).
        kept: Columns that the user vouches for. Those that sensors are known to measure need no vouching.
    """
    if min(attack.sum(), (~attack).sum()) < _FEWEST_OF_A_CLASS:
        return []
    trusted, first_benign = set(map(match_key, kept)), np.flatnonzero(~attack)[:_FIRST_LOOK]
    sorted_by_label = np.count_nonzero(np.diff(attack)) <= (1 - _AGREEMENT) * min(attack.sum(), (~attack).sum()) + 1
    return [
        cells.name
        for cells in flows
        if not (is_measured(cells.name) or match_key(cells.name) in trusted)
        and (_is_second_label(cells, attack, first_benign) or (sorted_by_label and _counts_rows(cells)))
    ]


def _is_second_label(cells: pl.Series, attack: np.ndarray, first_benign: np.ndarray) -> bool:
    if cells.dtype != pl.String:
        counts = np.unique(cells.gather(first_benign).to_numpy(), return_counts=True)[1]
        if np.sort(counts)[-_MOST_BENIGN_CODES:].sum() < 0.95 * len(first_benign):
            return False
    values = cells.rank("dense").to_numpy().astype(np.intp)
    n_values = values.max() + 1
    benign, attacks = np.bincount(values[~attack], minlength=n_values), np.bincount(values[attack], minlength=n_values)
    return n_values - 1 <= len(attack) / _ROWS_PER_VALUE and all(
        own[own > other].sum() >= _AGREEMENT * own.sum() for own, other in ((benign, attacks), (attacks, benign))
    )


def _counts_rows(cells: pl.Series) -> bool:
    if cells.dtype == pl.String:
        return False
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(cells.to_numpy())
    return bool((steps >= 0).all() and (steps > 0).mean() > 1 / _ROWS_PER_VALUE)
