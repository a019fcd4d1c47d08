"""One file that holds all that a run needs to carry on: weights, optimiser, generators and episodes."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm

from ...common.storage import read_arrays, write_arrays
from .files import CHECKPOINT

Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 3  # of the checkpoint alone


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


def restore_progress(model: BaseAlgorithm, arrays: Arrays) -> None:
    """The inverse of `model_arrays`, but for the weights."""
    optimiser, names = model.policy.optimizer, {each: name for name, each in model.policy.named_parameters()}
    ordered = (each for group in optimiser.param_groups for each in group["params"])
    positions = {names[each]: position for position, each in enumerate(ordered)}
    states = defaultdict(dict)
    for name, tensor in section(arrays, "optimiser.").items():
        weights_name, _, key = name.rpartition(".")
        states[positions[weights_name]][key] = tensor
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    torch.set_rng_state(torch.from_numpy(arrays["generator.torch"]))
    if model.device.type == "cuda" and "generator.cuda" in arrays:
        torch.cuda.set_rng_state(torch.from_numpy(arrays["generator.cuda"]))
    key, position = arrays["generator.numpy"][:-1], int(arrays["generator.numpy"][-1])
    np.random.set_state({"bit_generator": "MT19937", "state": {"key": key, "pos": position}})  # noqa: NPY002
    model.num_timesteps = int(arrays["timesteps"][0])


def section(arrays: Arrays, prefix: str) -> dict[str, torch.Tensor]:
    return {
        name.removeprefix(prefix): torch.from_numpy(array) for name, array in arrays.items() if name.startswith(prefix)
    }
