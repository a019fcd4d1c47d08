"""The rows that training keeps out of a stream of any length, and hashes that recognise every row later."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...envs.nids import FlowBatch

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class TrainingRows:
    """
    Attributes:
        flows: The kept rows, in their order in the input.
        types: Shape (rows,): 0 for benign, and 1 upwards for the attack types in order of appearance.
        rows_read: How many rows of each label the input had.
        hashes: The sorted `row_hashes` of all the input, kept or not.
    """

    flows: pl.DataFrame
    types: np.ndarray
    rows_read: dict[str, int]
    hashes: np.ndarray

    @property
    def attack(self) -> np.ndarray:
        return self.types > 0


def collect_rows(batches: Iterable[FlowBatch], max_rows: int, seed: int) -> TrainingRows:
    """Keeps a uniform sample of at most `max_rows` benign rows, and `max_rows` attack rows shared among the types.

    Every type has the same allowance, so a rare type keeps all its rows. Rows draw random keys and the lowest
    stay, so the sample does not depend on how the input is cut into files or batches.
    """
    rng = np.random.default_rng([seed, 2])
    type_numbers: dict[str, int] = {}
    rows_read: Counter[str] = Counter()
    highest_keys: dict[int, float] = {}
    parts: list[tuple[pl.DataFrame, np.ndarray, np.ndarray]] = []
    hashes, n_waiting = [], 0
    for batch in batches:
        assert batch.labels is not None and batch.attack is not None
        names = batch.labels.unique(maintain_order=True)
        index = batch.labels.cast(pl.Enum(names)).to_physical().to_numpy()
        rows_read.update(dict(zip(names, np.bincount(index).tolist(), strict=True)))
        attacks = np.bincount(index, batch.attack) > 0
        numbers = [
            type_numbers.setdefault(name, len(type_numbers) + 1) if is_attack else 0
            for name, is_attack in zip(names, attacks, strict=True)
        ]
        keys = rng.random(len(index))
        wanted = keys <= np.array([highest_keys.get(number, 1.0) for number in numbers])[index]
        parts.append((batch.features.filter(wanted), np.array(numbers)[index][wanted], keys[wanted]))
        hashes.append(row_hashes(batch.features))
        if (n_waiting := n_waiting + int(wanted.sum())) > max_rows:
            parts, n_waiting = [_thin(parts, max_rows, highest_keys)], 0
    flows, types, _ = _thin(parts, max_rows, highest_keys)
    all_hashes = np.concatenate(hashes)
    all_hashes.sort()
    return TrainingRows(flows.rechunk(), types, dict(rows_read), all_hashes)


def _thin(
    parts: list[tuple[pl.DataFrame, np.ndarray, np.ndarray]], max_rows: int, highest_keys: dict[int, float]
) -> tuple[pl.DataFrame, np.ndarray, np.ndarray]:
    """Joins the parts, and lowers `highest_keys` until each type is within its allowance."""
    frames, type_parts, key_parts = zip(*parts, strict=True)
    types, keys = np.concatenate(type_parts), np.concatenate(key_parts)
    counts = np.bincount(types)
    ascending = np.sort(counts[1:])
    # With the i smallest types kept whole, the others could each have this many. The allowance is the best of those.
    shared_out = (max_rows - (np.cumsum(ascending) - ascending)) // np.arange(len(ascending), 0, -1)
    allowances = [max_rows, *[int(shared_out.max(initial=1))] * len(ascending)]
    wanted = np.ones(len(types), bool)
    for number in np.flatnonzero(counts > allowances).tolist():
        own = types == number
        highest_keys[number] = np.partition(keys[own], allowances[number] - 1)[allowances[number] - 1]
        wanted &= ~own | (keys <= highest_keys[number])
    return pl.concat(frames, rechunk=False).filter(wanted), types[wanted], keys[wanted]


def row_hashes(flows: pl.DataFrame) -> np.ndarray:
    """A uint64 for each row, from its categories and its numbers in single precision. Models store these."""
    hashes = np.zeros(flows.height, np.uint64)
    for cells in flows:
        if cells.dtype == pl.String:
            texts = cells.unique()
            digests = np.frombuffer(b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts), "<u8")
            hashes += digests[cells.cast(pl.Enum(texts)).to_physical().to_numpy()]
        else:
            with np.errstate(over="ignore"):
                numbers = cells.to_numpy().astype(np.float32) + np.float32(0)  # adding zero makes -0 into 0
            hashes += np.where(np.isnan(numbers), np.float32(np.nan), numbers).view(np.uint32)
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(32)
    return hashes
