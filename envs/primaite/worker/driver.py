"""What the worker needs from each generation of PrimAITE."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from numpy.typing import NDArray

IDLE_LABEL = "_do-nothing"  # ends the name of the log of an episode in which Blue did nothing


class Refusal(Exception):
    """The bridge cannot serve this installation or scenario. The message is shown as it is."""


class Driver(Protocol):
    """One open scenario. Randomness comes from the global generators, which the service seeds."""

    def describe(self) -> dict[str, Any]:
        """The episode length, and the spaces and names of each of the `defenders`, as JSON data."""
        ...

    def check_actions(self) -> None:
        """Raises if a defender has an action that would stop PrimAITE."""
        ...

    def forget(self) -> None:
        """Drops whatever earlier episodes would pass on to the next, so that a seed decides all of it."""
        ...

    def reset(self, episode: int) -> str | None:
        """Starts an episode and names its variant. `episode` counts from 1, and picks the entry of a schedule."""
        ...

    def step(self, actions: dict[str, int | None]) -> tuple[list[float], bool]:
        """These defenders' rewards, and whether the episode has run out. None, or no action, is doing nothing."""
        ...

    def observe(self, defender: str) -> list[NDArray[Any]]:
        """Its observation, in the type of its space, and then its mask of booleans if it has masks."""
        ...

    def details(self) -> dict[str, Any]:
        """What the last step did, as JSON data."""
        ...

    def close(self) -> None: ...
