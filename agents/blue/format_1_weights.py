"""Rewrites the heads of a format-1 checkpoint, which were untied, as today's heads with one entity."""

from collections.abc import Mapping
from math import log
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, softplus

from ...envs.layout import Layout
from ...policies import actions, heads, layers, mlp
from ...policies.machine import SPIN_STEP, LayeredMachine

Weights = dict[str, Tensor]

_SPIN_STEP_THEN = 0.2


def migrate_weights(stored: Weights, settings: Mapping[str, Any], policy: Any, layout: Layout) -> Weights:
    """A state dictionary for `policy` that gives the same probabilities and values.

    Args:
        stored: The old state dictionary.
        settings: The run's stored settings, which held the step size of each kind of weight.
        policy: Today's policy for that run.
        layout: Of the environment that it was trained on.
    """
    weights = policy.state_dict() | {"units.centre": torch.where(stored["centre"] < 0, torch.nan, stored["centre"])}
    volume = stored["salience"] * settings["state_step"] / policy.units.scale
    couplings, biases = _action_weights(stored, settings, layout)
    for name in ("policy_head", "value_head"):
        old = {key.removeprefix(f"{name}."): value for key, value in stored.items() if key.startswith(f"{name}.")}
        if "seed" not in old:
            new = _mlp(old, volume)
            value_offset = old.get("bias", 0.0) * settings["value_scale"]
            linear = old.get("state_biases", 0.0) * volume
        else:
            machine, linear = getattr(policy, name).body.machine, old.get("state_biases", 0.0) * volume
            new, constant, visible_terms = _dbm(old, settings["centred"], volume, machine)
            value_offset = (constant + old.get("offset", 0.0)) * settings["value_scale"]
            linear = linear + visible_terms * settings["value_scale"]
            if name == "policy_head":
                couplings, biases = _about_their_mean(couplings, biases, settings, new, machine)
        weights |= {f"{name}.body.{key}": value for key, value in new.items()}
        if name == "value_head":
            weights["value_head.state_biases"] = linear / heads.LINEAR_STEP
            weights["value_head.offset"] = torch.as_tensor(value_offset).reshape(())
            weights["value_head.scale"] = torch.tensor(settings["value_scale"])
    own = torch.vstack([couplings, biases - policy.policy_head.actions.logs.cpu()]) / actions.UNTIED_STEP
    n_terms = weights["policy_head.actions.weights"].shape[1]
    return weights | {"policy_head.actions.weights": pad(own, (0, n_terms - own.shape[1]))}


def _action_weights(stored: Weights, settings: Mapping[str, Any], layout: Layout) -> tuple[Tensor, Tensor]:
    """Each action's whole couplings (n_hidden, n_actions) and bias, with those that it shared by its fields."""
    own, shared = (
        torch.vstack([stored[f"policy_head.actions.{prefix}{part}"] for part in ("couplings", "biases")])
        for prefix in ("", "field_")
    )
    if shared.shape[1]:
        for terms in actions.shared_terms(layout.action_fields).T:
            own = own + settings["factored_step"] * pad(shared, (0, 1))[:, terms]
    biases = stored["policy_head.actions.log_prior"] + own[-1] * settings["action_bias_step"]
    return own[:-1] * settings["action_step"], biases


def _mlp(old: Weights, volume: Tensor) -> Weights:
    new = {key.removeprefix("body."): value for key, value in old.items() if key.startswith("body.")}
    new = {key: value / mlp.STEP if key.startswith("weights.") else value for key, value in new.items()}
    new["state.weights"] = new["state.weights"] * volume[:, None] / layers.STATE_STEP
    return new | ({"output": old["weights"]} if "weights" in old else {})


def _dbm(old: Weights, centred: bool, volume: Tensor, machine: LayeredMachine) -> tuple[Weights, Tensor, Tensor]:
    """The machine over spins, and what it then lacks of the old log Z: a constant, and a term for each visible unit."""
    blocks = [old[f"machine.couplings.{layer}"] for layer in range(len(machine.sizes) - 1)]
    state, biases = old["machine.state.weights"] * volume[:, None], old["machine.biases"].clone()
    constant, visible_terms = torch.tensor(len(biases) * log(2)), torch.zeros(len(state))
    if centred:
        blocks = [block * _SPIN_STEP_THEN for block in blocks]
    else:  # h = (s + 1) / 2
        blocks, state, biases = [block / 4 for block in blocks], state / 2, biases / 2
        constant, visible_terms = constant + biases.sum() + sum(block.sum() for block in blocks), state.sum(1)
        for layer, block in enumerate(blocks):
            for end, sums in ((layer, block.sum(1)), (layer + 1, block.sum(0))):
                biases[machine.starts[end] :][: len(sums)] += sums
    new = {f"machine.couplings.{layer}": block / SPIN_STEP for layer, block in enumerate(blocks)}
    new |= {"machine.state.weights": state / layers.STATE_STEP, "machine.biases": biases, "seed": old["seed"]}
    return new, constant, visible_terms


def _about_their_mean(
    couplings: Tensor, biases: Tensor, settings: Mapping[str, Any], new: Weights, machine: LayeredMachine
) -> tuple[Tensor, Tensor]:
    """Without `level_actions`, the mean coupling belonged to the sampled machine, and biases counted from zero."""
    spin_couplings = couplings if settings["centred"] else couplings / 2
    if settings["level_actions"]:
        return spin_couplings, biases
    mean = spin_couplings.mean(1, keepdim=True)
    new["machine.biases"][machine.last_layer] += mean[:, 0]
    undecided = softplus(2 * (spin_couplings - mean)).sum(0)
    return spin_couplings, biases + undecided - (couplings.sum(0) if settings["centred"] else 0)
