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
from .env import Seat
from .session import Session, Turn


class PrimaiteVecEnv(DummyVecEnv):
    """`n_envs` copies of a `Session`, which takes the other arguments. One worker's failure closes them all.

    Each defender of each copy is a row, in its team's spaces: with D defenders, copy c has rows cD to cD + D - 1, which
    end their episodes together. After `seed(K)`, copy c has the seed K + c.

    Attributes:
        defenders: Their names.
    """

    def __init__(self, scenario: str | Path, n_envs: int, *, details: bool = False, **options: Any) -> None:
        if n_envs < 1:
            raise InputError(f"n_envs must be at least 1, not {n_envs}.")
        self.sessions: list[Session] = []
        with self._closing_on_failure(), ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda _: self.sessions.append(Session(scenario, **options)), range(n_envs)))
        self.defenders = [defender.name for defender in self.sessions[0].defenders]
        self._team, size = self.sessions[0].team, len(self.defenders)
        self._seats = [Seat(session, member, details=details) for session in self.sessions for member in range(size)]
        super().__init__([lambda seat=seat: seat for seat in self._seats])

    @property
    def layout(self) -> Layout:
        return self._seats[0].layout

    def reset(self) -> np.ndarray:
        with self._closing_on_failure():
            for session, seed in zip(self.sessions, self._seeds, strict=False):
                session.start_reset(seed)
            self._reset_seeds()
            turns = [session.finish() for session in self.sessions]
        self.reset_infos = [info for turn in turns for info in turn.infos]
        return self._observations(turns)

    def step_async(self, actions: np.ndarray) -> None:
        details = any(seat.details for seat in self._seats)
        own = [self._team.own_action(seat.member, action) for seat, action in zip(self._seats, actions, strict=True)]
        for copy, session in enumerate(self.sessions):
            session.start_step(own[self._rows(copy)], details=details)

    def step_wait(self) -> VecEnvStepReturn:
        with self._closing_on_failure():
            turns = [session.finish() for session in self.sessions]
            observations = self._observations(turns)
            ended = np.array([turn.truncated for turn in turns for _ in self.defenders])
            infos = [info | {"TimeLimit.truncated": turn.truncated} for turn in turns for info in turn.infos]
            for row in np.flatnonzero(ended):
                infos[row]["terminal_observation"] = observations[row].copy()
            finished = [copy for copy, turn in enumerate(turns) if turn.truncated]
            for copy in finished:
                self.sessions[copy].start_reset()
            for copy in finished:
                first = self.sessions[copy].finish()
                observations[self._rows(copy)] = self._observations([first])
                self.reset_infos[self._rows(copy)] = first.infos
        return observations, np.array([reward for turn in turns for reward in turn.rewards]), ended, infos

    def close(self) -> None:
        for session in self.sessions:
            session.worker.hang_up()
        for session in self.sessions:
            session.close()

    def _rows(self, copy: int) -> slice:
        return slice(copy * len(self.defenders), (copy + 1) * len(self.defenders))

    def _observations(self, turns: list[Turn]) -> np.ndarray:
        return np.array([self._team.observation(*own) for turn in turns for own in enumerate(turn.observations)])

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (InputError, RunError):
            self.close()
            raise
