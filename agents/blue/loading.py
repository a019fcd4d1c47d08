"""Putting a stored agent to use."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from stable_baselines3.common.vec_env import DummyVecEnv

from ...common.errors import InputError
from ...common.settings import fold
from ...envs.spec import EnvSpec
from .episode_log import EpisodeLog
from .interface import EnvOnDemand, Interface
from .matching import load_weights, trained_interface
from .models import make_model
from .own_algorithm import OwnAlgorithm
from .run import Run
from .settings import RunSettings


def for_use(run: Run, changes: Mapping[str, Any]) -> tuple[RunSettings, EnvSpec]:
    """How and where to play a stored agent, under `changes`. The GPU and QPU time must be asked for anew."""
    changes = RunSettings.read(**changes).given
    spec = run.spec_under(changes)
    options = {name: value for name, value in run.settings.sampler_options.items() if fold(name) != "ledger"}
    own = {"n_envs": 1, "device": "cpu", "qpu_budget": None, "sampler_options": options}
    if changes.get("sampler", run.settings.sampler) != run.settings.sampler:
        own |= {"sampler_options": {}, "solver": None}
    return run.settings.with_changes(**own | changes | spec.settings.given).resolved(), spec


def load_model(run: Run | str | Path, **changes: Any) -> Any:
    """A run's trained agent as an SB3 model, rebuilt without unpickling anything.

    Its own environment is opened only if the model's `get_env()` is played.

    Args:
        run: The run or its folder.
        **changes: Settings to replace, such as `env` or `sampler`.
    """
    run = run if isinstance(run, Run) else Run(run)
    if not run.settings.kind.learns:
        raise InputError(f"{run.path} is a run of `{run.settings.agent}`, which has no model.")
    settings, spec = for_use(run, changes)
    first = None
    if spec.identity() == run.scenario_id:
        interface = trained_interface(run, settings)
    else:
        with closing(spec.open_vec(1)) as venv:
            interface, first = Interface.of(venv), venv.reset()
    venv = DummyVecEnv([lambda: EnvOnDemand(interface, spec.open)] * settings.n_envs)
    if settings.kind.is_own:
        (learner := OwnAlgorithm(settings, EpisodeLog(venv))).start_from(run)
        return learner.model
    model = make_model(settings, venv)
    if load_weights(model, run, settings, interface)[1] and first is not None:
        policy: Any = model.policy
        policy.states(policy.obs_to_tensor(first)[0])  # the heads take the first state that they see as the one at rest
    return model
