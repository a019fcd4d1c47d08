"""The one reader of users' YAML: scenarios, settings and studies."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError

MAX_BYTES = 8 * 2**20
MAX_NESTING = 32
MAX_VALUES = 500_000  # counted with every alias expanded

_BOOL, _FLOAT, _INT, _DATE, _MERGE = (f"tag:yaml.org,2002:{t}" for t in ("bool", "float", "int", "timestamp", "merge"))


class _Loader(yaml.CSafeLoader):
    """Reads scalars as people mean them: `ON`, `010` and `1:30` stay text, and `1e9` is a number."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag not in (_BOOL, _FLOAT, _INT, _DATE)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(_BOOL, re.compile(r"(?i)^(true|false)$"), list("tTfF"))
_Loader.add_implicit_resolver(_INT, re.compile(r"^[-+]?(0|[1-9][0-9_]*)$"), list("-+0123456789"))
_Loader.add_implicit_resolver(
    _FLOAT,
    re.compile(r"(?i)^[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+)$"),
    list("-+.0123456789"),
)


def read_yaml(path: str | Path) -> Any:
    """The plain data in a YAML file.

    Raises:
        InputError: The file is unreadable, broken, or past the limits on size, nesting or aliases.
    """
    content = check_yaml_limits(path)
    with _naming(path):
        return yaml.load(content, _Loader)


def check_yaml_limits(path: str | Path) -> bytes:
    """A YAML file's bytes, once they are known to parse and to be within the limits."""
    content = read_limited(path)
    with _naming(path):
        _check_limits(content)
    return content


def read_limited(path: str | Path) -> bytes:
    with _naming(path), Path(path).open("rb") as file:
        if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise ValueError(f"the file is larger than the limit of {MAX_BYTES >> 20} MiB")
    return content


@contextmanager
def _naming(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: broken YAML: {error.problem}.") from error
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # explicit tags fail as builtins do
        raise InputError(f"{path}: unreadable YAML: {str(error).splitlines()[0]}.") from error


def _check_limits(content: bytes) -> None:
    """Walks the parser's events, so that nothing is built before it is known to be small."""
    n_values = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, n_values))
            anchor_sizes[event.anchor] = MAX_VALUES  # an alias to a collection that is still open never ends
            n_values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            anchor_sizes[anchor] = n_values - start
        elif isinstance(event, yaml.AliasEvent):
            n_values += anchor_sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            n_values += 1
        if len(open_collections) > MAX_NESTING:
            raise ValueError(f"it is nested deeper than the limit of {MAX_NESTING} levels")
        if n_values > MAX_VALUES:
            raise ValueError(f"with its aliases expanded it passes the limit of {MAX_VALUES:,} values")
