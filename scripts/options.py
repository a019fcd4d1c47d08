"""Options that several commands share. None means "not given", so that a `--config` file can fill it in."""

import inspect
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from typer import Option
from typer.core import TyperCommand

ENVIRONMENT = ("env", "training_config", "compat", "blue", "primaite_python")
SAMPLING = ("sampler", "solver", "qpu_budget")
MODEL = ("preset", "hidden", "n_reads")

_SPELT = {"n_reads": "reads"}
_METAVARS = {int: "<int>", float: "<float>", Path: "<path>"}

Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]
Force = Annotated[bool, Option("--force", help="Replace earlier output.")]
Resume = Annotated[bool, Option("--resume", help="Carry on from what is saved in --out.")]
Config = Annotated[Path | None, Option(help="YAML file of settings. Options given here win over it.")]
PrimaitePython = Annotated[
    Path | None, Option(help="Interpreter that has PrimAITE installed. Default: $QBLUE_PRIMAITE_PYTHON.")
]
Device = Annotated[str | None, Option(help="cpu (default) or cuda.")]
QpuBudget = Annotated[float | None, Option(help="Most seconds of QPU access time to spend. Needed by --sampler qpu.")]


def from_settings(classes: str, *names: str) -> type[TyperCommand]:
    """A command class that has an option for each named setting, with the help and default that its field declares.

    `given` returns their values. The classes are imported only for the command that is run, which keeps `--help` quick.

    Args:
        classes: Such as "agents:RunSettings", with spaces between. The first that has a setting declares it.
    """

    class Command(TyperCommand):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **keywords)
            self._own_params = vars(self).pop("params")

        @cached_property
        def params(self) -> list[Any]:  # pyright: ignore[reportIncompatibleVariableOverride]
            owners = [resolve_name(f"qblue.{path}") for path in reversed(classes.split())]
            fields = {name: field for owner in owners for name, field in owner.model_fields.items()}

            def command() -> None: ...

            command.__signature__ = inspect.Signature([_parameter(name, fields[name]) for name in names])  # pyright: ignore
            app = typer.Typer(add_completion=False)
            app.command()(command)
            return [*typer.main.get_command(app).params, *self._own_params]

        def invoke(self, ctx: Any) -> Any:
            values = {name: ctx.params.pop(name) for name in names}
            ctx.obj = {name: value for name, value in values.items() if value not in (None, False, (), [])}
            return super().invoke(ctx)

    return Command


def given(context: typer.Context) -> dict[str, Any]:
    """The settings that were given to a `from_settings` command, as text for the settings class to parse."""
    return context.obj


def _parameter(name: str, field: Any) -> inspect.Parameter:
    flag, text, default = f"--{_SPELT.get(name, name).replace('_', '-')}", field.description or "", field.default
    kinds = (field.annotation, *get_args(field.annotation))
    if choices := next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), None):
        text += f" One of: {', '.join(choices)}."
    if default is not None and default is not False and default != () and "Default" not in text:
        text += f" Default: {','.join(map(str, default)) if isinstance(default, tuple) else default}."
    if field.annotation is bool:
        annotation = Annotated[bool, Option(flag, help=text)]
    elif "Repeatable" in text:
        annotation = Annotated[list[str] | None, Option(flag, help=text, metavar="<str>")]
    else:
        metavar = next((word for kind, word in _METAVARS.items() if kind in kinds), "<str>")
        annotation = Annotated[str | None, Option(flag, help=text, metavar=metavar)]
    default = False if field.annotation is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
