"""Terminal output. Text from users' files is shown as it is, never as markup or control codes."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

_INTERVAL = re.compile(r"\d \[\S+, \S+\]$")


def plain(text: object) -> str:
    """`text` with control characters, line breaks apart, written as escapes."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in str(text))


def say(text: object = "") -> None:
    print(plain(text))


def warn(text: object) -> None:
    print(plain(text), file=sys.stderr)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False, default=str))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[plain(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD)
    for index, name in enumerate(columns):
        holds_intervals = any(_INTERVAL.search(row[index]) for row in cells)
        table.add_column(Text(plain(name)), overflow="fold", no_wrap=holds_intervals)
    for row in cells:
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields `report(done, total)`, which draws on standard error when that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def resumable(command: str, out: object, title: str) -> Iterator[Callable[[int, int | None], None]]:
    """A progress bar for work that can be carried on after Ctrl-C."""
    try:
        with progress_bar(title) as progress:
            yield progress
    except KeyboardInterrupt:
        warn(f"Interrupted. Carry on with: qblue {command} --resume --out {out}")
        raise
