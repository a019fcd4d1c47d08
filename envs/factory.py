"""Makes an environment from the text that `--env` takes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from ..common.errors import InputError as InputError
from ..common.errors import RunError as RunError
from .layout import Layout
from .settings import EnvSettings
from .spec import EnvSpec, count_actions

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def make(spec: str | Path, **options: Any) -> gymnasium.Env:
    """One environment with discrete actions.

    Args:
        spec: The name of a built-in scenario; the path of a PrimAITE 2 lay-down file; `primaite:NAME` or
            `primaite:PATH` for real PrimAITE; or `gym:ID` for a Gymnasium environment.
        **options: The other fields of `EnvSettings`, such as `training_config`, `compat` and `primaite_python`.

    Raises:
        InputError: The name is unknown, or a file is unreadable or wrong.
    """
    return EnvSpec(EnvSettings.read(env=spec, **options)).open()


def make_vec(spec: str | Path, n_envs: int = 1, **options: Any) -> VecEnv:
    """`n_envs` environments as one Stable-Baselines3 `VecEnv`. The other arguments are those of `make`."""
    return EnvSpec(EnvSettings.read(env=spec, **options)).open_vec(n_envs)


def layout_of(env: gymnasium.Env | VecEnv) -> Layout:
    """The names and structure of an environment's actions, through any wrappers. Without any, they are numbered."""

    def attribute(name: str) -> object:
        try:
            return env.get_wrapper_attr(name) if isinstance(env, gymnasium.Env) else env.get_attr(name, [0])[0]
        except AttributeError:
            return None

    if isinstance(layout := attribute("layout"), Layout):
        return layout
    n_actions = count_actions(env.action_space, "The environment")
    fields = np.column_stack([np.zeros(n_actions, np.int64), np.arange(n_actions)])
    return Layout([f"action {number}" for number in range(n_actions)], fields, idle_action=None, episode_steps=None)
