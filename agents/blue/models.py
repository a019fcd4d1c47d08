"""From settings to environments and an SB3 model."""

from dataclasses import fields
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
from ...envs.factory import layout_of, make_vec
from ...policies import DBMPolicy, HeadSettings, MaskableDBMPolicy
from .checkpoint import load_weights
from .run import Run
from .settings import FLOORS, RunSettings

Model = PPO | MaskablePPO

MAX_ROLLOUT_VALUES = 2**30

_HEADS = {"dbm": ("dbm", "dbm"), "dbm-policy": ("dbm", "mlp"), "dbm-value": ("mlp", "dbm"), "mlp": ("mlp", "mlp")}
_PPO_SETTINGS = {
    "learning_rate", "batch_size", "n_epochs", "gamma", "gae_lambda", "clip_range", "ent_coef", "normalize_advantage"
}  # fmt: skip
_SB3_ROLLOUT_STEPS = 2048
_FLAT_SPACES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


def open_envs(settings: RunSettings) -> VecEnv:
    options = settings.model_dump(include={"training_config", "compat", "primaite_python", "primaite_logs"})
    return make_vec(settings.env, settings.n_envs, **options)


def env_seed(*entropy: int) -> int:
    """SB3 gives environment i the seed plus i, so runs with neighbouring seeds would share episodes."""
    return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 2)


def has_masks(venv: VecEnv) -> bool:
    return venv.has_attr("action_masks")


def make_model(settings: RunSettings, venv: VecEnv, qpu_ledger: Path | None = None) -> Model:
    """An untrained model for resolved settings: `MaskablePPO` if the environment has masks, or else `PPO`."""
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: torch finds no GPU. Install a CUDA build of torch, or use --device cpu.")
    layout = layout_of(venv)
    algorithm, dbm_policy = (MaskablePPO, MaskableDBMPolicy) if has_masks(venv) else (PPO, DBMPolicy)
    arguments: dict[str, Any] = {"n_steps": settings.n_steps or layout.episode_steps or _SB3_ROLLOUT_STEPS}
    _check_observations(settings.env, venv.observation_space, arguments["n_steps"] * venv.num_envs)
    if settings.agent == "stock":
        arguments["policy"] = "MultiInputPolicy" if isinstance(venv.observation_space, spaces.Dict) else "MlpPolicy"
    else:
        policy_head, value_head = _HEADS[settings.agent]
        arguments |= settings.model_dump(include=_PPO_SETTINGS)
        arguments["batch_size"] = min(arguments["batch_size"], arguments["n_steps"] * venv.num_envs)
        arguments["target_kl"] = settings.target_kl or None
        arguments["policy"] = dbm_policy
        arguments["policy_kwargs"] = {
            "policy_head": policy_head,
            "value_head": value_head,
            "sampler": settings.sampler,
            "sampler_options": _sampler_options(settings, qpu_ledger),
            "action_fields": layout.action_fields.tolist(),
            **settings.model_dump(include={field.name for field in fields(HeadSettings)}, exclude_none=True),
        }
    return algorithm(env=venv, seed=settings.seed, device=settings.device, **arguments)


def load_model(run: Run | str | Path, **changes: Any) -> Model:
    """A run's trained agent as an SB3 model on new environments, rebuilt without unpickling anything.

    Args:
        run: The run or its folder.
        **changes: Settings to replace, such as `env` or `sampler`.
    """
    run = run if isinstance(run, Run) else Run(run)
    if run.settings.agent in FLOORS:
        raise InputError(f"{run.path} is a run of `{run.settings.agent}`, which has no model.")
    settings = run.settings.for_use(**changes)
    venv = open_envs(settings)
    try:
        model = make_model(settings, venv)
        load_weights(model, run, settings)
    except BaseException:
        venv.close()
        raise
    return model


def _check_observations(env: str, space: spaces.Space, rollout_steps: int) -> None:
    parts = space.spaces.values() if isinstance(space, spaces.Dict) else [space]
    if not all(isinstance(part, _FLAT_SPACES) for part in parts):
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


def _sampler_options(settings: RunSettings, qpu_ledger: Path | None) -> dict[str, Any]:
    if settings.sampler not in ("qpu", "emulator"):
        return settings.sampler_options
    return settings.sampler_options | {"budget": settings.qpu_budget, "ledger": qpu_ledger and str(qpu_ledger)}
