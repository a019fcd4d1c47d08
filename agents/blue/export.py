"""A trained policy as an ONNX file, which runs with neither qblue nor torch."""

import json
from contextlib import closing
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.utils import get_action_masks
from scipy.special import softmax
from stable_baselines3.common.vec_env import VecEnv

from ...common.errors import InputError, RunError
from ...common.ownership import FileKind
from ...common.storage import write_file
from ...envs.factory import layout_of
from .episode_log import EpisodeLog
from .flat import FlatObservations, use_mean_field
from .learners import open_learner
from .loading import for_use
from .models import has_masks
from .ppo import PPOLearner
from .run import Run
from .threads import using_threads

EXPORT = FileKind("an exported policy", rb"\A\x08.\x12\x0cqblue export")  # ONNX opens with the name of its producer

_STEPS, _BATCHES = 512, 16
_ROUNDING = 1e-3  # the most that float32 may move the probabilities, in total variation


@dataclass(frozen=True)
class Export:
    """An exported policy, and how it compares with the run's own in the states that the run's own policy meets.

    Attributes:
        sampler: The sampler that it was compared with; None if the policy has no sampled head.
        masked: The environment has action masks, which whoever runs the file must apply.
        steps: How many states were compared.
        mean_distance: Total variation between the two sets of action probabilities: 0 is equal, and 1 disjoint.
        same_likeliest: The share of the states in which both favour the same action.
    """

    env: str
    agent: str
    sampler: str | None
    observations: int
    actions: int
    masked: bool
    steps: int
    mean_distance: float
    max_distance: float
    same_likeliest: float


def export(run: Run | str | Path, out: str | Path, *, force: bool = False, **changes: Any) -> Export:
    """Writes a run's policy, at mean field for a DBM, after playing it to check the file. Needs `qblue[export]`.

    Args:
        run: The run or its folder.
        out: The ONNX file.
        force: Replace an earlier export.
        **changes: Settings to replace, such as `env`, `primaite_python`, or the `sampler` to compare with.
    """
    try:
        import onnxruntime

        from ...policies.onnx_policy import to_onnx
    except ImportError:
        raise InputError("Exporting needs ONNX. Install it with: pip install 'qblue[export]'") from None

    run, out = run if isinstance(run, Run) else Run(run), Path(out)
    EXPORT.check_replaceable(out, force=force)
    settings, spec = for_use(run, changes)
    if not settings.kind.learns or settings.kind.is_own:
        raise InputError(f"{run.path} is a run of `{settings.own_code or settings.agent}`, which cannot be exported.")
    if run.untrained and not run.settings.init_from:
        raise InputError(f"{run.path} holds no trained agent: it never made an update.")
    sampler = settings.sampler if settings.kind.heads and settings.kind.heads[0] == "dbm" else None
    with (
        using_threads(settings.threads),
        closing(EpisodeLog(spec.open_vec(1))) as venv,
        open_learner(settings, venv, None) as learner,
    ):
        assert isinstance(learner, PPOLearner)
        learner.start_from(run)
        policy, layout, masked = learner.model.policy, layout_of(venv), has_masks(venv)
        flat = FlatObservations(venv.observation_space, layout)
        observations, allowed, own = _play(venv, flat, policy, settings.seed)
        use_mean_field(policy)
        about = {"action_names": list(layout.action_names), "observation_names": flat.names, "masked": masked}
        about |= {"env": settings.env, "agent": settings.agent, "sampler": sampler and "mean-field"}
        content = to_onnx(policy, {key: json.dumps(value) for key, value in about.items()}).SerializeToString()
        session: Any = onnxruntime.InferenceSession(content)
        batches = np.array_split(observations, _BATCHES)
        exported = _chances([session.run(None, {"observation": batch})[0] for batch in batches], allowed)
        at_mean_field = _chances([flat.log_probs(policy, batch) for batch in batches], allowed)

    if not (error := _distances(exported, at_mean_field).max()) < _ROUNDING:
        raise RunError(f"The exported policy departs from {run.path}'s by {error:.2g}, so it was not kept.")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_file(out, content)
    distances = _distances(exported, own)
    agreed = own[np.arange(len(own)), exported.argmax(1)] >= own.max(1) * (1 - _ROUNDING)  # ties are common
    return Export(
        env=settings.env,
        agent=settings.agent,
        sampler=sampler,
        observations=len(flat.names),
        actions=len(layout.action_names),
        masked=masked,
        steps=len(own),
        mean_distance=float(distances.mean()),
        max_distance=float(distances.max()),
        same_likeliest=float(agreed.mean()),
    )


def _play(venv: VecEnv, flat: FlatObservations, policy: Any, seed: int) -> tuple[np.ndarray, ...]:
    """Observations (steps, entries), and the masks and the policy's probabilities, each (steps, actions)."""
    policy.set_training_mode(False)
    venv.seed(seed)
    observations, steps, masked, rng = venv.reset(), [], has_masks(venv), np.random.default_rng(seed)
    for _ in range(ceil(_STEPS / venv.num_envs)):
        rows = flat.flatten(observations)
        log_probs = flat.log_probs(policy, rows)
        allowed = get_action_masks(venv).astype(bool) if masked else np.ones(log_probs.shape, bool)
        steps.append((rows, allowed, chances := _chances([log_probs], allowed)))
        observations = venv.step(np.array([rng.choice(len(row), p=row) for row in chances]))[0]
    return tuple(map(np.concatenate, zip(*steps, strict=True)))


def _chances(batches_of_logits: list[np.ndarray], allowed: np.ndarray) -> np.ndarray:
    return softmax(np.where(allowed, np.concatenate(batches_of_logits), -np.inf), axis=1)


def _distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.abs(one - other).sum(1) / 2
