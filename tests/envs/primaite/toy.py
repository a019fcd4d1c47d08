"""Installs the stand-in for PrimAITE, and writes its scenarios."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

SCENARIO = {
    "game": {"max_episode_length": 3},
    "io_settings": {"save_logs": True},
    "blue": ["defender"],
    "levels": 4,
    "masks": True,
    "actions": [
        ["node-reset", {"node_name": "web"}],
        ["do-nothing", {}],
        ["router-acl-remove-rule", {"target_router": "edge", "position": 4}],
        ["node-reset", {"node_name": "edge"}],
    ],
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False))
    return path


def write_scenario(path, **changes):
    return write(path, SCENARIO | changes)


def write_program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def install(folder, version="4.0.0"):
    """An interpreter that has the stand-in. It is a wrapper that prints and stays alive, as some users' are."""
    data = folder / "primaite" / "config" / "_package_data"
    write_scenario(data / "data_manipulation.yaml")
    write(data / "lay_down" / "lay_down_config_1_DDOS_basic.yaml", [{"node_id": "1", "name": "PC1"}])
    write(data / "training" / "training_config_main.yaml", {"num_train_steps": 2})
    shutil.copy(Path(__file__).with_name("stand_in.py"), folder / "primaite" / "__init__.py")
    script = f'echo welcome\nSTAND_IN_VERSION={version} PYTHONPATH="{folder}" "{sys.executable}" "$@"\nexit $?'
    return write_program(folder / "python", script)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("still not so after a minute")
