"""A user's own agent: any Stable-Baselines3 algorithm, or a plain function."""

import sys
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import Field

from ...common.errors import InputError
from ...common.settings import Settings, name_of

Code = str | Callable[..., Any] | None

CODE_SETTINGS = {"algorithm", "algorithm_options", "function"}


class OwnCodeSettings(Settings):
    """Code is an object, or is named as `MODULE:NAME` or `FILE.py:NAME`. A run stores only its description."""

    algorithm: Code = Field(default=None, description="An SB3 algorithm, such as stable_baselines3:DQN.")
    algorithm_options: dict[str, Any] = Field(default={}, description="Its keyword arguments.")
    function: Code = Field(default=None, description="A function from an observation to an action.")
    own_code: str | None = Field(default=None, description="Which code it was, to recognise it by and never to run.")

    def describe_code(self) -> str | None:
        if (code := self.algorithm or self.function) is None:
            return None
        options = ", ".join(f"{key}={_shown(value)}" for key, value in sorted(self.algorithm_options.items()))
        return f"{name_of(code)}({options})" if options else name_of(code)

    def load_code(self, setting: str) -> Callable[..., Any]:
        """The `algorithm` or the `function`."""
        if (code := getattr(self, setting)) is None:
            wanted = f"A run never stores code, so give `{self.own_code}` again" if self.own_code else "Name your code"
            raise InputError(f"{wanted} as `{setting}`, in --config or in Python.")
        try:
            found = _import(code) if isinstance(code, str) else code
        except (ImportError, AttributeError, ValueError, OSError, SyntaxError) as error:
            raise InputError(f"{setting}: cannot load {code!r}: {error}. Write MODULE:NAME or FILE.py:NAME.") from error
        if not callable(found):
            raise InputError(f"{setting}: {code!r} is not a class or a function.")
        return found


def _import(text: str) -> Any:
    path, _, name = text.strip().rpartition(":")
    if not (
        path.endswith(".py") and (spec := spec_from_file_location(f"_own_{Path(path).stem}", path)) and spec.loader
    ):
        return resolve_name(text.strip())
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, name)


def _shown(value: Any) -> str:
    """Like `repr`, without the addresses that differ from process to process."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_shown(item)}' for key, item in sorted(value.items()))}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return name_of(value) if callable(value) else repr(value)
