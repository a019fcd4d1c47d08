"""The tied heads' entities, terms and prior in ONNX, as entities.py, actions.py and prior.py compute them."""

import numpy as np
from torch import Tensor

from .actions import NETWORK_STEP, OPERATION_STEP, OWN_BIAS_STEP, OWN_COUPLING_STEP, ROLE_STEP, TiedActions
from .entities import EntityUnits
from .onnx_graph import Value
from .states import States

# Random multipliers turn a row into one key. They are small enough for no sum to leave int64.
_STATE_SALT, _CASE_SALT = 2**48, 2**34


def entity_states(observation: Value, units: EntityUnits, weights: Tensor, at_rest: States) -> tuple[Value, ...]:
    """The distinct states' fields (distinct, n_hidden), and each entity's row and whether it differs from its rest.

    The last two have shape (batch, entities).
    """
    n_entities, n_units = int(units.owners[-1]) + 1, units.n_visible
    values = observation.pick(units.entries)
    shown = values.then("GreaterOrEqual", units.lows).then("And", values.then("LessOrEqual", units.highs)).as_float()
    blank, cells = map(observation.for_each_row, (np.zeros(n_entities * n_units), units.owners * n_units + units.units))
    visible = blank.then("ScatterElements", cells, shown, axis=1, reduction="max").reshape(-1, n_units)
    salts = np.random.default_rng(0).integers(_STATE_SALT, size=n_units)
    keys = visible.as_int() @ salts
    examples, rows, _ = _distinct(keys)
    # The unit of an entity's kind is always on, so it can carry the centring.
    centred = weights.index_add(0, weights.new_tensor(units.kinds).long(), -units.centre[:, None] * weights)
    resting = (at_rest.visible + units.centre * at_rest.visible[:, units.kinds])[at_rest.rest].long().numpy() @ salts
    changed = keys.reshape(-1, n_entities).then("Equal", resting).then("Not").as_float()
    return visible.take(examples) @ centred, rows.reshape(-1, n_entities), changed


def tied_logits(spins: Value, rows: Value, changed: Value, at_rest: Tensor, actions: TiedActions) -> Value:
    """Shape (batch, n_actions), from the distinct states' spins, and each entity's at rest."""
    at = rows.pick(actions.entity_of) * len(actions.groups) + actions.group_of
    named = (spins @ (ROLE_STEP * actions.couplings.T)).reshape(-1).take(at)
    crowding = (changed.sum(1) * (1 / actions.crowd)).then("Max", 1.0).reshape(-1, 1, 1)
    changes = (spins.take(rows) - at_rest).then("Div", crowding)
    signed = (changes * actions.signatures).sum(1)
    own = signed.then("Gemm", OWN_COUPLING_STEP * actions.own_couplings.T, OWN_BIAS_STEP * actions.own_biases)
    shared = changes.sum(1).then("Gemm", NETWORK_STEP * actions.network_couplings.T, OPERATION_STEP * actions.biases)
    values = (own + named).then("Concat", shared, axis=1).then("Pad", [0, 0, 0, 1])
    terms = actions.terms.members.numpy()
    return values.pick(terms.ravel()).reshape(0, *terms.shape).sum(1) + _log_prior(rows, actions)


def _log_prior(rows: Value, actions: TiedActions) -> Value:
    n_actions, n_roles = actions.named.shape
    salts = np.random.default_rng(0).integers(_CASE_SALT, size=n_roles + 2)
    states = rows.then("Pad", [0, 0, 0, 1], -1).pick(actions.named.ravel()).reshape(0, n_actions, n_roles)
    batch = rows.graph.node("Range", 0, rows.then("Shape").take(0) * salts[-1], salts[-1])[0].reshape(-1, 1)
    _, cases, case_sizes = _distinct(states @ salts[:n_roles] + batch + actions.operation_of * salts[-2])
    sizes = case_sizes.as_float().take(cases).reshape(-1, n_actions)
    belongs = np.eye(len(actions.operations))[actions.operation_of]
    n_cases = sizes.then("Reciprocal") @ belongs  # the actions of one case add up to 1
    return (sizes * (n_cases @ (belongs * np.exp(-actions.log_shares)).T)).then("Log").then("Neg")


def _distinct(keys: Value) -> list[Value]:
    """Of the flattened keys: where each distinct one first stands, which one each key is, and how often each occurs."""
    return keys.graph.node("Unique", keys, n_outputs=4, sorted=0)[1:]
