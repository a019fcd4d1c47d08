"""Flow data sets: reading them as users hold them, downloading the public ones, and generating stand-ins."""

from .columns import Kind
from .download import fetch
from .frames import canonical_frame
from .labels import is_attack
from .reader import FlowBatch, read_flows
from .synthetic import write_synthetic_flows

__all__ = ["FlowBatch", "Kind", "canonical_frame", "fetch", "is_attack", "read_flows", "write_synthetic_flows"]
