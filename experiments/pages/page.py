"""Fills in a Jinja template that extends `base.html`. Every value is escaped."""

from pathlib import Path
from typing import Any

import jinja2

from ...common.storage import write_file
from .marks import mark


def write_page(path: Path, template: Path, /, *, creator: str = "qblue", **values: Any) -> None:
    """Writes one HTML file atomically. `values` must include the page's `title`; `creator` is for `created_by`."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template(template.name).render(values, generator=mark(creator))
    write_file(path, page.encode(errors="backslashreplace"))
