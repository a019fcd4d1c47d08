"""Which states of entities are sampled when.

One call is cheaper than many, and on a QPU it is one wait in the queue. So a rollout begins by sampling the states
that it is likely to meet, and any room that is left in a submission goes to the next likeliest.
"""

from collections import deque
from collections.abc import Container, Hashable, Sequence

from torch import Tensor

from .states import States

EXPECTED_FOR = 3  # rollouts for which a state, once met, is sampled ahead of need
_REMEMBERED_FOR = 64  # and for which it may fill spare room

Visible = dict[Hashable, Tensor]  # the visible units of states, by key


class Forecast:
    """The states that one head has met in recent rollouts."""

    def __init__(self) -> None:
        self.expected_for = EXPECTED_FOR
        self._met: deque[Visible] = deque([{}], maxlen=_REMEMBERED_FOR)  # the latest rollout first

    @property
    def is_in_use(self) -> bool:
        return any(self._met)

    def begin_rollout(self) -> Visible:
        """The states to sample ahead of need."""
        expected = {key: units for met in list(self._met)[: self.expected_for] for key, units in met.items()}
        self._met.appendleft({})
        return expected

    def meet(self, states: States) -> None:
        met = self._met[0]
        met.update({key: states.visible[row] for row, key in enumerate(states.keys) if key not in met})

    def orders(self, needed: Visible, known: Sequence[Container[Hashable]], capacity: int) -> list[Visible]:
        """What each head should sample, given what it has `known`, so that all fill a multiple of `capacity` rows."""
        orders = [{key: units for key, units in needed.items() if key not in own} for own in known]
        spare = -sum(map(len, orders)) % capacity
        for key, units in (state for met in self._met for state in met.items()):
            lacking = [order for order, own in zip(orders, known, strict=True) if key not in own and key not in order]
            if not spare or len(lacking) > spare:
                break
            spare -= len(lacking)
            for order in lacking:
                order[key] = units
        return orders
