"""Hyperparameters by preset. There is one set for all scenarios; docs/learning.md says how it was chosen."""

from dataclasses import asdict
from typing import Any

from ...policies.settings import HeadSettings

# Stable-Baselines3's PPO defaults with one episode per rollout, and no aids.
_PAPER: dict[str, Any] = {
    "learning_rate": 3e-4,
    "n_steps": 0,
    "batch_size": 64,
    "n_epochs": 10,
    "gamma": 0.99,
    "gae_lambda": 0.95,
    "clip_range": 0.2,
    "ent_coef": 0.0,
    "target_kl": 0.0,
    "normalize_advantage": True,
    "reward_changes": False,
    "scale_rewards": False,
    "settle_after": 0.0,
    "action_cost": 0.0,
    "salience": False,
}

_DEFAULT: dict[str, Any] = {
    "n_steps": 128,
    "batch_size": 128,
    "n_epochs": 4,
    "gamma": 0.85,
    "target_kl": 0.0,
    "normalize_advantage": False,
    "reward_changes": True,
    "scale_rewards": True,
    "salience": True,
    "barrier": True,
    "settle_after": 25.0,
    "action_cost": 0.12,
    "value_scale": 0.01,
}

# With a DBM policy head, and with an MLP one. Each column comes from a search of its own, of the same size.
_TUNED = {
    "learning_rate": (5.7e-3, 2.1e-3),
    "gae_lambda": (0.73, 0.63),
    "clip_range": (0.23, 0.25),
    "ent_coef": (0.013, 0.016),
    "state_step": (1.2, 1.6),
    "action_step": (3.3, 4.0),
    "action_bias_step": (9.3, 13.0),
    "factored_step": (1.3, 1.1),
}


def preset_values(preset: str, agent: str) -> dict[str, Any]:
    heads = asdict(HeadSettings.from_preset(preset))
    if preset == "paper":
        return heads | _PAPER
    column = 0 if agent in ("dbm", "dbm-policy") else 1
    return heads | _DEFAULT | {name: values[column] for name, values in _TUNED.items()}
