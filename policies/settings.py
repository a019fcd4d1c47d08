"""How heads are built. Plain data, so that SB3 stores it as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self


@dataclass(frozen=True)
class HeadSettings:
    """
    Attributes:
        hidden: Units in each hidden layer.
        n_reads: Reads per sampled state.
        estimator: How free energies follow from reads: `marginals`, or the published `truncated`.
        centred: Learn weights between centred units: hidden units around one half, and visible units around the first
            state seen. It is the same family of models, but what never varies no longer drives every update.
        level_actions: Count each action's couplings from their mean over actions, and its bias from the free energy
            that they give undecided units. Otherwise strong couplings favour an action in every state, even couplings
            that were learned from its penalties.
        coupling_limit: The most that the spectral norm of a DBM's couplings between spins may reach; 0 is no limit.
            From 1, chains stop mixing and the `marginals` estimator fails.
        balanced_prior: Start each kind of action with equal probability, and measure entropy from there.
        barrier: Report -KL(prior, policy) in place of the entropy. Unlike the entropy's, its pull on an action does not
            fade as that action becomes rare, so `ent_coef` then prevents collapse.
        state_step: Step size of the weights on the visible units, as a multiple of the learning rate.
        action_step: The same for the weights on the action units.
        action_bias_step: The same for the action units' biases.
        factored_step: Step size of the weights that actions with a common field share, as a multiple of the last two.
            At 0 there are none.
        value_scale: The value head's temperature, or an MLP value head's output scale.
    """

    hidden: Sequence[int] = (64, 64)
    n_reads: int = 32
    estimator: Literal["marginals", "truncated"] = "marginals"
    centred: bool = True
    level_actions: bool = True
    coupling_limit: float = 0.8
    balanced_prior: bool = True
    barrier: bool = False
    state_step: float = 3.0
    action_step: float = 3.0
    action_bias_step: float = 3.0
    factored_step: float = 0.5
    value_scale: float = 0.1

    def __post_init__(self) -> None:
        if not self.hidden or min(self.hidden) < 1:
            raise ValueError(f"hidden needs one or more layers of at least one unit, not {self.hidden}.")
        if self.estimator not in ("marginals", "truncated"):
            raise ValueError(f"estimator must be 'marginals' or 'truncated', not {self.estimator!r}.")

    @classmethod
    def from_preset(cls, preset: str = "default", **changes: Any) -> Self:
        if preset not in ("default", "paper"):
            raise ValueError(f"preset must be 'default' or 'paper', not {preset!r}.")
        return replace(cls(**_PAPER) if preset == "paper" else cls(), **changes)


_PAPER: dict[str, Any] = {
    "n_reads": 100,
    "estimator": "truncated",
    "centred": False,
    "level_actions": False,
    "coupling_limit": 0.0,
    "balanced_prior": False,
    "factored_step": 0.0,
    "action_step": 1.0,
    "action_bias_step": 1.0,
    "state_step": 1.0,
    "value_scale": 1.0,
}
