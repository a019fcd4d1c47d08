"""Flow data sets: reading them as users hold them, downloading the public ones, and generating stand-ins."""

from .download import fetch
from .frames import canonical_frame
from .kinds import Kind
from .labels import is_attack
from .reader import FlowBatch, Skipped, read_flows
from .settings import Reading
from .synthetic import write_synthetic_flows

__all__ = [
    "FlowBatch",
    "Kind",
    "Reading",
    "Skipped",
    "canonical_frame",
    "fetch",
    "is_attack",
    "read_flows",
    "write_synthetic_flows",
]
