# pyright: reportMissingImports=false
"""The configuration of each episode of a PrimAITE 3 or 4 scenario."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any

from primaite.session.episode_schedule import build_scheduler
from primaite.session.io import PrimaiteIO

MAX_KEPT_VARIANTS = 32


class Episodes:
    """PrimAITE's scheduler, with logs switched off unless they are wanted.

    A schedule parses its YAML again for every episode, so the variants of a short one are kept.
    """

    def __init__(self, scenario: Path, logs: bool) -> None:
        self._scheduler, self._logs = build_scheduler(scenario), logs
        schedule = getattr(self._scheduler, "schedule", {0: ()})
        self._variants = [tuple(schedule[episode]) for episode in range(len(schedule))]
        examples = {variant: episode for episode, variant in enumerate(self._variants)}
        few = len(examples) <= MAX_KEPT_VARIANTS
        self._kept = {variant: self._load(episode) for variant, episode in examples.items()} if few else {}

    def __call__(self, episode: int) -> dict[str, Any]:
        return copy.deepcopy(self._kept[self._files(episode)]) if self._kept else self._load(episode)

    def variant(self, episode: int) -> str | None:
        """The names of the files that the schedule gives this episode, such as `greens_0+reds_1`."""
        return "+".join(str(Path(file).with_suffix("")) for file in self._files(episode)) or None

    def common_length(self) -> int | None:
        """Steps in an episode, if every variant is known to state the same number."""
        lengths = {config["game"].get("max_episode_length") for config in self._kept.values()}
        return lengths.pop() if len(lengths) == 1 else None

    def _files(self, episode: int) -> tuple[str, ...]:
        return self._variants[episode % len(self._variants)]

    def _load(self, episode: int) -> dict[str, Any]:
        config = self._scheduler(episode)
        if not self._logs:
            fields = PrimaiteIO.Settings.model_fields
            config["io_settings"] = {name: False for name, field in fields.items() if field.annotation is bool}
        return config
