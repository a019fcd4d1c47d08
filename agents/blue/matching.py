"""Whether weights that were learned in one environment mean the same in another."""

from contextlib import closing

import numpy as np
from gymnasium import spaces

from ...common.errors import InputError
from .files import LAYOUT
from .interface import Interface
from .run import Run
from .settings import RunSettings


def trained_interface(run: Run, settings: RunSettings) -> Interface:
    """What `run` saw. Format 1 did not store it, so its scenario is opened with the interpreter of `settings`."""
    if run.info["format_version"] > 1 and (run.path / LAYOUT).exists():
        return Interface.read(run.path / LAYOUT)
    with closing(run.env_spec.under({"primaite_python": settings.primaite_python}).open_vec(1)) as venv:
        return Interface.of(venv)


def check_same_meaning(run: Run, settings: RunSettings, here: Interface) -> None:
    """Refuses unless each action and observation of `here`, the environment of `settings`, is where `run` had it.

    Equal shapes prove nothing: a reordered list in a scenario gives the same number of actions, which do other things.
    """
    trained, misfit = trained_interface(run, settings), f"The model in {run.path} does not fit {settings.env}"
    named = {
        "action": (trained.layout.action_names, here.layout.action_names),
        "observation": (trained.layout.observation_names, here.layout.observation_names),
    }
    for what, (before, now) in named.items():
        if not (len(before) and len(now)):
            continue  # an environment need not name its observations
        if len(before) != len(now):
            raise InputError(f"{misfit}: it has {len(before):,} {what}s, the environment {len(now):,}.")
        for index, (old, new) in enumerate(zip(before, now, strict=True)):
            if old != new:
                raise InputError(f"{misfit}: its {what} {index} is {old!r}, and the environment's is {new!r}.")
    if _sizes(trained.observation_space) != _sizes(here.observation_space):
        raise InputError(
            f"{misfit}: it observes {trained.observation_space!s:.80}, not {here.observation_space!s:.80}."
        )


def _sizes(space: spaces.Space | None) -> object:
    """What a policy's input layer depends on."""
    if isinstance(space, spaces.Dict):
        return [(key, _sizes(part)) for key, part in space.items()]
    counts = getattr(space, "nvec", getattr(space, "n", None))
    return getattr(space, "shape", None), np.asarray(counts).tolist()
