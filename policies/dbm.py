"""DBM value and policy heads: each outputs negative free energies, estimated from a sampler's reads."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.functional import pad

from ..qsampling import Sampler, make_sampler
from ..qsampling.gibbs_torch import sample_tensors
from . import marginals, truncated
from .layers import ActionWeights
from .machine import Hamiltonian, LayeredMachine
from .rollout import Keys, RolloutMemory, state_keys, take
from .settings import HeadSettings
from .tilt import Tilts, tilted_log_partition


class _SampledHead(nn.Module):
    memory: RolloutMemory
    seed: Tensor

    def __init__(
        self, n_visible: int, settings: HeadSettings | None, sampler: Sampler | None, *, for_values: bool
    ) -> None:
        super().__init__()
        self.settings = settings or HeadSettings()
        self.sampler = sampler or make_sampler()
        self.machine = LayeredMachine(n_visible, self.settings, for_values=for_values)
        # A buffer, so that it is saved with the weights. Global generators are no use: environments reseed them.
        self.register_buffer("seed", torch.randint(2**62, ()))

    def _fresh_reads(self, hamiltonian: Hamiltonian) -> Tensor:
        self.seed += 1
        return self._reads(hamiltonian.couplings, hamiltonian.biases, int(self.seed))

    def _log_odds(self, hamiltonian: Hamiltonian, keys: Keys) -> Tensor:
        """The sampled marginals' log-odds (batch, n_units), sampling only states that are new to this rollout."""

        @torch.no_grad()
        def sample(rows: list[int]) -> Tensor:
            new = Hamiltonian(hamiltonian.couplings, take(hamiltonian.biases, rows))
            # All states share their random numbers, so noise largely cancels when two states are compared.
            seeds = np.full(len(rows), int(self.seed), np.uint64)
            return marginals.anchor(new, self._reads(*new, seeds))

        anchors = self.memory.rows(keys, sample)
        if not (self.training or torch.is_grad_enabled()):
            return anchors[:, 0]
        return marginals.follow(hamiltonian, anchors, sweeps=1 + len(self.machine.sizes) // 2)

    def _reads(self, couplings: Tensor, biases: Tensor, seed: int | np.ndarray) -> Tensor:
        reads = sample_tensors(self.sampler, couplings.detach(), biases.detach(), self.settings.n_reads, seed=seed)
        return reads.to(biases.dtype)


class DBMValueHead(_SampledHead):
    """A state's value is the negative free energy of the DBM with that state clamped.

    Args:
        n_visible: Number of visible units.
        settings: Sizes, estimator and training aids.
        sampler: Where reads come from; `gibbs` by default.
    """

    def __init__(self, n_visible: int, settings: HeadSettings | None = None, sampler: Sampler | None = None) -> None:
        super().__init__(n_visible, settings, sampler, for_values=True)
        self.state_biases = nn.Parameter(torch.zeros(n_visible))
        if self.settings.centred:
            self.offset = nn.Parameter(torch.tensor(-self.machine.resting_log_partition()))
        self.memory = RolloutMemory(self)

    def forward(self, visible: Tensor, keys: Keys | None = None) -> Tensor:
        """Values (batch,) of visible units (batch, n_visible). `keys` spares hashing the rows again."""
        hamiltonian = self.machine.clamp(self.memory.constants(self.machine), visible)
        if self.settings.estimator == "truncated":
            log_partition = truncated.log_weights(hamiltonian, self._fresh_reads(hamiltonian)).logsumexp(1)
        else:
            log_odds = self._log_odds(hamiltonian, keys or state_keys(visible)).detach()
            log_partition = marginals.log_partition(hamiltonian, log_odds)
        if self.settings.centred:
            # Spins and 0/1 units differ by a constant energy: that of all units at one half.
            log_partition = (
                log_partition + self.offset - hamiltonian.biases.sum(1) / 2 - hamiltonian.couplings.sum() / 4
            )
        return log_partition * self.settings.value_scale + (visible @ self.state_biases) * self.settings.state_step


class DBMPolicyHead(_SampledHead):
    """An action's logit is the negative free energy of the DBM with the state and that action clamped.

    Only the mean of the actions' Hamiltonians is sampled; every action's free energy comes from those same reads.

    Args:
        n_visible: Number of visible units.
        n_actions: Number of actions.
        settings: Sizes, estimator and training aids.
        sampler: Where reads come from; `gibbs` by default.
        fields: Shape (n_actions, n_fields): each action's kind, then its arguments, with -1 where it has none.
    """

    def __init__(
        self,
        n_visible: int,
        n_actions: int,
        settings: HeadSettings | None = None,
        sampler: Sampler | None = None,
        fields: ArrayLike | None = None,
    ) -> None:
        super().__init__(n_visible, settings, sampler, for_values=False)
        self.actions = ActionWeights(self.settings.hidden[-1], n_actions, self.settings, fields)
        self.memory = RolloutMemory(self)

    def forward(self, visible: Tensor, keys: Keys | None = None) -> Tensor:
        """Logits (batch, n_actions), up to a constant per state. `keys` spares hashing the rows again."""
        unclamped, tilts, action_biases = self.memory.constants(self._mean_over_actions)
        hamiltonian = self.machine.clamp(unclamped, visible)
        last_layer = self.machine.last_layer
        if self.settings.estimator == "truncated":
            reads = self._fresh_reads(hamiltonian)
            log_weights = truncated.log_weights(hamiltonian, reads)
            return truncated.tilted_log_partition(log_weights, reads[..., last_layer], tilts) + action_biases
        log_odds = self._log_odds(hamiltonian, keys or state_keys(visible))
        return tilted_log_partition(log_odds[:, last_layer], tilts) + action_biases

    def _mean_over_actions(self) -> tuple[Hamiltonian, Tilts, Tensor]:
        """The mean Hamiltonian before a state is clamped, and how each action's couplings and bias differ from it."""
        couplings, biases = self.machine()
        action_couplings, action_biases = self.actions()
        unit_couplings = 2 * action_couplings if self.settings.centred else action_couplings
        mean = unit_couplings.mean(1)
        tilts = Tilts.of(unit_couplings - mean[:, None])
        if self.settings.level_actions:
            undecided = mean.new_zeros(1, len(mean))
            return Hamiltonian(couplings, biases), tilts, action_biases - tilted_log_partition(undecided, tilts)[0]
        if self.settings.centred:
            action_biases = action_biases - action_couplings.sum(0)
        last_layer = self.machine.last_layer
        biases = biases + pad(mean, (last_layer.start, len(biases) - last_layer.stop))
        return Hamiltonian(couplings, biases), tilts, action_biases
