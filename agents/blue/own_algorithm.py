"""The learner of a user's own Stable-Baselines3 algorithm, which gets none of our aids."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import FlattenExtractor

from ...common.errors import InputError, RunError
from ...envs.factory import layout_of
from .checkpoint import Arrays, read_checkpoint
from .episode_log import EpisodeLog
from .interface import Interface
from .matching import check_same_meaning
from .run import Run
from .settings import RunSettings

_GUESSED_EPISODE_STEPS = 200  # until one has ended, for schedules that ask how far training has come


class OwnAlgorithm:
    """A `Learner`. It stores only its policy's weights, since we cannot know what else the algorithm holds."""

    sampler = None

    def __init__(self, settings: RunSettings, log: EpisodeLog) -> None:
        self.settings, self.log, self._episode_steps = settings, log, layout_of(log).episode_steps
        algorithm = settings.load_code("algorithm")
        options = _with_default_policy(settings.algorithm_options, algorithm, log.observation_space)
        try:
            self.model: BaseAlgorithm = algorithm(env=log, seed=settings.seed, device=settings.device, **options)
        except (TypeError, ValueError, AssertionError) as error:  # SB3 asserts what it takes
            raise InputError(f"{settings.own_code} cannot be built for {settings.env}: {error}") from error
        if not isinstance(self.model, BaseAlgorithm):
            raise InputError(f"{settings.own_code} is not a Stable-Baselines3 algorithm.")
        self.callbacks: list[BaseCallback] = []

    @property
    def updated(self) -> bool:
        return self.model._n_updates > 0

    def start_from(self, run: Run) -> None:
        if conflicts := run.settings.conflicts_with(self.settings, only={"agent", "own_code"}):
            raise InputError(f"The model in {run.path} is another algorithm's: its {conflicts[0]}.")
        check_same_meaning(run, self.settings, Interface.of(self.log))
        arrays, _ = read_checkpoint(run.path)
        weights = {name[4:]: torch.from_numpy(array) for name, array in arrays.items() if name.startswith("own.")}
        try:
            self.model.policy.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(f"The model in {run.path} does not fit {self.settings.own_code}: {error!s:.200}") from None

    def advance(self, logger: Logger) -> None:
        """Learns on until an episode has ended, exactly as one unbroken `learn` would."""
        lengths = [episode.steps for episode in self.log.episodes[-100:]] or [_GUESSED_EPISODE_STEPS]
        steps = self._episode_steps or np.mean(lengths)
        planned = int(steps * self.settings.episodes * (len(self.log.defenders) or 1))
        self.model.set_logger(logger)
        with suppress(_Pause):
            self.model.learn(
                max(planned - self.model.num_timesteps, 1),
                [*self.callbacks, _UntilAnEpisodeEnds(self.log, self.settings.episodes)],
                log_interval=None,  # pyright: ignore[reportArgumentType]
                reset_num_timesteps=False,
            )
        if not self.is_finite():
            raise RunError(f"The weights of {self.settings.own_code} are not finite, so training stopped.")

    def actor(self, deterministic: bool) -> Callable[[Any], np.ndarray]:
        memory: dict[int, Any] = {}  # a recurrent policy's, by the number of its episode

        def act(observations: Any) -> np.ndarray:
            masks: Any = {"action_masks": get_action_masks(self.log)} if isinstance(self.model, MaskablePPO) else {}
            episode = len(self.log.episodes)
            actions, memory[episode] = self.model.predict(
                observations, memory.get(episode), None, deterministic, **masks
            )
            return actions

        return act

    def is_finite(self) -> bool:
        return all(weights.detach().isfinite().all() for weights in self.model.policy.parameters())

    def arrays(self) -> Arrays:
        return {f"own.{name}": tensor.cpu().numpy() for name, tensor in self.model.policy.state_dict().items()}

    def restore(self, run: Run) -> None:
        raise InputError(f"{run.path} cannot be carried on, since a replay buffer and the like are not stored.")


def _with_default_policy(options: dict[str, Any], algorithm: Any, space: spaces.Space) -> dict[str, Any]:
    prefix = "MultiInput" if isinstance(space, spaces.Dict) else "Mlp"
    policies = [name for name in getattr(algorithm, "policy_aliases", ()) if name.startswith(prefix)]
    options = ({"policy": policies[0]} if policies else {}) | options
    if options.get("policy") == "MlpLstmPolicy":
        options["policy_kwargs"] = {"features_extractor_class": _Flatten} | options.get("policy_kwargs", {})
    return options


class _Flatten(FlattenExtractor):
    """SB3 counts the features of discrete spaces in a NumPy integer, which torch's LSTM refuses."""

    @property
    def features_dim(self) -> int:
        return int(super().features_dim)


class _Pause(Exception):
    """Leaves `learn` between an update and the next rollout, where a callback's False would cost that rollout."""


class _UntilAnEpisodeEnds(BaseCallback):
    model: Any

    def __init__(self, log: EpisodeLog, wanted: int) -> None:
        super().__init__()
        self.log, self.wanted, self.before = log, wanted, len(log.episodes)

    def _on_rollout_start(self) -> None:
        if len(self.log.episodes) > self.before:
            raise _Pause

    def _on_step(self) -> bool:
        """The last episode ends training at once, but a rollout that it completes still gets its update."""
        buffer = getattr(self.model, "rollout_buffer", None)
        return len(self.log.episodes) < self.wanted or buffer is None or buffer.pos == buffer.buffer_size - 1
