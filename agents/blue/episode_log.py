"""The record of true returns, which stands next to the environments and before any aid."""

import time
from typing import Any

import numpy as np
from numba.core import event
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from ...common.errors import RunError
from ...envs.factory import layout_of
from .episodes import Episode

ENDLESS_STEPS = 100_000  # where an environment has no time limit, an agent can settle on never ending an episode

_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def _now() -> float:
    """A clock that stands still while kernels compile or load, which is no episode's cost."""
    return time.perf_counter() - (_compiling.duration if _compiling.done else 0.0)


class EpisodeLog(VecEnvWrapper):
    """Records each episode's own undiscounted return. SB3's VecMonitor would sum it in float32.

    Attributes:
        defenders: The names of a team, whose members are neighbouring rows and share an episode. Empty for one alone.
    """

    def __init__(self, venv: VecEnv) -> None:
        super().__init__(venv)
        self.episodes: list[Episode] = []
        self._returns, self._steps = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._clock = _now()
        names = list(dict.fromkeys(venv.get_attr("defender"))) if venv.has_attr("defender") else []
        self.defenders: list[str] = names if len(names) > 1 else []
        registered = venv.get_attr("spec")[0] if venv.has_attr("spec") else None
        time_limit = layout_of(venv).episode_steps or getattr(registered, "max_episode_steps", None)
        self._most_steps = max(ENDLESS_STEPS, time_limit or 0)

    def reset(self) -> VecEnvObs:
        observations = self._checked(self.venv.reset())
        self._returns[:], self._steps[:], self._clock = 0, 0, _now()
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        self._returns += rewards
        self._steps += 1
        if np.count_nonzero(dones):
            if not np.isfinite(self._returns).all():
                raise RunError(f"The environment gave a reward that is not finite in episode {len(self.episodes) + 1}.")
            before, self._clock = self._clock, _now()
            games = np.flatnonzero(dones).reshape(-1, len(self.defenders) or 1)
            for rows in games:
                returns, seconds = self._returns[rows], (self._clock - before) / len(games)
                by_defender = dict(zip(self.defenders, returns.tolist(), strict=False))
                variant = infos[rows[0]].get("variant")
                self.episodes.append(
                    Episode(
                        int(self._steps[rows[0]]), float(returns.mean()), seconds, variant and str(variant), by_defender
                    )
                )
            self._returns[dones], self._steps[dones] = 0, 0
        elif self._steps[0] > self._most_steps:
            raise RunError(
                f"An episode had not ended after {self._most_steps:,} steps, and the environment has no time limit. "
                "Register it with `max_episode_steps`."
            )
        return self._checked(observations), rewards, dones, infos

    def _checked(self, observations: Any) -> VecEnvObs:
        for part in observations.values() if isinstance(observations, dict) else (observations,):
            if part.dtype.kind == "f" and not np.isfinite(part).all():
                raise RunError(
                    f"The environment gave an observation that is not finite in episode {len(self.episodes) + 1}."
                )
        return observations
