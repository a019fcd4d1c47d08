"""Makes an environment from the text that `--env` takes."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium
import numpy as np

from ..common.errors import InputError as InputError
from ..common.errors import RunError as RunError
from ..common.errors import suggest
from . import network
from .layout import Layout

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def make(
    spec: str | Path,
    *,
    training_config: str | Path | None = None,
    compat: str | None = None,
    primaite_python: str | Path | None = None,
    primaite_logs: bool = False,
) -> gymnasium.Env:
    """One environment with discrete actions.

    Args:
        spec: `paper`, `six-node`, `ddos` or `enterprise`; the path of a PrimAITE 2 lay-down file;
            `primaite:NAME` or `primaite:PATH` for real PrimAITE; or `gym:ID` for a Gymnasium environment.
        training_config: A PrimAITE 2 training file, which sets rewards, observations and actions.
        compat: "primaite-2.0" makes the built-in simulator reproduce PrimAITE 2.0.0, faults included.
        primaite_python: The interpreter that has PrimAITE. By default, `QBLUE_PRIMAITE_PYTHON`.
        primaite_logs: Let real PrimAITE write its logs.

    Raises:
        InputError: The name is unknown, or a file is unreadable or wrong.
    """
    kind, name = _split(spec)
    if kind == "primaite":
        from .primaite import PrimaiteEnv

        return PrimaiteEnv(name, training_config=training_config, python=primaite_python, logs=primaite_logs)
    if kind == "gym":
        return _make_gym(name, training_config, compat)
    return network.NetworkEnv(_load(spec, training_config, compat))


def make_vec(
    spec: str | Path,
    n_envs: int = 1,
    *,
    training_config: str | Path | None = None,
    compat: str | None = None,
    primaite_python: str | Path | None = None,
    primaite_logs: bool = False,
) -> VecEnv:
    """`n_envs` environments as one Stable-Baselines3 `VecEnv`. The other arguments are those of `make`."""
    if n_envs < 1:
        raise InputError(f"n_envs must be 1 or more, not {n_envs}.")
    kind, name = _split(spec)
    if kind == "primaite":
        from .primaite import PrimaiteVecEnv

        return PrimaiteVecEnv(name, n_envs, training_config=training_config, python=primaite_python, logs=primaite_logs)
    if kind == "gym":
        from stable_baselines3.common.vec_env import DummyVecEnv

        return DummyVecEnv([partial(_make_gym, name, training_config, compat)] * n_envs)
    return network.NetworkVecEnv(_load(spec, training_config, compat), n_envs)


def layout_of(env: gymnasium.Env | VecEnv) -> Layout:
    """The names and structure of an environment's actions, through any wrappers. Without any, they are numbered."""

    def attribute(name: str) -> object:
        try:
            return env.get_wrapper_attr(name) if isinstance(env, gymnasium.Env) else env.get_attr(name, [0])[0]
        except AttributeError:
            return None

    if isinstance(layout := attribute("layout"), Layout):
        return layout
    n_actions = _count_actions(env.action_space, "The environment")
    fields = np.column_stack([np.zeros(n_actions, np.int64), np.arange(n_actions)])
    return Layout([f"action {number}" for number in range(n_actions)], fields, idle_action=None, episode_steps=None)


def _split(spec: str | Path) -> tuple[str, str]:
    kind, _, name = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    kind = kind.strip().casefold()
    if kind in ("primaite", "gym") and not name.strip():
        raise InputError(f"{spec!r} needs a name after a colon, as in primaite:data_manipulation or gym:CartPole-v1.")
    return kind, name.strip()


def _load(spec: str | Path, training_config: str | Path | None, compat: str | None) -> network.Scenario:
    if isinstance(spec, str) and not (network.built_in_name(spec) or Path(spec).suffix or Path(spec).is_file()):
        choices = [*network.BUILT_IN, "office:N", "FILE.yaml", "primaite:NAME", "gym:ID"]
        raise InputError(f"Unknown environment {spec!r:.80}. {suggest(spec, choices)}")
    return network.load_scenario(spec, training_config, compat)


def _make_gym(name: str, training_config: str | Path | None, compat: str | None) -> gymnasium.Env:
    if training_config is not None or compat is not None:
        raise InputError(f"gym:{name} takes no training config and no compatibility mode.")
    if ":" in name:  # Gymnasium would import the module before the colon, and a stored run can supply this name
        raise InputError(f"gym:{name}: give the id alone. Import the module that registers it in your own script.")
    try:
        env = gymnasium.make(name)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(f"gym:{name}: {error}") from error
    _count_actions(env.action_space, f"gym:{name}")
    return env


def _count_actions(space: gymnasium.Space, owner: str) -> int:
    if not isinstance(space, gymnasium.spaces.Discrete) or space.start != 0:
        raise InputError(f"{owner} has the actions {space}; qblue needs Discrete actions that count from 0.")
    return int(space.n)
