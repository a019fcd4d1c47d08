"""Scripted defenders for `ddos` and `enterprise`. They see only the observation, through its names."""

import numpy as np
from qblue.envs import layout_of

FLOODED = {"HTTP": "WEB", "SMTP": "MAIL"}


def scripted_defender(env, use_firewall=True):
    """Denies an outside host while it is compromised, and patches any of our own services that is damaged."""
    layout = layout_of(env)
    actions = {name: number for number, name in enumerate(layout.action_names)}
    entries = {name: number for number, name in enumerate(layout.observation_names)}
    urgent, later = [], []  # (the entries that must all be set, the action)
    for name in entries:
        subject, _, state = name.partition(" = ")
        node, _, service = subject.partition(" ")
        if state not in ("COMPROMISED", "OVERWHELMED"):
            continue
        rule = f"DENY {node} -> {FLOODED.get(service)}"
        if (patch := f"patch {service} on {node}") in actions:
            later.append(([name], patch))
        elif use_firewall and state == "COMPROMISED" and f"remove {rule}" in actions:
            urgent.append(([name, f"{rule} = absent"], f"add {rule} at 0"))
            later.append(([f"{subject} = GOOD", f"{rule} = in force"], f"remove {rule}"))
    responses = [([entries[name] for name in names], actions[action]) for names, action in urgent + later]

    def defend(observations):
        chosen = np.full(len(observations), layout.idle_action)
        for signs, action in reversed(responses):
            chosen[observations[:, signs].all(axis=1)] = action
        return chosen

    return defend


def repeating(action):
    return lambda observations: np.full(len(observations), action)


def returns(env, defend, seed):
    """One episode's return in each environment of a batch."""
    env.seed(seed)
    observations, total = env.reset(), np.zeros(env.num_envs)
    for _ in range(layout_of(env).episode_steps):
        observations, rewards, _, _ = env.step(defend(observations))
        total += rewards
    return total
