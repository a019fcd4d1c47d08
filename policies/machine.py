"""A layered Boltzmann machine with its visible units clamped, as one bipartite problem."""

from itertools import accumulate, pairwise
from math import cos, log, pi
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from .layers import StateWeights, orthogonal
from .settings import HeadSettings

_SPIN_GAIN = 0.5  # passes the state on to the next layer, at half the strength at which chains stop mixing
SPIN_STEP = 0.2  # at the full learning rate, couplings outgrow that strength within a few episodes
_SLACK = 0.95  # couplings are cut to just inside their limit, so that not every step needs a decomposition
_UNCENTRED_SCALE = 0.01  # Hinton's usual initial weights; the paper gives none


class Hamiltonian(NamedTuple):
    """Energy = -biases.(x, y) - x.couplings.y over 0/1 units: x holds layers 1, 3, ... and y layers 2, 4, ...

    Attributes:
        couplings: Shape (n_left, n_right).
        biases: Shape (..., n_left + n_right).
    """

    couplings: Tensor
    biases: Tensor


class LayeredMachine(nn.Module):
    """The hidden layers of a DBM, and their weights to the state.

    When centred, the learned weights are those between spins 2h - 1, so a step changes as much as it does in a tanh
    MLP. The Hamiltonian is over 0/1 units either way.
    """

    def __init__(self, n_visible: int, settings: HeadSettings, *, for_values: bool) -> None:
        super().__init__()
        self.sizes = tuple(settings.hidden)
        self.centred = settings.centred
        self.state = StateWeights(n_visible, settings, for_values=for_values)
        self.couplings = nn.ParameterList(
            orthogonal(*shape, _SPIN_GAIN / SPIN_STEP) if self.centred else _UNCENTRED_SCALE * torch.randn(shape)
            for shape in pairwise(self.sizes)
        )
        self.n_left, self.n_right = sum(self.sizes[::2]), sum(self.sizes[1::2])
        self.biases = nn.Parameter(torch.zeros(self.n_left + self.n_right))

        order = [*range(0, len(self.sizes), 2), *range(1, len(self.sizes), 2)]
        self.starts = dict(zip(order, accumulate((self.sizes[layer] for layer in order), initial=0), strict=False))
        last = len(self.sizes) - 1
        self.last_layer = slice(self.starts[last], self.starts[last] + self.sizes[last])

    def forward(self) -> Hamiltonian:
        """The Hamiltonian before any state is clamped, with biases of shape (n_units,)."""
        couplings = self.biases.new_zeros(self.n_left, self.n_right)
        for layer, block in enumerate(self.couplings):
            left, right, block = (layer, layer + 1, block) if layer % 2 == 0 else (layer + 1, layer, block.T)
            row, column = self.starts[left], self.starts[right] - self.n_left
            couplings[row : row + block.shape[0], column : column + block.shape[1]] = block
        if not self.centred:
            return Hamiltonian(couplings, self.biases)
        couplings = couplings * SPIN_STEP
        return Hamiltonian(4 * couplings, 2 * (self.biases - torch.cat([couplings.sum(1), couplings.sum(0)])))

    def clamp(self, unclamped: Hamiltonian, visible: Tensor) -> Hamiltonian:
        """One Hamiltonian for each state of (batch, n_visible): the state adds to the first layer's biases."""
        fields = pad(self.state(visible), (0, self.n_left + self.n_right - self.sizes[0]))
        return Hamiltonian(unclamped.couplings, torch.add(unclamped.biases, fields, alpha=2 if self.centred else 1))

    @torch.no_grad()
    def limit_couplings(self, limit: float) -> None:
        """Cuts back the strongest modes, so that the spectral norm of all couplings between spins is within `limit`."""
        # A chain of layers has at most this norm when each of its links has norm 1.
        chain_norm = 2 * cos(pi / (len(self.sizes) + 1))
        most = limit / chain_norm / (SPIN_STEP if self.centred else 1 / 4)
        for block in self.couplings:
            tall = block if block.shape[0] >= block.shape[1] else block.T
            gram = tall.T @ tall / most**2
            is_within = torch.linalg.cholesky_ex(torch.eye(len(gram), device=gram.device) - gram).info == 0
            if not is_within and gram.isfinite().all():
                squares, modes = torch.linalg.eigh(gram)
                tall.copy_(tall @ (modes * (squares / _SLACK**2).clamp(min=1).rsqrt()) @ modes.T)

    def resting_log_partition(self) -> float:
        """About log Z at the start of training, in the state at the centre."""
        return (
            len(self.biases) * log(2)
            + sum(float((SPIN_STEP * block.detach()).square().sum()) for block in self.couplings) / 2
        )
