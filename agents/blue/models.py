"""From settings to environments and an SB3 model."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError
from ...envs.factory import layout_of
from ...policies import DBMPolicy, HeadSettings, MaskableDBMPolicy
from .interface import FLAT_SPACES
from .settings import RunSettings

Model = PPO | MaskablePPO

MAX_ROLLOUT_VALUES = 2**30

_PPO_SETTINGS = {"learning_rate", "batch_size", "n_epochs", "gamma", "gae_lambda", "clip_range", "ent_coef"}
_SB3_ROLLOUT_STEPS = 2048


def env_seed(*entropy: int) -> int:
    """SB3 gives environment i the seed plus i, so runs with neighbouring seeds would share episodes."""
    return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 2)


def has_masks(venv: VecEnv) -> bool:
    return venv.has_attr("action_masks")


def make_model(settings: RunSettings, venv: VecEnv, qpu_ledger: Path | None = None) -> Model:
    """An untrained model for resolved settings: `MaskablePPO` if the environment has masks, or else `PPO`."""
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: torch finds no GPU. Install a CUDA build of torch, or use --device cpu.")
    layout, team_size = layout_of(venv), len(getattr(venv, "defenders", ())) or 1
    algorithm, dbm_policy = (MaskablePPO, MaskableDBMPolicy) if has_masks(venv) else (PPO, DBMPolicy)
    arguments: dict[str, Any] = {"n_steps": settings.n_steps or layout.episode_steps or _SB3_ROLLOUT_STEPS}
    _check_observations(settings.env, venv.observation_space, arguments["n_steps"] * venv.num_envs)
    if settings.kind.heads is None:
        arguments["policy"] = "MultiInputPolicy" if isinstance(venv.observation_space, spaces.Dict) else "MlpPolicy"
    else:
        policy_head, value_head = settings.kind.heads
        arguments |= settings.model_dump(include=_PPO_SETTINGS)
        arguments["batch_size"] = min(settings.batch_size * team_size, arguments["n_steps"] * venv.num_envs)
        arguments["target_kl"] = settings.target_kl or None
        if settings.aids:  # these would raise a rollout in which nothing happened to the size of one that mattered
            arguments |= {"normalize_advantage": False, "max_grad_norm": 100.0}
        arguments["policy"] = dbm_policy
        arguments["policy_kwargs"] = {
            "policy_head": policy_head,
            "value_head": value_head,
            "sampler": settings.sampler,
            "sampler_options": settings.options(qpu_ledger),
            "layout": layout,
            "team_size": team_size,
            **settings.model_dump(include=set(HeadSettings.model_fields)),
        }
    return algorithm(env=venv, seed=settings.seed, device=settings.device, **arguments)


def _check_observations(env: str, space: spaces.Space, rollout_steps: int) -> None:
    parts = space.spaces.values() if isinstance(space, spaces.Dict) else [space]
    if not all(isinstance(part, FLAT_SPACES) for part in parts):
        raise InputError(
            f"Stable-Baselines3 cannot take the nested observations of {env}: {space!s:.200}. "
            "Register it under gymnasium.wrappers.FlattenObservation."
        )
    n_values = rollout_steps * sum(prod(part.shape or ()) for part in parts)
    if n_values > MAX_ROLLOUT_VALUES:
        raise InputError(
            f"A rollout would hold {n_values:,} observed values, and the limit is {MAX_ROLLOUT_VALUES:,}. "
            "Lower n_steps or --n-envs."
        )
