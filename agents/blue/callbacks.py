"""When a rollout stops early, and how exploration fades."""

from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import ConstantSchedule

from .episode_log import EpisodeLog

HALVED_AFTER = 520  # steps of each environment


class StopAtLastEpisode(BaseCallback):
    """Ends a rollout early once the run has its episodes. A rollout that is complete anyway still gets its update."""

    model: Any

    def __init__(self, log: EpisodeLog, episodes: int) -> None:
        super().__init__()
        self.log, self.episodes = log, episodes

    def _on_step(self) -> bool:
        return len(self.log.episodes) < self.episodes or self.model.rollout_buffer.pos == self.model.n_steps - 1


def age(model: Any) -> float:
    """From 1 up. It does not depend on the run's length, so a short run is the start of a long one."""
    return 1 + model.num_timesteps / (model.n_envs * HALVED_AFTER)


def fade_exploration(model: Any, ent_coef: float, learning_rate: float) -> None:
    model.ent_coef, model.lr_schedule = ent_coef / age(model), ConstantSchedule(learning_rate / age(model) ** 0.35)
