"""The scenarios that come with qblue."""

from pathlib import Path
from typing import Any

import yaml

from ...common.errors import InputError
from ...common.yaml_files import read_yaml
from .office import MIN_NODES, office_items

COMPAT = "primaite-2.0"
BUILT_IN = {  # name: its lay-down files, and its compatibility mode
    "paper": (("six-node", "second-red-agent"), COMPAT),
    "paper-0.1": (("six-node", "late-red-agent"), COMPAT),
    "six-node": (("six-node",), COMPAT),
    "ddos": (("ddos",), None),
    "enterprise": (("enterprise",), None),
    "proxy": (("proxy",), None),
}
MAX_NODES = 1_000


def built_in_name(spec: str | Path) -> str | None:
    """The usual spelling of a name in `BUILT_IN` or of `office:N`; None for a path or any other text."""
    if not isinstance(spec, str):
        return None
    name = spec.strip().casefold().replace("_", "-")
    kind, _, size = map(str.strip, name.partition(":"))
    if kind != "office":
        return name if name in BUILT_IN else None
    size = size.replace(",", "")
    if not (size.isdecimal() and len(size) < 10 and MIN_NODES <= int(size) <= MAX_NODES):
        raise InputError(f"{spec!r:.60}: an office has {MIN_NODES} to {MAX_NODES:,} nodes, as in office:100.")
    return f"office:{int(size)}"


def built_in_items(name: str) -> list[Any]:
    """The items, as a lay-down file would list them, for a name from `built_in_name`."""
    if name not in BUILT_IN:
        return office_items(int(name.removeprefix("office:")))
    folder = Path(__file__).parent / "scenarios"
    return [entry for file in BUILT_IN[name][0] for entry in read_yaml(folder / f"{file}.yaml")]


def own_compat(spec: str | Path) -> str | None:
    """The compatibility mode that a built-in scenario always runs in, if any."""
    name = built_in_name(spec)
    return BUILT_IN[name][1] if name in BUILT_IN else None


def lay_down_text(spec: str | Path) -> str | None:
    """A built-in scenario as one lay-down file, to be played under `own_compat`; None for anything else."""
    name = built_in_name(spec)
    return name and yaml.dump(built_in_items(name), Dumper=yaml.CSafeDumper, default_flow_style=None, sort_keys=False)
