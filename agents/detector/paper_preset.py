"""The pipeline of Moro and Prati (2023). docs/detector.md lists our choices where the paper is silent."""

import numpy as np
import polars as pl
from scipy.cluster import hierarchy
from scipy.linalg import block_diag
from scipy.spatial.distance import pdist

from ...common.errors import InputError
from .binning import edges_at, quantile_cuts
from .context import TrainingContext
from .drift import Profile
from .encoding import Encoding, Feature, category_feature
from .generative import train_generative
from .kernels import Floats, sum_rows
from .machine import Machine
from .model import Detector
from .reconstruction import LABEL_BITS, ReconstructionVerdict
from .rows import TrainingRows

_KDD_COLUMNS = {"protocol_type", "service", "flag", "src_bytes"}
_KDD_SHAPE, _CIC_SHAPE = (85, 30), (156, 90)
_MOST_ONE_HOT = 4
_MOST_BITS = 10
_CLUSTER_DISTANCE = 0.05  # in 1 - |Spearman's rho|
_ROWS_FOR_CLUSTERS = 20_000
_LEARNING_RATE = 0.003  # larger weights lock the three label bits together, and chains stop mixing


def fit_paper(rows: TrainingRows, context: TrainingContext) -> Detector:
    settings, flows, attack = context.settings, rows.flows, rows.attack
    is_kdd = set(flows.columns) >= _KDD_COLUMNS
    n_visible, n_hidden = _KDD_SHAPE if is_kdd else _CIC_SHAPE
    n_hidden, n_steps = settings.hidden or n_hidden, settings.generative_steps
    usable = np.ones(len(attack), bool) if is_kdd else _complete_and_distinct(flows, attack)
    chosen = _under_sample(attack, usable, np.random.default_rng([settings.seed, 0]))
    flows, attack = flows[chosen], attack[chosen]

    selected = flows.columns if is_kdd else _one_per_cluster(flows)
    encoding, patterns = _fit_bits(flows, selected, n_visible - LABEL_BITS)
    codes = encoding.encode(flows)
    bits = np.hstack([sum_rows(codes, patterns), np.repeat(~attack[:, None], LABEL_BITS, axis=1)], dtype=np.float32)
    couplings, visible, hidden = train_generative(
        bits,
        context,
        n_hidden=n_hidden,
        n_steps=n_steps,
        learning_rate=_LEARNING_RATE,
        advance=context.counter(n_steps),
    )

    if_benign = couplings[-LABEL_BITS:].sum(0)
    exact = Machine.of(patterns @ couplings[:-LABEL_BITS], np.zeros(encoding.n_codes), hidden + if_benign, -if_benign)
    verdict = ReconstructionVerdict(exact, np.column_stack([couplings, visible])[-LABEL_BITS:])
    info = context.info(rows, rows_used=len(codes), sampled_shape=[bits.shape[1], n_hidden], selected_features=selected)
    return Detector(
        settings,
        encoding,
        verdict,
        encoding.commonest(codes[~attack]),
        info,
        Profile.of(codes, rows.types[chosen], encoding),
    )


def _complete_and_distinct(flows: pl.DataFrame, attack: np.ndarray) -> np.ndarray:
    complete = [(cells != "" if cells.dtype == pl.String else cells.is_finite()).to_numpy() for cells in flows]
    labelled = flows.with_columns(pl.Series("is attack", attack))
    return np.all(complete, axis=0) & labelled.to_struct().is_first_distinct().to_numpy()


def _under_sample(attack: np.ndarray, usable: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    classes = np.flatnonzero(usable & ~attack), np.flatnonzero(usable & attack)
    if not (size := min(map(len, classes))):
        raise InputError(
            f"The paper preset needs complete rows of each class, and there are {len(classes[0])} benign and "
            f"{len(classes[1])} attack rows. The default preset takes missing values, and benign traffic alone."
        )
    return np.sort(np.concatenate([rng.choice(rows, size, replace=False) for rows in classes]))


def _one_per_cluster(flows: pl.DataFrame) -> list[str]:
    """The categories, and the first number of each cluster of numbers that rise and fall together."""
    flows = flows.gather_every(1 + flows.height // _ROWS_FOR_CLUSTERS)
    numbers = [cells.name for cells in flows if cells.dtype != pl.String and cells.n_unique() > 1]
    if len(numbers) > 1:
        ranks = np.stack([flows[name].rank().to_numpy() for name in numbers])
        tree = hierarchy.linkage(1 - np.abs(1 - pdist(ranks, "correlation")).clip(max=1), "average")
        clusters = hierarchy.fcluster(tree, _CLUSTER_DISTANCE, "distance")
        numbers = [numbers[index] for index in np.unique(clusters, return_index=True)[1]]
    return [cells.name for cells in flows if cells.dtype == pl.String or cells.name in numbers]


def _fit_bits(flows: pl.DataFrame, selected: list[str], n_bits: int) -> tuple[Encoding, Floats]:
    """The encoding, and each code's visible bits, shape (n_codes, bits). Features that were not selected get none."""
    features = {cells.name: category_feature(cells) for cells in flows if cells.dtype == pl.String}
    patterns = {name: _category_bits(feature.n_codes - 1) for name, feature in features.items()}
    histograms = {
        cells.name: np.unique(cells.filter(cells.is_finite()).to_numpy(), return_counts=True)
        for cells in flows
        if cells.dtype != pl.String
    }
    # The numbers take bits in turn, those with the most values first, until the bits run out.
    widths = dict.fromkeys(histograms, 0)
    by_values = sorted(histograms.keys() & selected, key=lambda name: (-len(histograms[name][0]), name))
    turns = [name for bit in range(_MOST_BITS) for name in by_values if len(histograms[name][0]) > 2**bit]
    for name in turns[: max(0, n_bits - sum(each.shape[1] for each in patterns.values()))]:
        widths[name] += 1
    for name, (distinct, counts) in histograms.items():
        features[name] = Feature(name, edges_at(distinct, quantile_cuts(counts, 2 ** widths[name])))
        patterns[name] = _binary(features[name].n_codes, widths[name])

    table = block_diag(*(patterns[name] for name in flows.columns))
    return Encoding([features[name] for name in flows.columns]), np.ascontiguousarray(table, np.float32)


def _category_bits(n_categories: int) -> np.ndarray:
    if n_categories <= _MOST_ONE_HOT:
        return np.eye(n_categories + 1, n_categories)
    return _binary(n_categories + 1, n_categories.bit_length())


def _binary(n_codes: int, width: int) -> np.ndarray:
    return np.arange(n_codes)[:, None] >> np.arange(width) & 1
