"""The policy before any learning, which must not depend on the network's size.

Operations are equally likely. Within one, so is each case: each way in which the entities that it names can look. A
compromised node thus weighs as much as all the healthy nodes together, be they ten or a thousand.
"""

import numba
import numpy as np

from .entities import number_keys

_MIXER = 0x2545F4914F6CDD1D


@numba.njit(cache=True, nogil=True)
def log_prior(rows: np.ndarray, named: np.ndarray, operation_of: np.ndarray, log_shares: np.ndarray) -> np.ndarray:
    """Shape (batch, n_actions), up to a constant.

    Args:
        rows: Each entity's state, shape (batch, entities).
        named: The entity that each action names in each role, or -1. Shape (n_actions, roles).
        operation_of: Each action's operation, shape (n_actions,).
        log_shares: Each operation's weight, shape (operations,).
    """
    result, keys = np.empty((len(rows), len(named)), np.float32), np.empty(len(named), np.int64)
    codes = np.zeros(rows.shape[1] + 1, np.int64)  # the last stands for no entity
    for state in range(len(rows)):
        for entity in range(rows.shape[1]):
            codes[entity] = rows[state, entity] + 1
        for action in range(len(named)):
            key = (operation_of[action] + 1) * _MIXER
            for role in range(named.shape[1]):
                key = (key + codes[named[action, role]]) * _MIXER
            keys[action] = key
        cases, n_cases = number_keys(keys)
        sizes, operations, counts = np.zeros(n_cases), np.empty(n_cases, np.int64), np.zeros(len(log_shares))
        for action, case in enumerate(cases):
            if sizes[case] == 0:
                operations[case] = operation_of[action]
                counts[operation_of[action]] += 1
            sizes[case] += 1
        for case, operation in enumerate(operations):
            sizes[case] = log_shares[operation] - np.log(sizes[case] * counts[operation])
        for action, case in enumerate(cases):
            result[state, action] = sizes[case]
    return result
