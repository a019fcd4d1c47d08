"""A layered Boltzmann machine with its visible units clamped, as one bipartite problem."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import cos, pi
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from .layers import StateWeights, orthogonal

_START_NORM = 0.7  # passes the state on to the next layer; chains stop mixing from 1
SPIN_STEP = 0.2  # at the full learning rate, couplings outgrow that strength within a few episodes
_SLACK = 0.95  # couplings are cut to just inside their limit, so that not every step needs a decomposition


class Hamiltonian(NamedTuple):
    """Energy = -biases.(x, y) - x.couplings.y over 0/1 units: x holds layers 1, 3, ... and y layers 2, 4, ...

    Attributes:
        couplings: Shape (n_left, n_right).
        biases: Shape (..., n_left + n_right).
    """

    couplings: Tensor
    biases: Tensor


def layer_slices(sizes: Sequence[int]) -> list[slice]:
    """Where each layer's units stand: odd layers first and even ones after, as the two sides of one problem."""
    order = [*range(0, len(sizes), 2), *range(1, len(sizes), 2)]
    ends = pairwise(accumulate((sizes[layer] for layer in order), initial=0))
    return [slice(*span) for _, span in sorted(zip(order, ends, strict=True))]


def join_couplings(blocks: Iterable[Tensor], layers: Sequence[slice], biases: Tensor) -> Tensor:
    """The couplings between successive `layers` as one matrix (n_left, n_right). `biases` has one entry a unit."""
    n_left = max(layer.stop for layer in layers[::2])
    joined = biases.new_zeros(n_left, len(biases) - n_left)
    for layer, block in enumerate(blocks):
        left, right, block = (layer, layer + 1, block) if layer % 2 == 0 else (layer + 1, layer, block.T)
        joined[layers[left], layers[right].start - n_left : layers[right].stop - n_left] = block
    return joined


class LayeredMachine(nn.Module):
    """The hidden layers of a DBM, and their weights to the state.

    The learned weights are those between spins 2h - 1, so a step changes as much as it does in a tanh MLP. The
    Hamiltonian is over 0/1 units.
    """

    def __init__(self, n_visible: int, sizes: Sequence[int], spread: float) -> None:
        super().__init__()
        self.sizes = tuple(sizes)
        self._chain_norm = 2 * cos(pi / (len(sizes) + 1))  # the most that a chain of links of norm 1 can have
        self.state = StateWeights(n_visible, sizes[0], spread)
        self.couplings = nn.ParameterList(
            orthogonal(*shape, _START_NORM / self._chain_norm / SPIN_STEP) for shape in pairwise(sizes)
        )
        self.n_left, self.n_right = sum(self.sizes[::2]), sum(self.sizes[1::2])
        self.biases = nn.Parameter(torch.zeros(self.n_left + self.n_right))

        self._layers = layer_slices(self.sizes)
        self.starts, self.last_layer = [layer.start for layer in self._layers], self._layers[-1]

    def forward(self) -> Hamiltonian:
        """The Hamiltonian before any state is clamped, with biases of shape (n_units,)."""
        couplings = self._joined_couplings() * SPIN_STEP
        return Hamiltonian(4 * couplings, 2 * (self.biases - torch.cat([couplings.sum(1), couplings.sum(0)])))

    def clamp(self, unclamped: Hamiltonian, visible: Tensor) -> Hamiltonian:
        """One Hamiltonian for each state of (batch, n_visible): the state adds to the first layer's biases."""
        fields = pad(self.state(visible), (0, self.n_left + self.n_right - self.sizes[0]))
        return Hamiltonian(unclamped.couplings.to(visible.dtype), torch.add(unclamped.biases, fields, alpha=2))

    @torch.no_grad()
    def limit_couplings(self, limit: float) -> None:
        """Cuts back the strongest modes, so that the spectral norm of all couplings between spins is within `limit`."""
        most = limit / self._chain_norm / SPIN_STEP
        for block in self.couplings:
            tall = block if block.shape[0] >= block.shape[1] else block.T
            gram = tall.T @ tall / most**2
            is_within = torch.linalg.cholesky_ex(torch.eye(len(gram), device=gram.device) - gram).info == 0
            if not is_within and gram.isfinite().all():
                squares, modes = torch.linalg.eigh(gram)
                tall.copy_(tall @ (modes * (squares / _SLACK**2).clamp(min=1).rsqrt()) @ modes.T)

    def _joined_couplings(self) -> Tensor:
        if len(self.couplings) == 1:
            return self.couplings[0]
        return join_couplings(self.couplings, self._layers, self.biases)
