"""Enumeration: exact reads and moments of machines that have one small side."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .errors import SamplerError
from .problem import Floats, Problem, sigmoid
from .sampler import Sampler, Seeds

Doubles = NDArray[np.float64]

MAX_ENUMERATED_UNITS = 20
_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Moments:
    """Exact figures of a batch of machines, in float64.

    Attributes:
        log_partition: log Z, which is minus the free energy, shape (batch,).
        marginals: Each unit's probability of being 1, shape (batch, n_units).
        correlations: The mean product of each left and each right unit, shape (batch, n_left, n_right).
    """

    log_partition: Doubles
    marginals: Doubles
    correlations: Doubles


class _Enumeration:
    """Lists the states of the smaller side. Given one, the other side's units are independent, and sum out."""

    def __init__(self, problem: Problem) -> None:
        left, right = slice(0, problem.n_left), slice(problem.n_left, None)
        self.swapped = problem.n_right < problem.n_left
        self.listed, self.summed = (right, left) if self.swapped else (left, right)
        self.couplings = (problem.couplings.T if self.swapped else problem.couplings).astype(np.float64)
        if len(self.couplings) > MAX_ENUMERATED_UNITS:
            raise SamplerError(
                f"Exact sampling needs a side of at most {MAX_ENUMERATED_UNITS} units, and this machine is "
                f"{problem.n_left}x{problem.n_right}. Use the gibbs sampler, or smaller layers."
            )

    def states(self, numbers: NDArray[np.int64], biases: Floats) -> tuple[Doubles, Doubles]:
        """The listed side's states with these numbers, and the fields that they put on the other side."""
        bits = (numbers[:, None] >> np.arange(len(self.couplings)) & 1).astype(np.float64)
        return bits, bits @ self.couplings + biases[self.summed]

    def blocks(self) -> Iterator[NDArray[np.int64]]:
        n_states, size = 1 << len(self.couplings), 1 + _VALUES_AT_ONCE // (1 + sum(self.couplings.shape))
        return (np.arange(first, min(first + size, n_states)) for first in range(0, n_states, size))

    def distribution(self, biases: Floats) -> tuple[Doubles, float]:
        """The probability of each listed state, and log Z."""
        blocks = (self.states(numbers, biases) for numbers in self.blocks())
        logs = np.concatenate([bits @ biases[self.listed] + np.logaddexp(0, fields).sum(1) for bits, fields in blocks])
        weights = np.exp(logs - logs.max())
        return weights / weights.sum(), logs.max() + np.log(weights.sum())


def exact_moments(problem: Problem) -> Moments:
    """log Z, marginals and correlations. The smaller side may have up to `MAX_ENUMERATED_UNITS` units."""
    enumeration = _Enumeration(problem)
    log_partition, marginals = np.empty(problem.batch_size), np.zeros(problem.biases.shape)
    correlations = np.zeros((problem.batch_size, *enumeration.couplings.shape))
    for row, biases in enumerate(problem.biases):
        probabilities, log_partition[row] = enumeration.distribution(biases)
        for numbers in enumeration.blocks():
            bits, fields = enumeration.states(numbers, biases)
            weighted = probabilities[numbers, None] * sigmoid(fields)
            marginals[row, enumeration.listed] += probabilities[numbers] @ bits
            marginals[row, enumeration.summed] += weighted.sum(0)
            correlations[row] += bits.T @ weighted
    return Moments(log_partition, marginals, correlations.mT if enumeration.swapped else correlations)


class ExactSampler(Sampler):
    """Independent reads from the Boltzmann distribution itself, for a smaller side of up to 20 units."""

    name = "exact"

    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats:
        enumeration = _Enumeration(problem)
        reads = np.empty((problem.batch_size, n_reads, problem.n_units), np.float32)
        for row_reads, biases, seed in zip(reads, problem.biases, seeds, strict=True):
            rng = np.random.default_rng(seed)
            probabilities, _ = enumeration.distribution(biases)
            bits, fields = enumeration.states(rng.choice(len(probabilities), n_reads, p=probabilities), biases)
            row_reads[:, enumeration.listed] = bits
            row_reads[:, enumeration.summed] = rng.random(fields.shape) < sigmoid(fields)
        return reads
