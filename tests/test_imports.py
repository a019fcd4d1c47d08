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


def imported(path):
    """Full names: of each module, and of each thing taken from one."""
    package = ".".join(("qblue", *path.relative_to(ROOT).parent.parts))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (base := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{base}.{alias.name}" for alias in node.names)


def folders_imported(path):
    return {name.split(".")[1] for name in imported(path) if name.startswith("qblue.")}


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


def test_no_two_files_import_each_other():
    paths = [path for folder in MAY_IMPORT for path in (ROOT / folder).rglob("*.py")]
    imports = {
        ".".join(("qblue", *path.relative_to(ROOT).with_suffix("").parts)): set(imported(path)) for path in paths
    }
    edges = {(one, other) for one, names in imports.items() for other in names & imports.keys()}
    assert len(edges) > len(paths)
    assert not {(one, other) for one, other in edges if (other, one) in edges}
