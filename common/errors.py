"""Errors that the command prints as a line or two, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names the file, the item and the cause."""


class RunError(RuntimeError):
    """Work that started from valid input could not go on. What was saved is intact."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists the first few when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(word)[:100].casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    listed = list(by_folded.values())
    return f"Choose from: {', '.join(listed[:12])}{', ...' if len(listed) > 12 else '.'}"
