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
}

_DEFAULT: dict[str, Any] = {
    "learning_rate": 1e-3,
    "n_steps": 128,
    "batch_size": 128,
    "n_epochs": 8,
    "gamma": 0.9,
    "gae_lambda": 0.8,
    "clip_range": 0.4,
    "ent_coef": 0.01,
    "target_kl": 0.0,
    "normalize_advantage": False,
    "reward_changes": True,
    "scale_rewards": True,
}


def preset_values(preset: str, agent: str) -> dict[str, Any]:
    return asdict(HeadSettings.from_preset(preset)) | (_PAPER if preset == "paper" else _DEFAULT)
