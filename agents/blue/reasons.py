"""Which observations favoured an action: found by changing one at a time and asking the policy again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

MAX_CANDIDATES = 32  # variables that are tried at each step, the most unusual first
_QUANTILES = (1 / 6, 1 / 2, 5 / 6)  # of a variable's other values, which stand for them all
_SMALLEST_WEIGHT = 0.01


class Reason(NamedTuple):
    """`weight` is how far the action's log-odds fall, on average, if this took the value it had at another step."""

    name: str
    weight: float


class _Variable:
    """An entry of the observation, or the entries `NAME = VALUE` of one name, which change together.

    Attributes:
        values: The distinct values that it took, shape (values, entries).
        value_at: Its row of `values` at each step, shape (steps,).
        rarity: For each value, the share of steps at which it had another.
    """

    def __init__(self, entries: np.ndarray, seen: np.ndarray) -> None:
        self.entries = entries
        self.values, self.value_at, self._counts = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
        self.rarity = 1 - self._counts / len(seen)
        self._others: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def others(self, value: int) -> tuple[np.ndarray, np.ndarray]:
        """A few other values, and the share of all steps that each stands for."""
        if value not in self._others:
            steps_up_to = np.where(np.arange(len(self._counts)) == value, 0, self._counts).cumsum()
            picks = np.searchsorted(steps_up_to, np.multiply(_QUANTILES, steps_up_to[-1]))
            rows, repeats = np.unique(picks, return_counts=True)
            self._others[value] = self.values[rows], self.rarity[value] * repeats / len(_QUANTILES)
        return self._others[value]


class Explainer:
    """Explains the steps of an evaluation by what else its observations showed.

    Args:
        logits: The policy: observations (batch, entries) to logits (batch, actions).
        names: One for each entry.
        first: The first observation, shape (entries,).
        varying: The entries that ever differed from it, in order.
        seen: Their values at every step, shape (steps, varying).
    """

    def __init__(
        self,
        logits: Callable[[np.ndarray], np.ndarray],
        names: Sequence[str],
        first: np.ndarray,
        varying: np.ndarray,
        seen: np.ndarray,
    ) -> None:
        self._logits, self._names, self._first, self._varying, self._seen = logits, names, first, varying, seen
        columns = defaultdict(list)
        for column, entry in enumerate(varying.tolist()):
            name = names[int(entry)]
            columns[name.rpartition("=")[0].strip() or name].append(column)
        self._variables = [_Variable(varying[own], seen[:, own]) for own in columns.values()]

    def reasons(self, step: int, action: int, allowed: np.ndarray) -> list[Reason]:
        """The strongest first. `allowed` (actions,) is the step's mask, which stays as it was."""
        rivals = allowed & (np.arange(len(allowed)) != action)
        if not (self._variables and rivals.any()):
            return []
        observation = self._first.copy()
        observation[self._varying] = self._seen[step]
        candidates = sorted(self._variables, key=lambda each: -each.rarity[each.value_at[step]])[:MAX_CANDIDATES]
        others = [each.others(each.value_at[step]) for each in candidates]
        owners = np.repeat(np.arange(len(candidates)), [len(shares) for _, shares in others])
        changed = np.tile(observation, (len(owners) + 1, 1))
        for number, (candidate, (values, _)) in enumerate(zip(candidates, others, strict=True)):
            changed[np.flatnonzero(owners == number)[:, None], candidate.entries] = values
        logits = self._logits(changed)
        log_odds = logits[:, action] - np.asarray(logsumexp(logits[:, rivals], axis=1))
        weights = np.bincount(owners, (log_odds[-1] - log_odds[:-1]) * np.concatenate([s for _, s in others]))
        return [
            Reason(self._describe(candidates[number].entries, observation), float(weights[number]))
            for number in np.argsort(-weights, kind="stable")
            if weights[number] >= _SMALLEST_WEIGHT
        ]

    def _describe(self, entries: np.ndarray, observation: np.ndarray) -> str:
        named = [(self._names[int(entry)], observation[entry]) for entry in entries.tolist()]
        if hot := [name for name, value in named if "=" in name and value == 1]:
            return " and ".join(hot)
        return " and ".join(
            f"not {name}" if "=" in name and not value else f"{name} = {value:g}" for name, value in named
        )
