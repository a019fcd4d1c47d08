"""One file that holds all that a run needs to carry on: weights, optimiser, generators and episodes."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm

from ...common.errors import InputError
from ...common.storage import read_arrays, write_arrays
from .files import CHECKPOINT
from .run import Run
from .settings import RunSettings

Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 1  # of the checkpoint alone

# Stored weights are multiplied by their step sizes.
_MEANING_OF_WEIGHTS = {
    "centred", "level_actions", "value_scale", "state_step", "action_step", "action_bias_step", "factored_step"
}  # fmt: skip


def write_checkpoint(folder: Path, arrays: Arrays, header: Mapping[str, Any]) -> None:
    write_arrays(folder / CHECKPOINT, arrays, {"format_version": FORMAT_VERSION, **header})


def read_checkpoint(folder: Path) -> tuple[Arrays, dict[str, Any]]:
    return read_arrays(folder / CHECKPOINT, FORMAT_VERSION)


def model_arrays(model: BaseAlgorithm) -> Arrays:
    """The model's weights and optimiser state, and the global generators that SB3 draws from."""
    tensors = {f"policy.{name}": tensor for name, tensor in model.policy.state_dict().items()}
    for name, weights in model.policy.named_parameters():
        state = model.policy.optimizer.state.get(weights, {})
        tensors |= {f"optimiser.{name}.{key}": value for key, value in state.items()}
    if model.device.type == "cuda":
        tensors["generator.cuda"] = torch.cuda.get_rng_state()
    _, key, position, *_ = np.random.get_state()  # noqa: NPY002
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()} | {
        "generator.torch": torch.get_rng_state().numpy(),
        "generator.numpy": np.append(key, position),
        "timesteps": np.array([model.num_timesteps]),
    }


def restore_model(model: BaseAlgorithm, arrays: Arrays, folder: Path, env: str) -> None:
    """The inverse of `model_arrays`."""
    _set_weights(model, arrays, folder, env)
    positions = {name: position for position, (name, _) in enumerate(model.policy.named_parameters())}
    states = defaultdict(dict)
    for name, tensor in _section(arrays, "optimiser.").items():
        weights_name, _, key = name.rpartition(".")
        states[positions[weights_name]][key] = tensor
    optimiser = model.policy.optimizer
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    torch.set_rng_state(torch.from_numpy(arrays["generator.torch"]))
    if model.device.type == "cuda" and "generator.cuda" in arrays:
        torch.cuda.set_rng_state(torch.from_numpy(arrays["generator.cuda"]))
    key, position = arrays["generator.numpy"][:-1], int(arrays["generator.numpy"][-1])
    np.random.set_state({"bit_generator": "MT19937", "state": {"key": key, "pos": position}})  # noqa: NPY002
    model.num_timesteps = int(arrays["timesteps"][0])


def load_weights(model: BaseAlgorithm, run: Run, settings: RunSettings) -> Arrays:
    """Gives `model`, which was built from `settings`, the weights of `run`. Returns its whole checkpoint."""
    arrays, _ = read_checkpoint(run.path)
    _set_weights(model, arrays, run.path, settings.env)
    if conflicts := run.settings.conflicts_with(settings, only=_MEANING_OF_WEIGHTS):
        raise InputError(
            f"The weights in {run.path} would mean another model under these settings: its {'; its '.join(conflicts)}."
        )
    return arrays


def _set_weights(model: BaseAlgorithm, arrays: Arrays, folder: Path, env: str) -> None:
    stored, wanted = _section(arrays, "policy."), model.policy.state_dict()
    misfit = f"The model in {folder} does not fit"
    if stored.keys() != wanted.keys():
        raise InputError(f"{misfit} these settings: it is another kind of agent, preset or depth.")
    for name, tensor in stored.items():
        if tensor.shape != wanted[name].shape:
            raise InputError(
                f"{misfit} {env}: its observations, actions or hidden layers differ "
                f"({name} has shape {tuple(tensor.shape)}, not {tuple(wanted[name].shape)})."
            )
    model.policy.load_state_dict(stored)


def _section(arrays: Arrays, prefix: str) -> dict[str, torch.Tensor]:
    return {
        name.removeprefix(prefix): torch.from_numpy(array) for name, array in arrays.items() if name.startswith(prefix)
    }
