"""The state of a batch of worlds that share one network and one clock.

World 0 is the reference: the network as it would be without Red or Blue. Rewards measure the others against it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba.extending import register_jitable

# The kernels allocate nothing, so counting references to their arrays (`_nrt`) would be wasted time.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

Records = Any  # a structured array of one of the types in `codes`
Record = Any  # one of its elements
Function = TypeVar("Function", bound=Callable[..., Any])


def helper(function: Function) -> Function:
    """Lets compiled code call a function. It stays plain Python too, so tests can check every index."""
    register_jitable(forceinline=True, **OPTIONS)(function)
    return function


class Worlds(NamedTuple):
    """All that a step reads and writes. Indices in these arrays were checked when they were built."""

    setup: Records  # (1,) of SETUP
    nodes: Records  # (nodes,) of NODE
    links: Records  # (links,) of LINK
    hops: Records  # (hops,) of HOP
    actions: np.ndarray  # (actions, 7)
    states: np.ndarray  # (worlds, nodes, parts)
    timers: np.ndarray  # (worlds, nodes, parts): steps until a passing state ends
    loads: np.ndarray  # (worlds, links, services)
    firewalls: np.ndarray  # (worlds, rules, 5)
    flows: Records  # (worlds, flows) of FLOW, the green ones first
    changes: Records  # (worlds, changes) of CHANGE, the green ones first
    components: Records  # (components,) of COMPONENT: what Blue observes
    blue_rules: np.ndarray  # (rules, 5): those that RULES_IN_FORCE reports on
