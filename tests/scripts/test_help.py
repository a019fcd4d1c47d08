import pytest
import typer
from qblue.scripts.main import app


def commands(group, *words):
    for name, command in group.commands.items():
        yield from commands(command, *words, name) if hasattr(command, "commands") else [(*words, name)]


@pytest.mark.parametrize("words", list(commands(typer.main.get_command(app))), ids=" ".join)
def test_every_command_has_help_with_an_example(qblue, words):
    result = qblue(*words, "--help")
    assert result.returncode == 0
    assert "Example:" in result.stdout and "--json" in result.stdout


def test_an_option_shows_the_choices_and_default_of_its_setting(qblue):
    assert "One of: cpu, cuda. Default: cpu." in " ".join(qblue("train", "--help").stdout.split())
