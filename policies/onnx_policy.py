"""A whole policy as an ONNX model: SB3's own, or ours with mean field in place of a sampler."""

from collections.abc import Iterable, Iterator, Mapping
from math import log
from typing import Any

import numpy as np
import onnx
import torch
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space
from torch import Tensor, nn
from torch.nn.functional import softplus

from ..common.errors import InputError
from . import mlp
from .actions import UNTIED_STEP, OwnActions
from .dbm import DBM
from .layers import STATE_STEP
from .onnx_entities import entity_states, tied_logits
from .onnx_graph import Graph, Value
from .policy import DBMPolicy, MaskableDBMPolicy
from .published import PublishedHead
from .states import WholeUnits


@torch.no_grad()
def to_onnx(policy: Any, metadata: Mapping[str, str]) -> onnx.ModelProto:
    """`policy`'s logits, up to a constant for each state. One of ours must have the `mean-field` sampler."""
    graph, space, n_actions = Graph(), policy.observation_space, int(policy.action_space.n)
    parts = list(space.spaces.values()) if isinstance(space, spaces.Dict) else [space]
    if any(map(is_image_space, parts)):
        raise InputError("A policy that looks at images cannot be exported.")
    sizes = [size for part in parts for size in _categories(part)]
    if isinstance(policy, DBMPolicy | MaskableDBMPolicy):
        logits = _our_logits(graph.observation, policy)
    else:
        logits = _layers(_one_hot(graph.observation, sizes), [*policy.mlp_extractor.policy_net, policy.action_net])
    return graph.model(logits, len(sizes), n_actions, metadata)


def _categories(space: Any) -> Iterator[int]:
    """For each entry, how many categories it has; 0 for a number."""
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return iter(np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist())
    return iter([0] * int(np.prod(space.shape)))


def _one_hot(observation: Value, sizes: list[int]) -> Value:
    """SB3's preprocessing."""
    if not any(sizes):
        return observation
    source, category = np.array([(entry, n) for entry, size in enumerate(sizes) for n in range(size) or [-1]]).T
    values = observation.pick(source)
    return values.then("Equal", category.astype(float)).as_float() * (category >= 0) + values * (category < 0)


def _layers(values: Value, layers: Iterable[nn.Module]) -> Value:
    for layer in layers:
        is_linear = isinstance(layer, nn.Linear)
        values = values.then("Gemm", layer.weight.T, layer.bias) if is_linear else values.then(type(layer).__name__)
    return values


def _our_logits(observation: Value, policy: Any) -> Value:
    head, body = policy.policy_head, policy.policy_head.body
    if isinstance(body, nn.Sequential):
        return _layers(observation, body)
    if isinstance(body, PublishedHead):
        return _published_logits(observation, body)
    weights = (body.machine if isinstance(body, DBM) else body).state.weights * STATE_STEP
    if isinstance(policy.units, WholeUnits):
        return _own_logits(_whole_units(observation, policy.units) @ weights, body, head.actions)
    at_rest = policy.units(policy.units.first[None])
    fields, rows, changed = entity_states(observation, policy.units, weights, at_rest)
    return tied_logits(_spins(fields, body), rows, changed, body.spins(at_rest)[at_rest.rest], head.actions)


def _whole_units(observation: Value, units: WholeUnits) -> Value:
    code = units.code
    values = observation.pick(code.source)
    visible = ((values - code.start) * code.slope).then("Clip", 0.0, 1.0)
    if code.has_categories:
        visible *= values.then("LessOrEqual", code.end).as_float()
    return (visible - units.centre) * units.scale


def _own_logits(fields: Value, body: Any, actions: OwnActions) -> Value:
    """As `DBM.gains`. With mean field's single row of probabilities, `truncated` is linear in it."""
    weights = actions.terms(actions.weights) * UNTIED_STEP
    couplings, biases = weights[:-1], weights[-1] + actions.logs
    if not isinstance(body, DBM) or body.settings.estimator == "mean-energy":
        return _spins(fields, body).then("Gemm", couplings, biases)
    tilts = 2 * (couplings - couplings.mean(1, keepdim=True))
    biases = biases - (softplus(tilts) - log(2)).sum(0)
    if body.settings.estimator == "truncated":
        return _last_log_odds(fields, body, once_more=False).then("Sigmoid").then("Gemm", tilts, biases)
    return (_last_log_odds(fields, body).reshape(0, -1, 1) + tilts).then("Softplus").sum(1) + biases


def _published_logits(observation: Value, head: PublishedHead) -> Value:
    couplings, (first, last) = (
        head._joined_couplings(),
        (torch.eye(len(head.hidden_biases))[head._layers[n]] for n in (0, -1)),
    )
    biases = (observation @ head.state_weights).then(
        "Gemm", first, head.hidden_biases + head.action_weights.mean(1) @ last
    )
    log_odds = _mean_field(biases * head.beta, head.beta * couplings, head.sampler, once_more=False)
    return log_odds.then("Sigmoid").then("Gemm", last.T @ head.action_weights, head.action_biases)


def _spins(fields: Value, body: Any) -> Value:
    """The last layer's mean spins, from the state's fields on the first."""
    if isinstance(body, DBM):
        return (_last_log_odds(fields, body) * 0.5).then("Tanh")
    hidden = (fields + body.biases[0]).then("Tanh")
    for weights, biases in zip(body.weights, list(body.biases)[1:], strict=True):
        hidden = hidden.then("Gemm", weights * mlp.STEP, biases).then("Tanh")
    return hidden


def _last_log_odds(fields: Value, body: DBM, *, once_more: bool = True) -> Value:
    machine = body.machine
    couplings, biases = machine()
    clamped = (fields * 2.0).then("Pad", [0, 0, 0, len(biases) - machine.sizes[0]]) + biases
    return _mean_field(clamped, couplings, body.sampler, once_more=once_more).columns(machine.last_layer)


def _mean_field(biases: Value, couplings: Tensor, sampler: Any, *, once_more: bool) -> Value:
    """`MeanFieldSampler`'s log-odds (batch, n_units). `marginals.anchor` updates the right side `once_more`."""
    n_left, n_right = couplings.shape
    if not n_right:
        return biases
    left_biases, right_biases = biases.columns(slice(0, n_left)), biases.columns(slice(n_left, n_left + n_right))
    rightwards, leftwards = biases.graph.constant(couplings), biases.graph.constant(couplings.T)
    right = right_biases + couplings.sum(0) / 2
    left = right.then("Sigmoid").then("Gemm", leftwards, left_biases)
    for _ in range(sampler.iterations - 1):
        right = left.then("Sigmoid").then("Gemm", rightwards, right_biases)
        left = right.then("Sigmoid").then("Gemm", leftwards, left_biases)
    return left.then(
        "Concat", left.then("Sigmoid").then("Gemm", rightwards, right_biases) if once_more else right, axis=1
    )
