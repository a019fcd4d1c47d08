"""How long Gibbs chains run, and how cold they are in each sweep."""

from types import ModuleType
from typing import Any, NamedTuple

_SMALLEST = 1e-30  # a machine with no weights is uniform at any scale


class Schedule(NamedTuple):
    """The options of `GibbsSampler` that hold on every device."""

    sweeps: int
    anneal: bool = False
    scale_to: float | None = None

    def betas(self, couplings: Any, biases: Any, library: ModuleType) -> Any:
        """Inverse temperatures (batch, sweeps) as an array of `library`, numpy or torch; None if all are 1."""
        if not (self.anneal or self.scale_to) or biases.shape[1] == 0:
            return None
        final = library.ones_like(biases[:, :1])
        if self.scale_to:
            # Between spins 2x - 1, a coupling is a quarter as large, and adds as much to the field at each of its ends.
            fields = biases / 2 + library.concatenate([couplings.sum(1), couplings.sum(0)]) / 4
            largest = library.amax(abs(fields), 1)[:, None].clip(_SMALLEST)
            final = self.scale_to / (largest if 0 in couplings.shape else largest.clip(abs(couplings).max() / 4))
        steps = library.ones_like(library.broadcast_to(final, (len(final), self.sweeps)))
        return final * (steps.cumsum(1) / self.sweeps if self.anneal else steps)
