"""Free energies from the reads' conditional marginals.

A state is sampled once. Its marginals are stored with the correction that makes them a fixed point of the TAP
mean-field equations, so that they can follow the weights through an update, differentiably and with no new reads.
"""

import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch.utils.checkpoint import checkpoint

from .machine import Hamiltonian

_CERTAINTY = 1e-6  # keeps log-odds finite in float32
_TILTS_AT_ONCE = 2**24


def anchor(hamiltonian: Hamiltonian, reads: Tensor) -> Tensor:
    """The marginals' log-odds and their corrections (batch, 2, n_units), from reads (batch, reads, n_units)."""
    couplings, biases = hamiltonian
    left, right = reads.split(couplings.shape, dim=-1)
    # Averaging probabilities given the other side has less variance than averaging the bits.
    marginals = torch.cat([right @ couplings.T, left @ couplings], dim=-1).add_(biases[:, None]).sigmoid_().mean(1)
    log_odds = torch.logit(marginals, _CERTAINTY)
    (left, right), squares = marginals.split(couplings.shape, dim=1), couplings.square()
    fields = torch.cat([_fields(left, right, couplings.T, squares.T), _fields(right, left, couplings, squares)], dim=1)
    return torch.stack([log_odds, log_odds - biases - fields], dim=1)


def follow(hamiltonian: Hamiltonian, anchors: Tensor, sweeps: int) -> Tensor:
    """Log-odds (batch, n_units) under the present weights. They equal the anchors' until the weights move."""
    couplings, biases = hamiltonian
    squares = couplings.square()
    left_biases, right_biases = (biases + anchors[:, 1]).split(couplings.shape, dim=1)
    left, right = anchors[:, 0].sigmoid().split(couplings.shape, dim=1)
    log_odds = [anchors[:, 0]]
    for _ in range(sweeps):
        log_odds = [left_biases + _fields(left, right, couplings.T, squares.T)]
        left = log_odds[0].sigmoid()
        log_odds.append(right_biases + _fields(right, left, couplings, squares))
        right = log_odds[1].sigmoid()
    return torch.cat(log_odds, dim=1)


def log_partition(hamiltonian: Hamiltonian, log_odds: Tensor) -> Tensor:
    """The negative free energy (batch,) at given marginals, to second order in the couplings (Plefka's expansion).

    It is stationary in the marginals, so their sampling noise enters only squared. Its gradient with respect to the
    biases is the marginals themselves.
    """
    couplings, biases = hamiltonian
    marginals = torch.sigmoid(log_odds)
    left, right = marginals.split(couplings.shape, dim=1)
    left_variance, right_variance = (marginals * (1 - marginals)).split(couplings.shape, dim=1)
    single_units = softplus(log_odds) + marginals * (biases - log_odds)
    pairs = (left @ couplings) * right + (left_variance @ couplings.square()) * right_variance / 2
    return single_units.sum(1) + pairs.sum(1)


def tilted(log_odds: Tensor, tilts: Tensor) -> Tensor:
    """log E[exp(d.h)] (batch, n_actions) for each column d of `tilts`, over independent units (batch, n_units)."""

    def some(rows: Tensor) -> Tensor:
        return softplus(rows[..., None] + tilts).sum(1) - softplus(rows).sum(1, keepdim=True)

    pieces = log_odds.split(max(1, _TILTS_AT_ONCE // tilts.numel()))
    if len(pieces) == 1:
        return some(log_odds)
    return torch.cat([checkpoint(some, piece, use_reentrant=False) for piece in pieces])  # pyright: ignore[reportArgumentType]


def _fields(own: Tensor, other: Tensor, couplings: Tensor, squares: Tensor) -> Tensor:
    """The other side's mean field on one side, less the echo of that side's own marginals (Onsager's reaction)."""
    return torch.addcmul(other @ couplings, 0.5 - own, torch.addcmul(other, other, other, value=-1) @ squares)
