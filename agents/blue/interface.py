"""What an agent sees of its environment, in a form that a run stores: the layout and the spaces."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError
from ...common.storage import read_arrays, write_arrays
from ...envs.factory import layout_of
from ...envs.layout import Entity, Layout, Sign

_FORMAT_VERSION = 2  # 1 lacks `at_rest`
_MAX_BYTES = 2**30  # of one part, once inflated
_SPACES = {  # those that Stable-Baselines3 takes, and what makes each
    spaces.Box: ("low", "high"),
    spaces.Discrete: ("n", "start"),
    spaces.MultiDiscrete: ("nvec", "start"),
    spaces.MultiBinary: ("n",),
}
FLAT_SPACES = tuple(_SPACES)


@dataclass(frozen=True)
class Interface:
    """
    Attributes:
        observation_space: None if it was stored and is not of a kind that an agent can learn from.
        masked: Whether the environment has action masks.
    """

    layout: Layout
    observation_space: spaces.Space | None
    masked: bool

    @classmethod
    def of(cls, venv: VecEnv) -> Self:
        return cls(layout_of(venv), venv.observation_space, venv.has_attr("action_masks"))

    def write(self, path: Path) -> None:
        """Names and codes repeat so much that a million actions deflate to a few megabytes."""
        layout = {part.name: getattr(self.layout, part.name) for part in fields(Layout)}
        codes = {"action_fields": layout.pop("action_fields"), **layout.pop("roles")}
        rest = {"layout": layout, "space": _describe(self.observation_space), "masked": self.masked}
        parts = {f"codes.{name}": np.asarray(array, "<i4").T.tobytes() for name, array in codes.items()}
        parts["rest"] = json.dumps(rest, default=lambda array: np.asarray(array).tolist()).encode()
        arrays = {name: np.frombuffer(zlib.compress(part, 1), np.uint8) for name, part in parts.items()}
        write_arrays(path, arrays, {"format_version": _FORMAT_VERSION, "roles": list(self.layout.roles)})

    @classmethod
    def read(cls, path: Path) -> Self:
        arrays, header = read_arrays(path, _FORMAT_VERSION)
        try:
            parts = {name: zlib.decompressobj().decompress(array.data, _MAX_BYTES) for name, array in arrays.items()}
            rest = json.loads(parts.pop("rest"))
            codes = {name: np.frombuffer(part, "<i4").astype(np.int64) for name, part in parts.items()}
            layout = rest["layout"] | {
                "action_fields": codes["codes.action_fields"].reshape(-1, len(rest["layout"]["action_names"])).T,
                "roles": {role: codes[f"codes.{role}"] for role in header["roles"]},
                "entities": [
                    Entity(kind, name, [Sign(*sign) for sign in signs], *more)
                    for kind, name, signs, *more in rest["layout"]["entities"]
                ],
            }
            return cls(Layout(**layout), _build(rest["space"]), rest["masked"])
        except (zlib.error, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error!r:.80}).") from error


class EnvOnDemand(gymnasium.Env):
    """Has an environment's layout and spaces at once, and opens the environment itself only if it is played."""

    def __init__(self, interface: Interface, open_env: Callable[[], gymnasium.Env]) -> None:
        assert interface.observation_space is not None
        self.layout, self.observation_space = interface.layout, interface.observation_space
        self.action_space = spaces.Discrete(len(self.layout.action_names))
        self._open_env = open_env
        if interface.masked:
            self.action_masks = lambda: self._env.get_wrapper_attr("action_masks")()

    @cached_property
    def _env(self) -> gymnasium.Env:
        return self._open_env()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self._env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        return self._env.step(action)

    def close(self) -> None:
        if "_env" in vars(self):
            self._env.close()


def _describe(space: Any) -> dict[str, Any] | None:
    if isinstance(space, spaces.Dict):
        return {"parts": {key: _describe(part) for key, part in space.items()}}
    for kind, names in _SPACES.items():
        if isinstance(space, kind):
            return {"kind": kind.__name__, "dtype": str(space.dtype), **{name: getattr(space, name) for name in names}}
    return None


def _build(stored: dict[str, Any] | None) -> Any:
    if stored is None:
        return None
    if "parts" in stored:
        parts = [(key, _build(part)) for key, part in stored["parts"].items()]
        return None if any(part is None for _, part in parts) else spaces.Dict(parts)
    kind: Any = {kind.__name__: kind for kind in _SPACES}[stored["kind"]]
    if kind is spaces.MultiBinary:
        return kind(stored["n"])
    dtype = np.dtype(stored["dtype"])
    return kind(**{name: np.array(stored[name], dtype)[()] for name in _SPACES[kind]}, dtype=dtype.type)
