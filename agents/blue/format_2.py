"""Rewrites a format-2 checkpoint, whose weights are in units of other step sizes."""

import numpy as np

from ...policies import actions, heads, layers
from .checkpoint import Arrays

_IDLE_ODDS_THEN = 0.7
_GROWTH = {  # by the ending of a tensor's name
    "state.weights": 1.6 / layers.STATE_STEP,
    "state_biases": 1.0 / heads.LINEAR_STEP,
    "actions.couplings": 3.5 / actions.ROLE_STEP,
    "actions.biases": 0.8 / actions.OPERATION_STEP,
    "actions.network_couplings": 0.02 / actions.NETWORK_STEP,
    "actions.own_biases": 0.08 / actions.OWN_BIAS_STEP,
    "actions.own_couplings": 1.3 / actions.OWN_COUPLING_STEP,
    "actions.weights": 3.0 / actions.UNTIED_STEP,
}
_POWERS = {"": 1, ".exp_avg": -1, ".exp_avg_sq": -2}  # Adam's moments are those of gradients


def migrate_arrays(stored: Arrays) -> Arrays:
    """A checkpoint whose heads give the same probabilities and values."""
    factors = {ending + part: growth**power for ending, growth in _GROWTH.items() for part, power in _POWERS.items()}
    arrays = stored | {
        name: stored[name] * factor for name in stored for ending, factor in factors.items() if name.endswith(ending)
    }
    for name in {"critic.now", "critic.next", "critic.seen", "critic.rewards"} & stored.keys():
        for axis in range(stored[name].ndim):  # there was no feature for an episode's first step
            arrays[name] = np.insert(arrays[name], -2, 0, axis)
    if "policy.units.first" in stored:
        arrays["policy.policy_head.actions.idle_odds"] = np.array(_IDLE_ODDS_THEN)
        arrays["policy.policy_head.actions.crowd"] = np.array(np.inf, np.float32)
    return arrays
