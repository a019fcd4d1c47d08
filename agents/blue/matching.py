"""Gives a model a stored run's weights, matched by what they mean."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm

from ...common.errors import InputError
from ...policies import transfer
from .checkpoint import Arrays, read_checkpoint, section
from .files import LAYOUT
from .format_1_weights import migrate_weights
from .format_2 import migrate_arrays
from .interface import Interface
from .run import Run
from .settings import RunSettings

_SHAPE_OF_A_MODEL = {"agent", "hidden", "tied", "estimator"}


def trained_interface(run: Run, settings: RunSettings) -> Interface:
    """What `run` saw. Format 1 did not store it, so its scenario is opened with the interpreter of `settings`."""
    if run.info["format_version"] > 1 and (run.path / LAYOUT).exists():
        return Interface.read(run.path / LAYOUT)
    with closing(run.env_spec.under({"primaite_python": settings.primaite_python}).open_vec(1)) as venv:
        return Interface.of(venv)


def load_weights(model: BaseAlgorithm, run: Run, settings: RunSettings, here: Interface) -> tuple[Arrays, str | None]:
    """Gives `model`, which was built from `settings` for the environment `here`, the weights of `run`.

    Returns:
        The run's whole checkpoint and, if the network is another one, a sentence on which weights carried over.
    """
    if conflicts := run.settings.conflicts_with(settings, only=_SHAPE_OF_A_MODEL):
        raise InputError(f"The model in {run.path} does not fit these settings: its {'; its '.join(conflicts)}.")
    trained, (arrays, header) = trained_interface(run, settings), read_checkpoint(run.path)
    if header["format_version"] == 2:
        arrays = migrate_arrays(arrays)
    fresh, carried = model.policy.state_dict(), None
    weights = section(arrays, "policy.")
    with _misfit(run, settings):
        if "units.first" in weights:
            weights, carried = _tied_weights(weights, trained, fresh, here)
        elif "units.first" in fresh:
            raise InputError("it was trained without entities, and the environment has some")
        else:
            _compare(trained, here)
    try:
        if header["format_version"] == 1 and settings.kind.heads:
            weights = migrate_weights(weights, run.info["settings"], model.policy, trained.layout)
            arrays = {name: array for name, array in arrays.items() if not name.startswith("optimiser.")}
        model.policy.load_state_dict(weights)
    except (RuntimeError, KeyError) as error:
        raise InputError(f"The weights in {run.path} do not belong to its settings ({error!s:.200}).") from error
    return arrays, carried


def check_same_meaning(run: Run, settings: RunSettings, here: Interface) -> None:
    """Refuses unless `here`, the environment of `settings`, has each action and observation where `run` had it."""
    trained = trained_interface(run, settings)
    with _misfit(run, settings):
        _compare(trained, here)


@contextmanager
def _misfit(run: Run, settings: RunSettings) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"The model in {run.path} does not fit {settings.env}: {error}.") from None


def _tied_weights(
    weights: dict[str, torch.Tensor], trained: Interface, fresh: dict[str, torch.Tensor], here: Interface
) -> tuple[dict[str, torch.Tensor], str | None]:
    if "units.first" not in fresh:
        raise InputError("it was trained on a network's entities, and the environment describes none")
    before = transfer.meanings(trained.layout, len(weights["units.first"]))
    now = transfer.meanings(here.layout, len(fresh["units.first"]))
    signs = ([[*map(tuple, each.signs), *each.traits] for each in one.layout.entities] for one in (trained, here))
    if before == now and next(signs) == next(signs) and weights["units.first"].shape == fresh["units.first"].shape:
        return weights, None
    if not np.array_equal(weights["units.first"], np.asarray(trained.layout.at_rest, np.float32)):
        # It learned to count from an episode's first observation.
        fresh = fresh | {name: torch.full_like(fresh[name], torch.nan) for name in ("units.first", "units.centre")}
    return transfer.carry_over(weights, before, fresh, now)


def _compare(trained: Interface, here: Interface) -> None:
    """Equal shapes prove nothing: a reordered list in a scenario gives as many actions, which do other things."""
    named = {
        "action": (trained.layout.action_names, here.layout.action_names),
        "observation": (trained.layout.observation_names, here.layout.observation_names),
    }
    for what, (before, now) in named.items():
        if not (len(before) and len(now)):
            continue  # an environment need not name its observations
        if len(before) != len(now):
            raise InputError(f"it has {len(before):,} {what}s, the environment {len(now):,}")
        for index, (old, new) in enumerate(zip(before, now, strict=True)):
            if old != new:
                raise InputError(f"its {what} {index} is {old!r}, and the environment's is {new!r}")
    if _sizes(trained.observation_space) != _sizes(here.observation_space):
        raise InputError(f"it observes {trained.observation_space!s:.80}, not {here.observation_space!s:.80}")


def _sizes(space: spaces.Space | None) -> object:
    """What a policy's input layer depends on."""
    if isinstance(space, spaces.Dict):
        return [(key, _sizes(part)) for key, part in space.items()]
    counts = getattr(space, "nvec", getattr(space, "n", None))
    return getattr(space, "shape", None), np.asarray(counts).tolist()
