import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MAY_IMPORT = {
    "common": set(),
    "qsampling": set(),
    "envs": set(),
    "policies": {"qsampling"},
    "agents": {"policies", "qsampling", "envs"},
    "experiments": {"agents", "policies", "qsampling", "envs"},
    "scripts": {"experiments", "agents", "policies", "qsampling", "envs"},
}


def folders_imported(path):
    package = ".".join(("qblue", *path.relative_to(ROOT).parent.parts))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = ""
            if isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package) + "."
            names = [(base + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "qblue" and len(name) > 1)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_only_point_down(folder):
    found = {
        (path.name, other)
        for path in (ROOT / folder).rglob("*.py*")
        if path.suffix != ".pyc" and "__pycache__" not in path.parts
        for other in folders_imported(path)
    }
    assert found
    assert not {(name, other) for name, other in found if other not in {folder, "common", *MAY_IMPORT[folder]}}


def test_the_command_starts_without_heavy_libraries():
    code = "import sys, qblue.scripts.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "torch", "pydantic", "polars", "numba", "matplotlib"} & set(loaded)
