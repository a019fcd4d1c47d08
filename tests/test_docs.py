"""Runs the manual's examples. `python` and `bash` blocks are run; `py` and `console` blocks need data or time."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from qblue.scripts.main import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page):
    """Each fenced block's language, the file that its first line names (if any), and its text."""
    return re.findall(r"^```(\w*)\n(?:# (\S+\.(?:yaml|py))\n)?(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(text):
    lines = (line.removeprefix("$ ") for line in text.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("qblue ")]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"python", "bash"} & {block[0] for block in blocks(page)}],
    ids=lambda page: page.stem,
)
def test_examples_run(page, qblue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, file_name, text in blocks(page):
        if file_name:
            Path(file_name).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "bash":
            for arguments in commands(text):
                result = qblue(*arguments)
                assert result.returncode == 0, (arguments, result.stderr)


def test_long_examples_are_valid_commands():
    examples = [
        each for page in PAGES for kind, _, text in blocks(page) if kind == "console" for each in commands(text)
    ]
    assert examples
    for arguments in examples:
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        known = {option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts)}
        assert {argument for argument in arguments if argument.startswith("--")} <= known


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target
