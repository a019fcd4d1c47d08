"""`qblue doctor`."""

from dataclasses import asdict, astuple

import typer

from . import options
from .console import print_json, print_table

app = typer.Typer()


@app.command(cls=options.from_settings("envs:EnvSettings", "primaite_python"))
def doctor(context: typer.Context, config: options.Config = None, json: options.Json = False) -> None:
    """Say what is installed and what is missing.

    Exits with status 2 if something required, or the PrimAITE that was named, does not work.

    Example: qblue doctor --primaite-python ~/primaite/.venv/bin/python
    """
    from ..experiments.doctor import DoctorSettings, diagnose

    findings = diagnose(DoctorSettings.read(config, **options.given(context)).primaite_python)
    healthy = all(finding.status != "broken" for finding in findings)
    if json:
        print_json({"ok": healthy, "findings": [asdict(finding) for finding in findings]})
    else:
        print_table(("Part", "Status", "Detail"), map(astuple, findings))
    if not healthy:
        raise typer.Exit(2)
