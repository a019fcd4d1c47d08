"""Faults in a lay-down that PrimAITE 2.0.0 passes over. Compatibility mode does as it does, and warns."""

import warnings
from collections.abc import Sequence
from typing import Any

from ...common.errors import InputError
from ...common.settings import fold
from . import items


class LayDownWarning(UserWarning):
    """Part of a lay-down file has no effect, as in PrimAITE 2.0.0."""


def pass_over(where: str, fault: str) -> None:
    warnings.warn(f"{where}: {fault}, as in PrimAITE 2.0.0.", LayDownWarning, stacklevel=1)


def known_fields(kind: str, fields: dict[Any, Any], where: str) -> dict[Any, Any] | None:
    """An entry without the fields that its type lacks; None if the type itself is unknown."""
    if kind not in items.ITEM_TYPES:
        pass_over(where, f"the unknown item_type {kind!r:.60} is skipped")
        return None
    known = set(map(fold, items.ITEM_TYPES[kind].model_fields))
    if unknown := [key for key in fields if fold(key) not in known]:
        pass_over(where, f"a {kind} has no field {', '.join(map(repr, unknown)):.200}, which is ignored")
    return {key: value for key, value in fields.items() if fold(key) in known}


def without_overridden(entries: Sequence[items.Item]) -> list[items.Item]:
    """Of nodes, IERs or POLs of one type and id, the last takes the place of the first."""
    kept: dict[object, items.Item] = {}
    linked: set[str | None] = set()
    for place, item in enumerate(entries):
        name = item.node_id if isinstance(item, items.Node) else item.id if isinstance(item, items.Scheduled) else None
        key = place if name is None else (type(item), name)
        if (earlier := kept.get(key)) is not None:
            if isinstance(item, items.Node) and (name in linked or _start(earlier) != _start(item)):
                raise InputError(  # PrimAITE would route through the earlier node, or mix the two at each reset
                    f"{item.where}: the node_id {name!r} is used twice, by nodes that are linked or start differently."
                )
            _overridden(earlier, item, f"id {name!r}")
        kept[key] = item
        if isinstance(item, items.Link):
            linked |= {item.source, item.destination}
    return list(kept.values())


def merged_links(links: Sequence[items.Link]) -> tuple[list[items.Link], list[int]]:
    """Links of one name still join their own ends, but share the last one's id, bandwidth and load.

    Returns:
        The links that remain, and for each given link the position of the one that carries its load.
    """
    kept: dict[object, items.Link] = {}
    keys = [link.name or place for place, link in enumerate(links)]
    for key, link in zip(keys, links, strict=True):
        if key in kept:
            _overridden(kept[key], link, "name, so the two count as one link")
        kept[key] = link
    positions = {key: position for position, key in enumerate(kept)}
    return list(kept.values()), [positions[key] for key in keys]


def _overridden(earlier: items.Item, later: items.Item, shared: str) -> None:
    pass_over(earlier.where, f"overridden by item {later.where.rpartition(': item ')[2]}, which has the same {shared}")


def _start(node: Any) -> tuple[object, ...]:
    damaged = {(service.name, service.state) for service in node.hosted if service.state != "GOOD"}
    return node.hardware_state, node.software_state, node.file_system_state, damaged
