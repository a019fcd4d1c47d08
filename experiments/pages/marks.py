"""The words in a page's, figure's or table's metadata that say which command wrote it."""

import re

from ...common.ownership import FileKind


def mark(creator: str) -> str:
    return f"Written by {creator}, which may replace it"


def created_by(creator: str, name: str) -> FileKind:
    """The files that `creator`, such as "qblue report", marked as its own. `name` is for messages."""
    return FileKind(name, re.escape(mark(creator)).encode())
