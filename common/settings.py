"""The base of every settings class: strict about meaning, lenient about spelling."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from .errors import InputError, suggest
from .yaml_files import read_yaml


def fold(word: object) -> str:
    """The spelling under which keys and choices are compared: any letter case, `-` or `_`."""
    return str(word).strip().casefold().replace("-", "_")


def name_of(code: object) -> str:
    """What a class or function is called, whether it is given itself or as `WHERE:NAME`."""
    if isinstance(code, str):
        return re.split("[:.]", code.strip())[-1]
    return getattr(getattr(code, "func", code), "__name__", type(code).__name__)


class Settings(BaseModel):
    """Keys and `Literal` choices match in any letter case; an unknown key is an error that suggests the nearest."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        spellings, respelt = _spellings(cls), {}
        for key, value in data.items():
            if (found := spellings.get(fold(key))) is None:
                raise ValueError(f"unknown setting {key!r}. {suggest(key, cls.model_fields)}")
            name, is_number, choices = found
            if name in respelt:
                raise ValueError(f"{name!r} is given twice")
            if isinstance(value, bool) and is_number:
                raise ValueError(f"{name} needs a number, not {value}")
            respelt[name] = choices.get(fold(value), value) if isinstance(value, str) else value
        return respelt

    @classmethod
    def parse(cls, data: Any, source: object = "settings") -> Self:
        """Validates `data`, or raises an `InputError` that names `source`, the item and the cause."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ").rstrip(".")
            if first["type"] not in ("value_error", "missing"):
                cause += f", not {first['input']!r:.60}"
            if first["type"] == "literal_error" and isinstance(first["input"], str):
                advice = suggest(first["input"], re.findall("'(.*?)'", first["msg"]))
                cause += f". {advice}" if advice.endswith("?") else ""
            item = ".".join(map(str, first["loc"]))
            message = ": ".join(part for part in (str(source), item, cause) if part)
            raise InputError(message if message.endswith("?") else f"{message}.") from None

    @classmethod
    def read(cls, config: str | Path | None = None, **overrides: Any) -> Self:
        """Settings from a YAML file, if there is one, under those `overrides` that are not None."""
        given = {fold(key): value for key, value in overrides.items() if value is not None}
        stored = None if config is None else read_yaml(config)
        if not isinstance(stored, Mapping | None):
            raise InputError(f"{config}: expected lines of `setting: value`.")
        kept = {key: value for key, value in (stored or {}).items() if fold(key) not in given}
        return cls.parse(kept | given, config or "settings")

    @property
    def given(self) -> dict[str, Any]:
        """The settings that were not left to their defaults."""
        return self.values_of(self.model_fields_set)

    def values_of(self, names: Collection[str]) -> dict[str, Any]:
        """Unlike `model_dump`, this leaves a user's objects as they are."""
        return {name: value for name, value in self if name in names}

    def with_changes(self, **changes: Any) -> Self:
        return self.parse(self.given | {fold(name): value for name, value in changes.items()})


@cache
def _spellings(settings: type[Settings]) -> dict[str, tuple[str, bool, dict[str, Any]]]:
    """By folded key: the field's name, whether it is a number, and its choices."""
    fields = settings.model_fields.items()
    return {fold(name): (name, _is_number(field.annotation), _choices(field.annotation)) for name, field in fields}


def _is_number(annotation: Any) -> bool:
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return bool not in get_args(annotation) and any(map(_is_number, get_args(annotation)))
    return annotation in (int, float)


def _choices(annotation: Any) -> dict[str, Any]:
    if get_origin(annotation) is Literal:
        return {fold(choice): choice for choice in get_args(annotation)}
    return {folded: choice for inner in get_args(annotation) for folded, choice in _choices(inner).items()}
