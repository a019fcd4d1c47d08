"""What can be chosen about how flow files are read."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ...common.settings import Settings


def _one_or_several(value: Any) -> tuple[str, ...]:
    values = () if value is None else value if isinstance(value, list | tuple | set | frozenset) else (value,)
    return tuple(map(str, values))


def _listed(value: Any) -> Any:
    return re.split(r"\s*[,\n]\s*", value.strip()) if isinstance(value, str) else _one_or_several(value)


Several = Annotated[tuple[str, ...], BeforeValidator(_one_or_several)]


class Reading(Settings):
    """A model stores this, so that later files are read as its training files were."""

    label_column: str | None = Field(default=None, description="The label's column, if it has an unusual name.")
    benign_label: Several = Field(
        default=(), description="A benign label, if not benign, normal or 0. Repeatable; * is any text."
    )
    ignore_label: Several = Field(default=(), description="Leave out the rows with this label. Repeatable, with *.")
    assume_benign: bool = Field(default=False, description="Read no labels: every row is benign.")
    ignore_column: Several = Field(default=(), description="A column that is not a feature. Repeatable.")
    keep_column: Several = Field(
        default=(), description="A feature, though it looks like an identifier or gives the label away. Repeatable."
    )
    column_names: Annotated[tuple[str, ...], BeforeValidator(_listed)] = Field(
        default=(), description="Names for the columns of files that have no header, separated by commas."
    )
    skip_torn: bool = Field(default=False, description="Skip and count lines that are not whole records.")
