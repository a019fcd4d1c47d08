"""The two sides of a machine, from what users type."""

import re
from collections.abc import Sequence

from ...common.errors import InputError

Shape = tuple[int, int]


def parse_shape(text: str) -> Shape:
    """(85, 30) from `85x30`."""
    sides = re.fullmatch(r"\s*(\d{1,6})\s*[x\N{MULTIPLICATION SIGN}*, ]\s*(\d{1,6})\s*", text, re.IGNORECASE)
    if not sides or not int(sides[1]) + int(sides[2]):
        raise InputError(f"A shape is the visible and the hidden units, as in 85x30, not {text!r:.40}.")
    return int(sides[1]), int(sides[2])


def hidden_shape(hidden: Sequence[int]) -> Shape:
    """The two sides of a clamped DBM: its odd layers, and its even ones."""
    return sum(hidden[::2]), sum(hidden[1::2])
