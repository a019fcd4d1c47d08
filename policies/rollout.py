"""What a head remembers during one rollout, while its weights stand still."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import torch
from torch import nn

T = TypeVar("T")

MAX_STATES = 2**18  # twice a rollout of 64 environments by 2,048 steps; bounds memory in endless evaluation


class RolloutMemory:
    """Keeps results from a module's evaluation mode through the training that follows.

    SB3 collects rollouts in evaluation mode and updates in training mode. So a new rollout has begun when the module
    is in evaluation mode and has been trained, or its weights were changed in any other way.

    Attributes:
        known: What is remembered of each state, by its key.
    """

    def __init__(self, module: nn.Module, max_states: int = MAX_STATES) -> None:
        self._module, self._max_states = module, max_states
        self._weights = list(module.parameters())
        self.forget()

    def forget(self) -> None:
        self._versions: list[tuple[int, int]] | None = None
        self._constants: Any = None
        self.known: dict[Hashable, Any] = {}

    def refresh(self) -> None:
        """Forgets the last rollout if a new one has begun. Call it first in every forward pass."""
        if self._module.training:
            self._versions = None  # fused optimisers change weights without counting versions
            return
        versions = [(weights._version, weights.data_ptr()) for weights in self._weights]
        if versions != self._versions or len(self.known) > self._max_states:
            self.forget()
            self._versions = versions

    def constants(self, compute: Callable[[], T]) -> T:
        """What `compute` derives from the weights alone."""
        if self._module.training or torch.is_grad_enabled():
            return compute()
        if self._constants is None:
            self._constants = compute()
        return self._constants

    def rows(self, keys: Sequence[Hashable], compute: Callable[[list[int]], Any]) -> list[Any]:
        """One item per key. `compute` gets the positions of the distinct keys that this rollout has not met."""
        known = self.known
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            known = dict(known) if self._module.training else known
            known.update(zip(new, compute(list(new.values())), strict=True))
        return [known[key] for key in keys]
