"""The hidden units of a DBM head, and what a sampler's reads say of them."""

from collections.abc import Hashable
from math import log

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from ..qsampling import Sampler
from ..qsampling.gibbs_torch import sample_tensors
from . import marginals
from .machine import Hamiltonian, LayeredMachine
from .published import log_weights
from .reweighting import reweigh
from .rollout import RolloutMemory
from .settings import HeadSettings
from .states import States

_EXPECTED_FOR = 4  # rollouts for which an entity's state, once met, is sampled ahead of need


class DBM(nn.Module):
    """One small machine, clamped to each distinct state of an entity.

    Args:
        n_visible: Number of visible units.
        settings: Sizes and estimator.
        sampler: Where reads come from.
        spread: Standard deviation of the initial weights on the visible units.
    """

    seed: Tensor

    def __init__(self, n_visible: int, settings: HeadSettings, sampler: Sampler, spread: float) -> None:
        super().__init__()
        self.settings, self.sampler = settings, sampler
        self.machine = LayeredMachine(n_visible, settings.hidden, spread)
        # A buffer, so that it is saved with the weights. Global generators are no use: environments reseed them.
        self.register_buffer("seed", torch.randint(2**62, ()))
        self.memory = RolloutMemory(self)
        self._met: list[dict[Hashable, Tensor]] = []  # the visible units of the states in each recent rollout

    def spins(self, states: States) -> Tensor:
        """The mean spins of the last layer, shape (distinct, n_last)."""
        return (self._log_odds(states)[:, self.machine.last_layer] / 2).tanh()

    def worth(self, states: States) -> Tensor:
        """Negative free energies (distinct,), counted from that of free spins."""
        self.memory.refresh()
        hamiltonian = self._clamped(states.visible)
        if self.settings.samples_afresh:
            log_partition = log_weights(*hamiltonian, self._fresh_reads(hamiltonian)).logsumexp(1)
        else:
            with torch.no_grad():
                log_odds = self._log_odds(states, hamiltonian)
            log_partition = marginals.log_partition(hamiltonian, log_odds)
        # Spins and 0/1 units differ by a constant energy: that of all units at one half.
        halves = hamiltonian.biases.sum(1) / 2 + hamiltonian.couplings.sum() / 4
        return log_partition - halves - hamiltonian.biases.shape[1] * log(2)

    def gains(self, states: States, couplings: Tensor) -> Tensor:
        """How far each action's `couplings` (n_last, n_actions) lower the free energy: shape (distinct, n_actions).

        Couplings count from their mean over actions, so the machine that is sampled is the mean of the actions'.
        """
        if self.settings.estimator == "mean-energy":
            return self.spins(states) @ couplings  # the mean would shift all logits alike
        tilts = 2 * (couplings - couplings.mean(1, keepdim=True))
        undecided = (softplus(tilts) - log(2)).sum(0)  # else strong couplings would favour an action in every state
        if self.settings.estimator == "marginals":
            return marginals.tilted(self._log_odds(states)[:, self.machine.last_layer], tilts) - undecided
        self.memory.refresh()
        hamiltonian = self._clamped(states.visible)
        reads = self._fresh_reads(hamiltonian)
        return reweigh(log_weights(*hamiltonian, reads), reads[..., self.machine.last_layer], tilts)[0] - undecided

    def _clamped(self, visible: Tensor) -> Hamiltonian:
        return self.machine.clamp(self.memory.constants(self.machine), visible)

    def _log_odds(self, states: States, hamiltonian: Hamiltonian | None = None) -> Tensor:
        """The sampled marginals' log-odds (distinct, n_units), sampling only states that are new to this rollout."""
        self.memory.refresh()
        anchors = torch.stack(self._anchors(states))
        if not (self.training or torch.is_grad_enabled()):
            return anchors[:, 0]
        sweeps = 1 + len(self.machine.sizes) // 2
        return marginals.follow(hamiltonian or self._clamped(states.visible), anchors, sweeps)

    @torch.no_grad()
    def _anchors(self, states: States) -> list[Tensor]:
        keys, visible = list(states.keys), states.visible
        if states.rest is not None and not self.training:
            if not self.memory.known:  # one call is cheaper than many, and on a QPU it is one wait in the queue
                expected = {key: units for met in self._met for key, units in met.items()}
                self._met = [*self._met[1 - _EXPECTED_FOR :], {}]
                keys, visible = [*keys, *expected], torch.vstack([visible, *expected.values()])
            met = self._met[-1]
            met.update({key: visible[row] for row, key in enumerate(states.keys) if key not in met})
        # Rounding depends on a batch's size, which for entities depends on rollouts that a resumed run has not seen.
        exact = torch.float64 if states.rest is not None else visible.dtype
        anchors = self.memory.rows(keys, lambda rows: self._sample(visible[rows].to(exact)).to(visible.dtype))
        return anchors[: len(states.keys)]

    def _sample(self, visible: Tensor) -> Tensor:
        hamiltonian = self._clamped(visible)
        # All states share their random numbers, so noise largely cancels when two states are compared.
        return marginals.anchor(hamiltonian, self._reads(hamiltonian, np.full(len(visible), int(self.seed), np.uint64)))

    def _fresh_reads(self, hamiltonian: Hamiltonian) -> Tensor:
        self.seed += 1
        return self._reads(hamiltonian, int(self.seed))

    def _reads(self, hamiltonian: Hamiltonian, seed: int | np.ndarray) -> Tensor:
        couplings, biases = (part.detach() for part in hamiltonian)
        return sample_tensors(self.sampler, couplings, biases, self.settings.n_reads, seed=seed).to(biases.dtype)
