"""The scenarios that come with qblue."""

from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ...common.yaml_files import read_yaml
from .office import MIN_NODES, office_items

COMPAT = "primaite-2.0"
BUILT_IN = {  # name: its lay-down files, and its compatibility mode
    "paper": (("six-node", "second-red-agent"), COMPAT),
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


def built_in_lay_down(name: str) -> tuple[list[Any], str | None]:
    """The items, as a lay-down file would list them, and the compatibility mode for a name from `built_in_name`."""
    if name not in BUILT_IN:
        return office_items(int(name.removeprefix("office:"))), None
    files, compat = BUILT_IN[name]
    return [entry for file in files for entry in read_yaml(Path(__file__).parent / f"scenarios/{file}.yaml")], compat
