"""A table of every step of an evaluation: what the agent did, what else it weighed, and why."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from ...common.errors import InputError
from ...common.ownership import FileKind
from ...common.spreadsheet import as_csv
from ...common.storage import write_file
from ...envs.factory import layout_of
from .flat import FlatObservations, use_mean_field
from .learners import Learner
from .reasons import Explainer, Reason

TRACE = FileKind("a trace", rb"\Aepisode,step,action,probability,reward,runner_up_1,")

_N_RUNNERS_UP, _N_REASONS = 2, 3
_FORBIDDEN = -1e7  # masked logits lie below this


class _Step(NamedTuple):
    episode: int
    number: int
    defender: str | None
    changed: np.ndarray  # the entries that differ from the first observation's, which in a network are few
    values: np.ndarray
    action: int
    reward: float
    probabilities: dict[int, float]  # of the action, and then of the runners-up
    forbidden: np.ndarray


def check_trace(path: Path, force: bool) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: a trace is a .csv file.")
    TRACE.check_replaceable(path, force=force)
    path.parent.mkdir(parents=True, exist_ok=True)


class Tracer(VecEnvWrapper):
    """Records the steps that `learner` plays through it, in one game. Several defenders have a row each.

    Probabilities need a policy with an action distribution, and reasons one that also has no memory.
    """

    def __init__(self, venv: VecEnv, learner: Learner) -> None:
        super().__init__(venv)
        self._policy: Any = getattr(getattr(learner, "model", None), "policy", None)
        self._distribution = getattr(self._policy, "action_dist", None)
        self._layout = layout_of(venv)
        has_reasons = self._distribution and not isinstance(self._policy, RecurrentActorCriticPolicy)
        self._flat = FlatObservations(venv.observation_space, self._layout) if has_reasons else None
        self._defenders = venv.get_attr("defender") if venv.num_envs > 1 else [None]
        self._steps: list[_Step] = []
        self._episode = self._number = 0
        self._first: np.ndarray | None = None

    def reset(self) -> Any:
        self._episode, self._number = self._episode + 1, 0
        return self._note(self.venv.reset())

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions.tolist()
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        self._number += 1
        for row, (defender, action) in enumerate(zip(self._defenders, self._actions, strict=True)):
            reward = float(str(rewards[row]))  # a float32's own digits
            chances = self._chances(row, action)
            self._steps.append(_Step(self._episode, self._number, defender, *self._seen[row], action, reward, *chances))
        return self._note(observations), rewards, dones, infos

    def write(self, path: Path, progress: Callable[[int, int], None] | None = None) -> None:
        """Writes the CSV file. It leaves a DBM at mean field, so that reasons hold no noise and cost no QPU time."""
        explainer = self._explainer(self._flat) if self._flat else None
        known: dict[tuple[Any, ...], list[Reason]] = {}
        rows = []
        for position, step in enumerate(self._steps):
            case = (step.action, step.changed.tobytes(), step.values.tobytes(), step.forbidden.tobytes())
            if explainer and case not in known:
                allowed = np.ones(len(self._layout.action_names), bool)
                allowed[step.forbidden] = False
                known[case] = explainer.reasons(position, step.action, allowed)
            rows.append(self._row(step, known.get(case, [])))
            if progress:
                progress(len(rows), len(self._steps))
        write_file(path, as_csv(rows))

    def _chances(self, row: int, action: int) -> tuple[dict[int, float], np.ndarray]:
        """SB3 keeps the distribution that the action was drawn from, so no sampler is asked twice."""
        if not self._distribution:
            return {}, np.empty(0, int)
        log_probs = self._distribution.distribution.logits[row].cpu()
        best = log_probs.topk(min(_N_RUNNERS_UP + 1, len(log_probs))).indices.tolist()
        ranked = [action, *(each for each in best if log_probs[each] > _FORBIDDEN)]
        return {each: float(log_probs[each].exp()) for each in ranked}, np.flatnonzero(log_probs <= _FORBIDDEN)

    def _note(self, observations: Any) -> Any:
        rows = self._flat.flatten(observations) if self._flat else np.empty((self.num_envs, 0))
        self._first = rows[0] if self._first is None else self._first
        self._seen = [(changed := np.flatnonzero(row != self._first), row[changed]) for row in rows]
        return observations

    def _explainer(self, flat: FlatObservations) -> Explainer:
        assert self._first is not None
        use_mean_field(self._policy)
        varying = np.unique(np.concatenate([step.changed for step in self._steps]))
        seen = np.tile(self._first[varying], (len(self._steps), 1))
        for row, step in zip(seen, self._steps, strict=True):
            row[np.searchsorted(varying, step.changed)] = step.values
        return Explainer(partial(flat.log_probs, self._policy), flat.names, self._first, varying, seen)

    def _row(self, step: _Step, reasons: list[Reason]) -> dict[str, Any]:
        names = self._layout.action_names
        row = {"episode": step.episode, "step": step.number, "action": names[step.action]}
        row |= {"probability": _rounded(step.probabilities.get(step.action)), "reward": step.reward}
        runners_up = [(names[action], share) for action, share in step.probabilities.items() if action != step.action]
        for column, measure, ranked, count in (
            ("runner_up", "probability", runners_up, _N_RUNNERS_UP),
            ("reason", "weight", reasons, _N_REASONS),
        ):
            for rank in range(count):
                name, value = ranked[rank] if rank < len(ranked) else (None, None)
                row |= {f"{column}_{rank + 1}": name, f"{column}_{rank + 1}_{measure}": _rounded(value)}
        return row | ({"defender": step.defender} if step.defender else {})


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")
