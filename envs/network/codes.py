"""The numbers and array records that stand for a network in compiled code.

State codes are PrimAITE's own, because they appear in observations. State 0 marks a part that a node lacks.
"""

from typing import Any

import numpy as np

# A node is a row of parts. Blue observes those from HARDWARE on; service k is part SERVICE + k.
FILES, SCAN, HARDWARE, OS, FILES_SEEN, SERVICE = range(6)

ON, OFF, RESETTING, SHUTTING_DOWN, BOOTING = range(1, 6)
GOOD, PATCHING, COMPROMISED, OVERWHELMED = range(1, 5)
CORRUPT, DESTROYED, REPAIRING, RESTORING = range(2, 6)
IDLE, SCANNING = 1, 2

_SOFTWARE_STATES = ("NONE", "GOOD", "PATCHING", "COMPROMISED", "OVERWHELMED")
_FILE_STATES = ("NONE", "GOOD", "CORRUPT", "DESTROYED", "REPAIRING", "RESTORING")
STATE_NAMES = {
    FILES: _FILE_STATES,
    HARDWARE: ("NONE", "ON", "OFF", "RESETTING", "SHUTTING_DOWN", "BOOTING"),
    OS: _SOFTWARE_STATES,
    FILES_SEEN: _FILE_STATES,
    SERVICE: _SOFTWARE_STATES,
}
PARTS_BY_STATES = (SERVICE + 1, 6)  # the shape of a table by part and state; all services share a row

# A firewall is rows of (permission, source, destination, protocol, port), and its last row is the implicit rule.
# The last four columns count from 1, and 0 matches anything.
EMPTY, DENY, ALLOW = range(3)
ANY = 0

# An action is a row of PrimAITE's table: (node, property, operation, service, -1, -1, -1) or
# (decision, permission, source, destination, protocol, port, position). There, permission 0 denies and 1 allows.
ADD_RULE, REMOVE_RULE = 1, 2
ON_HARDWARE, ON_OS, ON_SERVICE, ON_FILES = range(1, 5)
TURN_ON, TURN_OFF, RESET = range(1, 4)
START_SCAN, REPAIR, RESTORE = range(1, 4)
NODE_OPERATIONS = {
    "TURN_ON": (ON_HARDWARE, TURN_ON),
    "TURN_OFF": (ON_HARDWARE, TURN_OFF),
    "RESET": (ON_HARDWARE, RESET),
    "PATCH_OS": (ON_OS, 1),
    "PATCH_SERVICE": (ON_SERVICE, 1),
    "SCAN_FILES": (ON_FILES, START_SCAN),
    "REPAIR_FILES": (ON_FILES, REPAIR),
    "RESTORE_FILES": (ON_FILES, RESTORE),
}

# What must hold for a scheduled change to happen.
DIRECT, BY_TRAFFIC, BY_SERVICE = range(3)

# The components of an observation.
TABLE, STATUSES, LEVELS, FIREWALL, IN_FORCE = range(5)
COMPONENTS = {
    "NODE_LINK_TABLE": TABLE,
    "NODE_STATUSES": STATUSES,
    "LINK_TRAFFIC_LEVELS": LEVELS,
    "ACCESS_CONTROL_LIST": FIREWALL,
    "RULES_IN_FORCE": IN_FORCE,
}


def record(*integers: str, **others: Any) -> np.dtype:
    fields = np.dtype([*((name, np.int32) for name in integers), *others.items()], align=True)
    return np.dtype((np.record, fields))


SETUP = record(
    "compat",
    "n_ports",
    "n_green_flows",
    "n_green_changes",
    durations=(np.int32, PARTS_BY_STATES),
    state_rewards=(np.float64, (*PARTS_BY_STATES, 6)),  # by part, state in the reference network, and actual state
    red_flow_reward=np.float64,
)
# `acted_on` is the node that the action table means by this row's number, or -1. `address` is 0 for a passive node.
NODE = record("acted_on", "address", "needs_service", "managed", "shown_as_source", "shown_as_destination", id=np.int64)
LINK = record(id=np.int64, bandwidth=np.float64)
COMPONENT = record("kind", "one_hot", "levels", "combined")
HOP = record("link", "node")
FLOW = record(
    "start",
    "end",
    "source",
    "destination",
    "service",
    "port",
    "first_hop",
    "end_hop",
    "running",
    load=np.float64,
    blocked_reward=np.float64,
)
CHANGE = record(
    "start", "end", "node", "part", "state", "trigger", "cause_node", "cause_part", "cause_state", "happened"
)
