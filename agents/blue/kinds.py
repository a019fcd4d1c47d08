"""The kinds of agent. What sets one apart is declared here, so that no other file tests for a name."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Kind:
    """
    Attributes:
        heads: Our policy head and value head, each `dbm` or `mlp`. None for SB3's own policy, and for references.
        rule: How a reference acts. A reference learns nothing, and never sets a study's target.
        is_own: Whether it is the user's code.
    """

    heads: tuple[str, str] | None = None
    rule: Literal["idle", "random", "scripted", "function"] | None = None
    is_own: bool = False

    @property
    def learns(self) -> bool:
        return self.rule is None

    @property
    def is_resumable(self) -> bool:
        """Whether a checkpoint holds all its state. A user's algorithm may have a replay buffer, or anything else."""
        return not (self.is_own and self.learns)

    @property
    def is_tunable(self) -> bool:
        """Whether hyperparameters apply."""
        return self.heads is not None

    @property
    def is_sampled(self) -> bool:
        return "dbm" in (self.heads or ())


KINDS = {
    "dbm": Kind(heads=("dbm", "dbm")),
    "dbm-policy": Kind(heads=("dbm", "mlp")),
    "dbm-value": Kind(heads=("mlp", "dbm")),
    "mlp": Kind(heads=("mlp", "mlp")),
    "stock": Kind(),
    "do-nothing": Kind(rule="idle"),
    "random": Kind(rule="random"),
    "scripted": Kind(rule="scripted"),
    "algorithm": Kind(is_own=True),
    "function": Kind(rule="function", is_own=True),
}
