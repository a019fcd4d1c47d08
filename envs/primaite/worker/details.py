"""What a step of PrimAITE 3 or 4 did: each agent's action, the parts of each reward, and each host's true state."""

from __future__ import annotations

from typing import Any

_SOFTWARE = {"FIXING": "patching or repairing", "COMPROMISED": "compromised", "OVERWHELMED": "overwhelmed"}
_FILES = {
    "COMPROMISED": "files damaged",
    "CORRUPT": "files damaged",
    "RESTORING": "patching or repairing",
    "REPAIRING": "patching or repairing",
}


def describe_step(game: Any, state: dict[str, Any], configs: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """
    Args:
        game: The game, after the step.
        state: The description of the simulation from which the rewards came.
        configs: By name, each agent's part of the scenario.
    """
    teams = {
        name: config.get("team") or ("BLUE" if name in game.rl_agents else None) for name, config in configs.items()
    }
    return {
        "agent_actions": {name: _action(agent, teams[name]) for name, agent in game.agents.items()},
        "reward_parts": {name: _reward_parts(agent, configs[name], state) for name, agent in game.rl_agents.items()},
        "hosts": {_hostname(node): _troubles(node) for node in game.simulation.network.nodes.values()},
    }


def _action(agent: Any, team: str | None) -> dict[str, Any]:
    item = agent.history[-1]
    return {
        "team": team,
        "action": item.action,
        "parameters": item.parameters,
        "request": item.request,
        "status": item.response.status,
        "success": item.response.status == "success",
    }


def _reward_parts(agent: Any, config: dict[str, Any], state: dict[str, Any]) -> dict[str, float]:
    """PrimAITE keeps only the sum. Asking each part again about the same step changes nothing."""
    parts: dict[str, float] = {}
    listed = (config.get("reward_function") or {}).get("reward_components", ())
    for entry, (component, weight) in zip(listed, agent.reward_function.reward_components):  # noqa: B905
        options = entry.get("options")
        words = dict(options or {})  # 4.0 replaces the options with their parsed form
        subject = "/".join(word for key, word in words.items() if key != "type" and isinstance(word, str))
        name = f"{entry['type']} {subject}".strip()
        parts[name] = parts.get(name, 0.0) + weight * component.calculate(state, agent.history[-1])
    return parts


def _hostname(node: Any) -> str:
    return vars(node).get("hostname") or node.config.hostname  # 4.0 moved it


def _troubles(node: Any) -> list[str]:
    programs = (*node.services.values(), *node.applications.values())
    files = [file for folder in node.file_system.folders.values() for file in folder.files.values()]
    found = {_SOFTWARE.get(program.health_state_actual.name) for program in programs}
    found.update(_FILES.get(file.health_status.name) for file in files)
    if node.operating_state.name != "ON":
        found.add("off or restarting")
    elif not any(interface.enabled for interface in node.network_interfaces.values()):
        found.add("disconnected")
    return sorted(filter(None, found))
