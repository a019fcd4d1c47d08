"""The hidden units of a DBM head, and what a sampler's reads say of them."""

from math import log

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from ..qsampling import Problem, Sampler
from ..qsampling.gibbs_torch import sample_tensors
from . import marginals
from .forecast import Forecast, Visible
from .machine import Hamiltonian, LayeredMachine
from .published import log_weights
from .reweighting import reweigh
from .rollout import RolloutMemory
from .settings import HeadSettings
from .states import States


class DBM(nn.Module):
    """One small machine, clamped to each distinct state of an entity.

    Args:
        n_visible: Number of visible units.
        settings: Sizes and estimator.
        sampler: Where reads come from.
        spread: Standard deviation of the initial weights on the visible units.

    Attributes:
        companions: Machines that will be asked about the same states. On a QPU they share this one's submissions.
    """

    seed: Tensor

    def __init__(self, n_visible: int, settings: HeadSettings, sampler: Sampler, spread: float) -> None:
        super().__init__()
        self.settings, self.sampler = settings, sampler
        self.machine = LayeredMachine(n_visible, settings.hidden, spread)
        # A buffer, so that it is saved with the weights. Global generators are no use: environments reseed them.
        self.register_buffer("seed", torch.randint(2**62, ()))
        self.memory = RolloutMemory(self)
        self.forecast = Forecast()
        self.companions: list[DBM] = []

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

    @torch.no_grad()
    def prepare(self, states: States) -> None:
        """Samples those of `states` that this rollout has not met, so that the update needs no reads."""
        self.memory.refresh()
        if not self.settings.samples_afresh and (needed := self._unknown(states)):
            _fulfil({self: needed})

    def _unknown(self, states: States) -> Visible:
        return {key: states.visible[row] for row, key in enumerate(states.keys) if key not in self.memory.known}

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
        if states.rest is not None and not self.training:
            self._sample_ahead(states)
        return self.memory.rows(states.keys, lambda rows: self._sample(states.visible[rows]))

    def _sample_ahead(self, states: States) -> None:
        """Samples any of `states` that are new to this rollout, together with those that are likely to come."""
        if self.memory.known and all(key in self.memory.known for key in states.keys):
            return self.forecast.meet(states)
        capacity = self.sampler.capacity((self.machine.n_left, self.machine.n_right))
        machines = [self, *(each for each in self.companions if capacity > 1 and each.forecast.is_in_use)]
        needed = self._unknown(states)
        if not self.memory.known:
            needed |= self.forecast.begin_rollout()
            for companion in machines[1:]:
                companion.forecast.begin_rollout()
        self.forecast.meet(states)
        for companion in machines[1:]:
            companion.memory.refresh()
        orders = self.forecast.orders(needed, [each.memory.known for each in machines], capacity)
        return _fulfil({each: order for each, order in zip(machines, orders, strict=True) if order})

    def _sample(self, visible: Tensor) -> Tensor:
        hamiltonian = self._clamped(visible)
        return marginals.anchor(hamiltonian, self._reads(hamiltonian, self._shared_seeds(len(visible))))

    def _shared_seeds(self, n_states: int) -> np.ndarray:
        """All states share their random numbers, so noise largely cancels when two states are compared."""
        return np.full(n_states, int(self.seed), np.uint64)

    def _fresh_reads(self, hamiltonian: Hamiltonian) -> Tensor:
        self.seed += 1
        return self._reads(hamiltonian, int(self.seed))

    def _reads(self, hamiltonian: Hamiltonian, seed: int | np.ndarray) -> Tensor:
        couplings, biases = (part.detach() for part in hamiltonian)
        return sample_tensors(self.sampler, couplings, biases, self.settings.n_reads, seed=seed).to(biases.dtype)


def _fulfil(orders: dict[DBM, Visible]) -> None:
    """Samples each machine's states in one call, and has it remember them."""
    first = next(iter(orders))
    # Rounding depends on a batch's size, which here depends on rollouts that a resumed run has not seen.
    clamped = [each._clamped(torch.stack([*order.values()]).double()) for each, order in orders.items()]
    seeds = np.concatenate([each._shared_seeds(len(order)) for each, order in orders.items()])
    if len(orders) == 1:  # which may stay on a GPU
        reads = [first._reads(clamped[0], seeds)]
    else:
        problems = [Problem(*(part.numpy(force=True) for part in hamiltonian)) for hamiltonian in clamped]
        reads = map(torch.from_numpy, first.sampler.sample_together(problems, first.settings.n_reads, seed=seeds))
    for (each, order), hamiltonian, own in zip(orders.items(), clamped, reads, strict=True):
        anchors = marginals.anchor(hamiltonian, own.to(hamiltonian.biases)).to(each.machine.biases.dtype)
        each.memory.known.update(zip(order, anchors, strict=True))
