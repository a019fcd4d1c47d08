"""The `qblue` entry point. Command modules import heavy libraries only inside their functions."""

import re
import sys
import warnings

import typer

from ..common.errors import InputError, RunError
from . import bench, blue, doctor, evaluate, export, nids, qpu, study
from .console import warn

app = typer.Typer(
    help="Boltzmann-machine agents for cyber defence.\n\nExample: qblue train --env paper --out runs/first",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (blue, evaluate, export, study, bench, doctor):
    app.add_typer(commands.app)
app.add_typer(qpu.app, name="qpu")
app.add_typer(nids.app, name="nids")


def main() -> None:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: warn(f"Warning: {message}")
            app(prog_name="qblue")
    except (InputError, RunError) as error:
        warn(f"Error: {error}")
        sys.exit(2)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search("can't allocate memory|out of memory", str(error)):
            raise  # torch has no other way to say it
        warn("Error: out of memory. Lower --n-envs, --workers or the size of the network or model.")
        sys.exit(2)
    except OSError as error:
        warn(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        sys.exit(2)
