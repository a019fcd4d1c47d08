"""Errors that the command prints as a line or two, with no traceback."""

from ..common.errors import InputError


class SamplerError(InputError):
    """A sampler cannot take this problem or these options, or cannot go on. The message names the cause."""
