"""Kent et al.'s DBM heads, as their code has them (docs/published.md)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from ..qsampling import Sampler, distinct_reads
from ..qsampling.gibbs_torch import sample_tensors
from .machine import join_couplings, layer_slices
from .reweighting import reweigh
from .states import merge_equal

BETA = 16.0


class PublishedHead(nn.Module):
    """Negative free energies at inverse temperature `beta`, from the distinct reads of one Hamiltonian a state.

    Args:
        n_visible: Entries in the flat observation, which is clamped as it is.
        n_actions: Action units; 0 for a value head.
        hidden: The size of each hidden layer.
        n_reads: Reads for each state.
        sampler: It is given `beta` times the Hamiltonian.
    """

    seed: Tensor

    def __init__(
        self, n_visible: int, n_actions: int, hidden: Sequence[int], n_reads: int, sampler: Sampler, beta: float = BETA
    ) -> None:
        super().__init__()
        self.n_reads, self.sampler, self.beta = n_reads, sampler, beta
        self._layers = layer_slices(hidden)

        self.state_weights = nn.Parameter(torch.randn(n_visible, hidden[0]))
        self.couplings = nn.ParameterList(torch.randn(shape) for shape in pairwise(hidden))
        self.action_weights = nn.Parameter(torch.randn(hidden[-1], n_actions))
        self.hidden_biases = nn.Parameter(torch.randn(sum(hidden)))
        self.state_biases = nn.Parameter(torch.randn(n_visible))
        self.action_biases = nn.Parameter(torch.randn(n_actions))
        self.constant = nn.Parameter(torch.zeros(()))
        with torch.no_grad():
            total = sum(weights.abs().sum() for weights in self.parameters())
            for weights in self.parameters():
                weights /= total
        # A buffer, so that it is saved with the weights. Global generators are no use: environments reseed them.
        self.register_buffer("seed", torch.randint(2**62, ()))

    def forward(self, visible: Tensor) -> Tensor:
        """Values (batch,), or logits (batch, n_actions) up to a constant per state, of (batch, n_visible)."""
        examples, rows, _ = merge_equal(visible)
        return self._of_distinct(visible[examples])[rows]

    def _of_distinct(self, visible: Tensor) -> Tensor:
        couplings = self.beta * self._joined_couplings()
        biases = self.beta * (self.hidden_biases + self._on_layer(0, visible @ self.state_weights))
        is_policy = len(self.action_biases) > 0
        with torch.no_grad():
            mean = biases + self._on_layer(-1, self.beta * self.action_weights.mean(1)) if is_policy else biases
        self.seed += 1
        reads = sample_tensors(self.sampler, couplings.detach(), mean.detach(), self.n_reads, seed=int(self.seed))
        reads = reads.to(biases.dtype)
        weights = log_weights(couplings, biases, reads)
        if not is_policy:
            return weights.logsumexp(1) / self.beta + visible @ self.state_biases + self.constant
        # They add all actions' entropies to every logit, so logits differ by mean energy alone. Its probabilities
        # carry no gradient, which leaves the gradient of the log of the summed weights.
        log_sums, entropies = reweigh(weights, reads[..., self._layers[-1]], self.beta * self.action_weights)
        return (log_sums - entropies) / self.beta + self.action_biases

    def _on_layer(self, layer: int, fields: Tensor) -> Tensor:
        return pad(fields, (self._layers[layer].start, len(self.hidden_biases) - self._layers[layer].stop))

    def _joined_couplings(self) -> Tensor:
        return join_couplings(self.couplings, self._layers, self.hidden_biases)


def log_weights(couplings: Tensor, biases: Tensor, reads: Tensor) -> Tensor:
    """Negative energies (batch, reads) of reads (batch, reads, n_units), with -inf for each repeat of a state."""
    left, right = reads.split(couplings.shape, dim=-1)
    negative_energies = (biases[:, None] @ reads.mT)[:, 0] + ((left @ couplings) * right).sum(-1)
    if reads.is_cpu:
        repeats = torch.from_numpy(~distinct_reads(reads.float().numpy()))
    else:  # comparing all pairs is cheaper than a trip to the host
        spins = 2 * reads - 1
        repeats = (spins @ spins.mT == reads.shape[2]).tril(-1).any(2)
    return negative_energies.masked_fill(repeats, -torch.inf)
