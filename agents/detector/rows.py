"""The rows that training keeps out of a stream of any length, and hashes that recognise every row later."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from ...common.errors import InputError
from ...envs.nids import FlowBatch
from .leaks import find_leaks
from .settings import DetectorSettings

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class TrainingRows:
    """
    Attributes:
        flows: The kept rows, in their order in the input.
        types: Shape (rows,): 0 for benign, and 1 upwards for the attack types in order of appearance.
        rows_read: How many rows of each label the input had.
        hashes: The sorted `row_hashes` of all the input that was not held out, kept or not.
        n_attacks_read: How many of its rows were attacks.
        n_held_out: Rows set aside for testing.
        leaks: Columns that were left out because they give the label away.
    """

    flows: pl.DataFrame
    types: np.ndarray
    rows_read: dict[str, int]
    hashes: np.ndarray
    n_attacks_read: int
    n_held_out: int
    leaks: list[str] = field(default_factory=list)

    @property
    def attack(self) -> np.ndarray:
        return self.types > 0


def training_rows(
    read: Callable[[list[str]], Iterable[FlowBatch]], settings: DetectorSettings, kept_columns: Iterable[str] = ()
) -> TrainingRows:
    """`collect_rows`, without columns that give the label away. `read` gives the input, less the columns named."""
    rows = collect_rows(read([]), settings.max_rows, settings.seed, settings.test_share)
    if not (leaks := find_leaks(rows.flows, rows.attack, tuple(kept_columns))):
        return rows
    if len(leaks) == rows.flows.width:
        raise InputError(
            f"Every feature gives the label away: {', '.join(leaks):.200}. Name real measurements with --keep-column."
        )
    # Hashes and the test split depend on the columns, so the input is read again.
    return replace(collect_rows(read(leaks), settings.max_rows, settings.seed, settings.test_share), leaks=leaks)


def collect_rows(batches: Iterable[FlowBatch], max_rows: int, seed: int, test_share: float = 0) -> TrainingRows:
    """Keeps a uniform sample of at most `max_rows` benign rows, and `max_rows` attack rows shared among the types.

    Every type has the same allowance, so a rare type keeps all its rows. Rows draw random keys and the lowest
    stay, so the sample does not depend on how the input is cut into files or batches.
    """
    rng = np.random.default_rng([seed, 2])
    type_numbers: dict[str, int] = {}
    rows_read: Counter[str] = Counter()
    highest_keys: dict[int, float] = {}
    parts: list[tuple[pl.DataFrame, np.ndarray, np.ndarray]] = []
    hashes, n_waiting, n_attacks, n_held_out = [], 0, 0, 0
    for batch in batches:
        held_out = is_held_out(own_hashes := row_hashes(batch.features), test_share)
        n_held_out += int(held_out.sum())
        if held_out.all():
            continue
        batch = batch.filter(~held_out) if held_out.any() else batch
        assert batch.labels is not None and batch.attack is not None
        n_attacks += int(batch.attack.sum())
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
        hashes.append(own_hashes[~held_out])
        if (n_waiting := n_waiting + int(wanted.sum())) > max_rows:
            parts, n_waiting = [_thin(parts, max_rows, highest_keys)], 0
    if not parts:
        raise InputError("--test-share leaves no rows to train on.")
    flows, types, _ = _thin(parts, max_rows, highest_keys)
    all_hashes = np.concatenate(hashes)
    all_hashes.sort()
    return TrainingRows(flows.rechunk(), types, dict(rows_read), all_hashes, n_attacks, n_held_out)


def is_held_out(hashes: np.ndarray, test_share: float) -> np.ndarray:
    """It depends on a flow's features alone, so equal flows fall on one side, and every seed has the same test."""
    return (hashes >> np.uint64(11)) < test_share * 2**53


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
