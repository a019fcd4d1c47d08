"""Samplers by name."""

import inspect
from collections.abc import Collection
from difflib import get_close_matches
from importlib import import_module
from typing import Any

from .errors import SamplerError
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


def make_sampler(name: str = "gibbs", /, **options: Any) -> Sampler:
    """The sampler called `name`. Options are plain JSON data, so that they can be stored with a model.

    Names and options match in any letter case, with `-` or `_`.

    Raises:
        SamplerError: The name, an option or its value is wrong.
    """
    name = _respell(name, SAMPLER_NAMES, "There is no sampler")
    module, class_name = _CLASSES[name]
    sampler_class = getattr(import_module(module, __package__), class_name)
    parameters = inspect.signature(sampler_class).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return sampler_class(**options)
    respelt = {_respell(key, parameters, f"The {name} sampler has no option"): value for key, value in options.items()}
    if len(respelt) < len(options):
        raise SamplerError(f"An option of the {name} sampler is given twice: {', '.join(options)}.")
    return sampler_class(**{key: _whole(value) for key, value in respelt.items()})


def _whole(value: Any) -> Any:
    """Counts as a settings file may spell them: `"100"` or `1e2`."""
    is_whole = (
        value.isdecimal() and len(value) < 20
        if isinstance(value, str)
        else isinstance(value, float) and value.is_integer()
    )
    return int(value) if is_whole else value


def _respell(word: object, choices: Collection[str], complaint: str) -> str:
    by_folded = {choice.replace("-", "_"): choice for choice in choices}
    folded = str(word).strip().casefold().replace("-", "_")
    if folded in by_folded:
        return by_folded[folded]
    if nearest := get_close_matches(folded[:100], by_folded, n=1):
        advice = f"Did you mean {by_folded[nearest[0]]!r}?"
    else:
        advice = f"Choose from: {', '.join(choices)}." if choices else "It takes none."
    raise SamplerError(f"{complaint} {word!r:.60}. {advice}")
