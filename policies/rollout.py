"""What a head remembers during one rollout, while its weights stand still."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

Keys = Sequence[bytes]
T = TypeVar("T")

MAX_STATES = 2**18  # twice a rollout of 64 environments by 2,048 steps; bounds memory in endless evaluation


def state_keys(rows: Tensor) -> list[bytes]:
    """A short key for each row of (batch, n), equal for equal rows."""
    return [sha256(row).digest() for row in rows.contiguous().numpy(force=True)]


def distinct(keys: Keys) -> dict[bytes, int]:
    """Each distinct key, with a row that has it."""
    return {key: row for row, key in enumerate(keys)}


def take(tensor: Tensor, rows: list[int]) -> Tensor:
    """`tensor[rows]`, which is slow, skipped in the common case of every row in order."""
    return (
        tensor if rows == list(range(len(tensor))) else tensor.index_select(0, torch.tensor(rows, device=tensor.device))
    )


class RolloutMemory:
    """Keeps results from a head's evaluation mode through the training that follows.

    SB3 collects rollouts in evaluation mode and updates in training mode. So a new rollout has begun when the head is
    in evaluation mode and has been trained, or its weights were changed in any other way.
    """

    def __init__(self, head: nn.Module, max_states: int = MAX_STATES) -> None:
        self._head, self._max_states = head, max_states
        self._weights = list(head.parameters())
        self._versions: list[tuple[int, int]] | None = None
        self._constants: Any = None
        self._rows: dict[bytes, Tensor] = {}

    def forget(self) -> None:
        self._versions, self._constants, self._rows = None, None, {}

    def refresh(self) -> None:
        """Forgets the last rollout if a new one has begun. Call it, or `constants`, first in every forward pass."""
        if self._head.training:
            self._versions = None  # fused optimisers change weights without counting versions
            return
        versions = [(weights._version, weights.data_ptr()) for weights in self._weights]
        if versions != self._versions or len(self._rows) > self._max_states:
            self.forget()
            self._versions = versions

    def constants(self, compute: Callable[[], T]) -> T:
        """What `compute` derives from the weights alone."""
        self.refresh()
        if self._head.training or torch.is_grad_enabled():
            return compute()
        if self._constants is None:
            self._constants = compute()
        return self._constants

    def rows(self, keys: Keys, compute: Callable[[list[int]], Tensor]) -> Tensor:
        """One row per key. `compute` gets the positions of the distinct keys that this rollout has not met."""
        new = {key: row for key, row in distinct(keys).items() if key not in self._rows}
        fresh = dict(zip(new, compute(list(new.values())), strict=True)) if new else {}
        if not self._head.training:
            self._rows.update(fresh)
        return torch.stack([fresh[key] if key in fresh else self._rows[key] for key in keys])
