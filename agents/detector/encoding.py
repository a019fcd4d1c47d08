"""Flows as codes: one whole number per feature, naming its bin or its category."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from ...common.errors import InputError
from .kernels import Codes, bin_numbers, count_codes

MAX_CATEGORIES = 255


@dataclass(frozen=True)
class Feature:
    """A number, cut at `edges`, or a category. One more code than it has `categories` stands for all the others."""

    name: str
    edges: np.ndarray = field(default_factory=lambda: np.empty(0))
    categories: tuple[str, ...] | None = None

    @property
    def n_codes(self) -> int:
        return 1 + len(self.edges if self.categories is None else self.categories)


class Encoding:
    """Codes run on from one feature to the next, so that they index one table.

    Attributes:
        columns: Each feature's kind, as `read_flows` takes them.
        starts: Shape (features + 1,): each feature's first code, then `n_codes`.
        continues: Shape (n_codes,): whether a code is a number's bin that has another below it. As visible units, bins
            form a thermometer: a flow turns on its own bin and all those below.
    """

    def __init__(self, features: list[Feature]) -> None:
        self.features = features
        self.columns = {each.name: "number" if each.categories is None else "category" for each in features}
        self.starts = np.cumsum([0, *(each.n_codes for each in features)])
        self.n_codes = int(self.starts[-1])
        self.continues = np.repeat([each.categories is None for each in features], np.diff(self.starts))
        self.continues[self.starts[:-1]] = False

    def encode(self, flows: pl.DataFrame) -> Codes:
        """Codes (rows, features) of flows as `read_flows` or `canonical_frame` gives them."""
        codes = np.empty((len(self.features), flows.height), np.int32)
        for feature, first, column in zip(self.features, self.starts.tolist(), codes, strict=False):
            cells = flows[feature.name]
            if feature.categories is None:
                values = np.ascontiguousarray(cells.to_numpy(), np.float64).view()
                values.flags.writeable = False  # one signature, so one compilation
                bin_numbers(values, feature.edges, first, column)
            else:
                column[:] = first + _category_codes(cells, feature.categories)
        return np.ascontiguousarray(codes.T)

    def count(self, codes: Codes) -> np.ndarray:
        """How many flows have each code, shape (n_codes,)."""
        return count_codes(codes, self.n_codes)

    def codes_in(self, coarser: Self) -> Codes:
        """Shape (n_codes,): what each code is in an encoding that has the same categories and some of the edges."""
        within = [
            np.arange(own.n_codes)
            if own.categories is not None
            else np.append(0, np.searchsorted(other.edges, own.edges, "right"))
            for own, other in zip(self.features, coarser.features, strict=True)
        ]
        return (np.concatenate(within) + np.repeat(coarser.starts[:-1], np.diff(self.starts))).astype(np.int32)

    def commonest(self, codes: Codes) -> Codes:
        """Each feature's most frequent code, shape (features,)."""
        counts = np.split(self.count(codes), self.starts[1:-1])
        return (self.starts[:-1] + [each.argmax() for each in counts]).astype(np.int32)

    def stored(self) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
        arrays = {f"edges.{index}": each.edges for index, each in enumerate(self.features)}
        return arrays, [{"name": each.name, "categories": each.categories} for each in self.features]

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], described: list[dict[str, Any]]) -> Self:
        features = []
        for index, each in enumerate(described):
            name, categories, edges = each["name"], each["categories"], arrays[f"edges.{index}"]
            texts = [name, *(categories or ())]
            if not all(isinstance(text, str) for text in texts) or len(set(texts[1:])) < len(texts) - 1:
                raise ValueError(f"feature {index} has a bad name or bad categories")
            if edges.ndim != 1 or edges.dtype != np.float64 or not (edges[1:] > edges[:-1]).all():
                raise ValueError(f"feature {index} has bad edges")
            features.append(Feature(name, edges, None if categories is None else tuple(categories)))
        if not features or len({each.name for each in features}) < len(features):
            raise ValueError("features are missing or repeated")
        return cls(features)


def category_feature(cells: pl.Series) -> Feature:
    """Keeps the most frequent categories."""
    counts = cells.alias("category").value_counts().sort("count", "category", descending=[True, False])
    return Feature(cells.name, categories=tuple(counts["category"].head(MAX_CATEGORIES)))


def _category_codes(cells: pl.Series, categories: tuple[str, ...]) -> np.ndarray:
    known = cells.cast(pl.Enum(categories), strict=False)
    if len(cells) and known.null_count() == len(cells) and _all_numbers(cells) and not _any_number(categories):
        raise InputError(
            f"The column {cells.name!r} holds numbers such as {cells[0]!r:.40}, but the detector was trained on names "
            f"such as {categories[0]!r:.40}. Give the flows as they were before their categories were numbered."
        )
    return known.to_physical().cast(pl.Int32).fill_null(len(categories)).to_numpy()


def _all_numbers(cells: pl.Series) -> bool:
    return not cells.cast(pl.Float64, strict=False).has_nulls()


def _any_number(categories: tuple[str, ...]) -> bool:
    return not categories or pl.Series(categories).cast(pl.Float64, strict=False).is_not_null().any()
