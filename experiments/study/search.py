"""One agent's Optuna search, which can be replayed from stored trials."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ...agents import RunSettings
from ...agents.blue.search_space import suggest_settings
from ...common.errors import InputError

try:
    import optuna
except ImportError:
    raise InputError("Tuning needs Optuna. Install it with: pip install 'qblue[tune]'") from None


@dataclass
class Trial:
    """
    Attributes:
        number: From 0, which is the defaults.
        settings: What it changes.
        parameters: The values that Optuna drew, from which `settings` follow.
        score: The mean return over all episodes and seeds; see `Tuning.ranges` for several scenarios. None until
            every run has finished.
        final_level: The mean of its runs' final levels.
    """

    number: int
    settings: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    score: float | None = None
    final_level: float | None = None
    error: str | None = None


class Search:
    """Proposes values for the settings that `base` leaves open."""

    def __init__(self, base: RunSettings, scope: str) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._base = base
        self._space = "paper" if scope == "learning-rate" else base.preset
        self._study = optuna.create_study(direction="maximize")
        self._waiting: dict[int, optuna.Trial] = {}
        if not self._suggest(optuna.create_study().ask()):
            raise InputError(f"There is nothing to tune for {base.agent}: every setting in the search is given.")

    def ask(self, number: int, stored: Trial | None) -> Trial:
        """A new trial or, when resuming, the stored one again."""
        if number == 0:
            return Trial(0)
        if stored:
            self._study.enqueue_trial(stored.parameters)
        self._study.sampler = optuna.samplers.TPESampler(seed=number)  # so that resuming repeats no draw
        drawn = self._waiting[number] = self._study.ask()
        settings = self._suggest(drawn)
        return Trial(number, stored.settings if stored else settings, drawn.params)

    def tell(self, trials: Iterable[Trial]) -> None:
        for trial in trials:
            if drawn := self._waiting.pop(trial.number, None):
                # A failure counts as the worst of scores, which steers the search away from settings that diverge.
                self._study.tell(drawn, -float("inf") if trial.score is None else trial.score)

    def _suggest(self, trial: optuna.Trial) -> dict[str, Any]:
        suggested = suggest_settings(trial, self._space)
        given = self._base.given
        return {name: value for name, value in suggested.items() if name not in given}
