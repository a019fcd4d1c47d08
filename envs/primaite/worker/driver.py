"""What the worker needs from each generation of PrimAITE."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Refusal(Exception):
    """The bridge cannot serve this installation or scenario. The message is shown as it is."""


class Driver(Protocol):
    """One open scenario. Randomness comes from the global generators, which the service seeds."""

    def describe(self) -> dict[str, Any]:
        """Spaces, names and episode length, as JSON data."""
        ...

    def forget(self) -> None:
        """Drops whatever earlier episodes would pass on to the next, so that a seed decides all of it."""
        ...

    def reset(self, episode: int) -> NDArray[Any]:
        """The first observation. `episode` counts from 1, and picks the entry of a schedule."""
        ...

    def step(self, action: int) -> tuple[NDArray[Any], float, bool]:
        """The observation, the reward, and whether the episode has run out."""
        ...

    def action_mask(self) -> NDArray[Any] | None:
        """Shape (actions,), or None when the scenario has no masks."""
        ...

    def close(self) -> None: ...
