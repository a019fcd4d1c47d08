"""Several PrimAITE workers that start, step and reset at the same time."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from ...common.errors import InputError, RunError
from ..layout import Layout
from .env import PrimaiteEnv


class PrimaiteVecEnv(DummyVecEnv):
    """`n_envs` copies of a `PrimaiteEnv`, which takes the other arguments. One worker's failure closes them all."""

    def __init__(
        self,
        scenario: str | Path,
        n_envs: int,
        *,
        training_config: str | Path | None = None,
        python: str | Path | None = None,
        logs: bool = False,
    ) -> None:
        if n_envs < 1:
            raise InputError(f"n_envs must be at least 1, not {n_envs}.")
        self._bridges: list[PrimaiteEnv] = []

        def start(_: int) -> None:
            self._bridges.append(PrimaiteEnv(scenario, training_config=training_config, python=python, logs=logs))

        with self._closing_on_failure(), ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(start, range(n_envs)))
        super().__init__([lambda bridge=bridge: bridge for bridge in self._bridges])

    @property
    def layout(self) -> Layout:
        return self._bridges[0].layout

    def reset(self) -> np.ndarray:
        with self._closing_on_failure():
            for bridge, seed in zip(self._bridges, self._seeds, strict=True):
                bridge.start_reset(seed)
            self._reset_seeds()
            return np.stack([bridge.finish()[0] for bridge in self._bridges])

    def step_async(self, actions: np.ndarray) -> None:
        for bridge, action in zip(self._bridges, actions, strict=True):
            bridge.start_step(action)

    def step_wait(self) -> VecEnvStepReturn:
        with self._closing_on_failure():
            observations, rewards, ended = map(np.array, zip(*(b.finish() for b in self._bridges), strict=True))
            infos: list[dict[str, Any]] = [{"TimeLimit.truncated": bool(flag)} for flag in ended]
            finished = np.flatnonzero(ended)
            for index in finished:
                infos[index]["terminal_observation"] = observations[index].copy()
                self._bridges[index].start_reset()
            for index in finished:
                observations[index] = self._bridges[index].finish()[0]
        return observations, rewards, ended, infos

    def close(self) -> None:
        for bridge in self._bridges:
            bridge.worker.hang_up()
        for bridge in self._bridges:
            bridge.close()

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (InputError, RunError):
            self.close()
            raise
