"""What an environment can tell about its actions and observations, beyond their spaces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Sign(NamedTuple):
    """An entity has `feature` while entry `entry` of the flat observation lies from `low` to `high`.

    The defaults read a one-hot entry. A feature with several signs is on when any of them is.
    """

    feature: str
    entry: int
    low: float = 1
    high: float = 1


class Entity(NamedTuple):
    """One thing in a network, such as a node, a service, a link or a firewall rule.

    Attributes:
        kind: Entities of a kind share their weights, feature by feature.
        name: Unique within the kind. It is shown to people, and never decides which weights are shared.
        signs: What the observation shows of it. A feature's name must mean the same in every network.
        traits: Features that it always has, such as being a server.
    """

    kind: str
    name: str
    signs: Sequence[Sign] = ()
    traits: Sequence[str] = ()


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
        entities: What the network is made of. Without any, the whole observation is one entity.
        operations: With entities, what each action does, whatever it does it to, such as "patch service". Actions with
            the same operation share their weights, so the name must mean the same in every network.
        roles: By role (target, source, destination, rule), the position in `entities` of the entity that each action
            names in it, or -1. Each has shape (actions,).
        at_rest: A flat observation of the network at work and unharmed, if an episode's first is not one.
    """

    action_names: Sequence[str]
    action_fields: NDArray[np.int64]
    idle_action: int | None
    episode_steps: int | None
    observation_names: Sequence[str] = ()
    entities: Sequence[Entity] = ()
    operations: Sequence[str] = ()
    roles: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)
    at_rest: Sequence[float] = ()
