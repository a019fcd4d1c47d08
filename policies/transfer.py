"""Carries tied weights from one network to another, by what each weight means."""

from collections.abc import Hashable, Mapping, Sequence

import torch
from torch import Tensor

from ..common.errors import InputError
from .actions import TiedActions
from .entities import EntityUnits, Structure

# By the ending of a tensor's name: what its rows stand for. All other tensors are the same in any network.
_ROWS = {
    "units.centre": "features",
    "state.weights": "features",
    "state_biases": "features",
    "actions.biases": "operations",
    "actions.network_couplings": "operations",
    "actions.couplings": "groups",
    "actions.own_biases": "terms",
    "actions.own_couplings": "terms",
    "actions.signatures": "entities",
}

Meanings = dict[str, Sequence[Hashable]]


def meanings(layout: Structure, n_entries: int) -> Meanings:
    """What each row of the tied weights for `layout` stands for."""
    with torch.random.fork_rng(devices=[]):
        actions = TiedActions(1, len(layout.operations), layout)
    entities = [(each.kind, each.name) for each in layout.entities]
    terms = zip(actions.group_of.tolist(), actions.entity_of.tolist(), strict=True)
    return {
        "features": EntityUnits(layout.entities, n_entries).features,
        "operations": actions.operations,
        "groups": actions.groups,
        "terms": [(actions.groups[group], entities[entity]) for group, entity in terms],
        "entities": entities,
    }


def carry_over(
    trained: Mapping[str, Tensor], before: Meanings, fresh: Mapping[str, Tensor], now: Meanings
) -> tuple[dict[str, Tensor], str]:
    """A state dictionary like `fresh` that holds the `trained` weights, and a sentence on which those are.

    Raises:
        InputError: The new network has an operation that was never trained, or shows nothing that was.
    """
    if unknown := sorted(set(now["operations"]) - set(before["operations"]), key=str):
        raise InputError(f"it has no weights for the operation {', '.join(map(repr, unknown))}")
    if not {feature for feature in now["features"] if feature[1]} & set(before["features"]):  # pyright: ignore[reportIndexIssue]
        raise InputError("it has no weights for anything that is observed there")
    growth = len(now["entities"]) / len(before["entities"])
    # Where one network is not part of the other, equal names are chance.
    old, new = set(before["entities"]), set(now["entities"])
    if not (old <= new or new <= old):
        before = before | {"terms": [], "entities": []}
    sources = {}
    for what, labels in now.items():
        positions = {label: row for row, label in enumerate(before[what])}
        sources[what] = torch.tensor([positions.get(label, -1) for label in labels])

    weights = {}
    for name, start in fresh.items():
        what = next((what for ending, what in _ROWS.items() if name.endswith(ending)), None)
        if what is None:
            weights[name] = start if name == "units.first" else trained[name]
            continue
        found = sources[what] >= 0
        # What was never trained has no effect, unless it must start at random in order to learn at all.
        keeps_start = name == "units.centre" or (what == "entities" and not found.any())
        weights[name] = start.cpu().clone() if keeps_start else torch.zeros_like(start, device="cpu")
        weights[name][found] = trained[name][sources[what][found]]
        if name.endswith("network_couplings"):  # as a mean over entities: in a larger network, more of them vary
            weights[name] /= growth

    def share(what: str) -> str:
        return f"{int((sources[what] >= 0).sum()):,} of {len(sources[what]):,}"

    return weights, (
        f"Carried over: the hidden layers, and the shared weights of {share('operations')} operations, "
        f"{share('groups')} roles in them and {share('features')} features; the own weights of {share('entities')} "
        "entities. The rest start with no effect."
    )
