"""Samplers by name, and the setting that chooses one."""

import inspect
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, JsonValue, model_validator

from ..common.errors import suggest
from ..common.settings import Settings, fold
from .errors import SamplerError

if TYPE_CHECKING:
    from .sampler import Sampler

# Modules are imported on first use, since numba and the D-Wave libraries are slow to load.
_CLASSES = {
    "gibbs": (".gibbs", "GibbsSampler"),
    "exact": (".exact", "ExactSampler"),
    "mean-field": (".mean_field", "MeanFieldSampler"),
    "annealing": (".annealing", "AnnealingSampler"),
    "emulator": (".qpu", "EmulatorSampler"),
    "qpu": (".qpu", "QpuSampler"),
}
SAMPLER_NAMES = tuple(_CLASSES)
if TYPE_CHECKING:
    SamplerName = str
else:
    SamplerName = Literal[SAMPLER_NAMES]

_OWN_SETTINGS = {"budget": "qpu_budget", "solver": "solver"}  # options that are settings in their own right
_stand_in: "ContextVar[Sampler | None]" = ContextVar("stand_in", default=None)


class SamplerSettings(Settings):
    """Where reads come from. The settings of the Blue agent and of the detector both extend this."""

    sampler: SamplerName = Field(default="gibbs", description="Where reads come from.")
    sampler_options: dict[str, JsonValue] = Field(default={}, description="The sampler's own options.")
    solver: str | None = Field(
        default=None, description="qpu: a solver's name. emulator: pegasus, zephyr or a solver description file."
    )
    qpu_budget: float | None = Field(
        default=None, ge=0, description="Most seconds of QPU access time to spend. Needed by --sampler qpu."
    )

    @model_validator(mode="before")
    @classmethod
    def _lift_options(cls, data: Any) -> Any:
        """A budget or solver among the options counts as that setting, unless the setting itself is given."""
        given = {fold(key): value for key, value in data.items()} if isinstance(data, Mapping) else {}
        if not isinstance(options := given.get("sampler_options"), Mapping) or len(given) < len(data):
            return data
        given["sampler_options"] = {}
        for key, value in options.items():
            value = str(value) if isinstance(value, Path) else value
            if (setting := _OWN_SETTINGS.get(fold(key))) is None:
                given["sampler_options"][key] = value
            elif given.get(setting) is None:
                given[setting] = value
        return given

    @property
    def is_embedded(self) -> bool:
        """Whether reads take the QPU path, real or emulated, and so cost QPU time."""
        return self.sampler in ("emulator", "qpu")

    def options(self, ledger: Path | None = None) -> dict[str, Any]:
        """The options for `make_sampler`. QPU time is counted in `ledger`, unless the options name another."""
        own = {"solver": self.solver}
        if self.is_embedded:
            names_ledger = "ledger" in map(fold, self.sampler_options)
            own |= {"budget": self.qpu_budget, "ledger": None if names_ledger or not ledger else str(ledger)}
        return self.sampler_options | {name: value for name, value in own.items() if value is not None}


def make_sampler(name: str = "gibbs", /, **options: Any) -> "Sampler":
    """The sampler called `name`. Options are plain JSON data, so that they can be stored with a model.

    Names and options match in any letter case, with `-` or `_`.

    Raises:
        SamplerError: The name, an option or its value is wrong.
    """
    name = _respell(name, SAMPLER_NAMES, "There is no sampler")
    if (stand_in := _stand_in.get()) and stand_in.name == name:
        return stand_in
    module, class_name = _CLASSES[name]
    sampler_class = getattr(import_module(module, __package__), class_name)
    parameters = inspect.signature(sampler_class).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return sampler_class(**options)
    respelt = {_respell(key, parameters, f"The {name} sampler has no option"): value for key, value in options.items()}
    if len(respelt) < len(options):
        raise SamplerError(f"An option of the {name} sampler is given twice: {', '.join(options)}.")
    return sampler_class(**{key: _whole(value) for key, value in respelt.items()})


@contextmanager
def standing_in(sampler: "Sampler") -> Iterator[None]:
    """Within the block, `make_sampler` gives `sampler` to whoever asks for its name. A plan rehearses this way."""
    token = _stand_in.set(sampler)
    try:
        yield
    finally:
        _stand_in.reset(token)


def _whole(value: Any) -> Any:
    """Counts as a settings file may spell them: `"100"` or `1e2`."""
    is_whole = (
        value.isdecimal() and len(value) < 20
        if isinstance(value, str)
        else isinstance(value, float) and value.is_integer()
    )
    return int(value) if is_whole else value


def _respell(word: object, choices: Collection[str], complaint: str) -> str:
    if respelt := {fold(choice): choice for choice in choices}.get(fold(word)):
        return respelt
    raise SamplerError(f"{complaint} {word!r:.60}. {suggest(word, choices) if choices else 'It takes none.'}")
