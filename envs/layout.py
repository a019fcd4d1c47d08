"""What an environment can tell about its actions and observations, beyond their spaces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Layout:
    """Names and structure of a discrete-action environment, found as its `layout` attribute.

    Attributes:
        action_names: One readable name per action.
        action_fields: Shape (actions, fields). Column 0 is the action's kind (nothing, node, firewall, ...); the other
            columns are its arguments (which node, which operation, ...). Within a column, equal codes mean the same
            thing. Codes count from 0, and -1 marks a field that the action lacks.
        idle_action: The action that does nothing, if there is one.
        episode_steps: Steps in an episode, if that is fixed.
        observation_names: One name per entry of the flat observation; empty when unknown.
    """

    action_names: Sequence[str]
    action_fields: NDArray[np.int64]
    idle_action: int | None
    episode_steps: int | None
    observation_names: Sequence[str] = ()
