"""Samplers by name."""

from typing import Any

from .gibbs import GibbsSampler
from .sampler import Sampler


def make_sampler(name: str = "gibbs", **options: Any) -> Sampler:
    """The sampler called `name`. Options are plain JSON data, so that they can be stored with a model."""
    return {"gibbs": GibbsSampler}[name](**options)
