"""Times whole `train` calls, set-up and checkpoints included."""

import os
import tempfile
from collections.abc import Mapping
from functools import partial
from typing import Any

from ...agents import RunSettings, train
from ...envs import primaite
from ...envs.primaite.installation import PYTHON_VARIABLE, Installation
from .measure import BenchOptions, race

UNIT = "s/episode"


def seconds_per_episode(contenders: Mapping[str, Mapping[str, Any]], rounds: int, **shared: Any) -> dict[str, float]:
    """Median wall time of an episode, for each contender's settings over the `shared` ones."""
    settings = {name: RunSettings.parse(shared | dict(own)) for name, own in contenders.items()}
    with tempfile.TemporaryDirectory() as folder:
        seconds = race({name: partial(train, each, folder, force=True) for name, each in settings.items()}, rounds)
    return {name: seconds[name] / each.episodes for name, each in settings.items()}


def primaite_2(options: BenchOptions) -> Installation | None:
    """Real PrimAITE 2.0.0, if the options or the environment point to it."""
    if not (options.primaite_python or os.environ.get(PYTHON_VARIABLE)):
        return None
    found = primaite.find_primaite(options.primaite_python)
    return found if found.version == "2.0.0" else None
