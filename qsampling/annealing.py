"""Any dimod sampler as one of ours, and simulated annealing through that adapter."""

from typing import Any

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from .errors import SamplerError
from .problem import Floats, Problem
from .sampler import Sampler, Seeds, require_count


def to_bqm(problem: Problem, row: int) -> dimod.BinaryQuadraticModel:
    """One machine of the batch as a dimod model with the same energies, whose variables are 0 to `n_units` - 1."""
    left, right = np.nonzero(problem.couplings)
    quadratic = (left, right + problem.n_left, -problem.couplings[left, right])
    return dimod.BinaryQuadraticModel.from_numpy_vectors(-problem.biases[row], quadratic, 0.0, dimod.BINARY)


class DimodSampler(Sampler):
    """Sends each machine to a dimod sampler. The reads are Boltzmann only if that sampler's are, at temperature 1.

    Args:
        child: A dimod sampler that takes `num_reads`. It is given a `seed` too, if it lists that parameter.
        **parameters: Passed on to each of its `sample` calls.
    """

    def __init__(self, child: dimod.Sampler, **parameters: Any) -> None:
        self.name = f"dimod:{type(child).__name__}"
        self.child = child
        self.parameters = parameters
        if unknown := sorted({"num_reads", *parameters} - set(child.parameters)):
            raise SamplerError(f"{type(child).__name__} has no parameter {unknown[0]!r}.")

    def _sample(self, problem: Problem, n_reads: int, seeds: Seeds) -> Floats:
        reads = np.empty((problem.batch_size, n_reads, problem.n_units), np.float32)
        for row, seed in enumerate(seeds if problem.n_units else ()):
            rng = np.random.default_rng(seed)
            seeding = {"seed": int(rng.integers(2**31))} if "seed" in self.child.parameters else {}
            answer = self.child.sample(to_bqm(problem, row), **self.parameters | seeding | {"num_reads": n_reads})
            states = np.repeat(answer.record.sample, answer.record.num_occurrences, axis=0)
            if len(states) != n_reads:
                raise SamplerError(f"{type(self.child).__name__} returned {len(states)} reads, not {n_reads}.")
            # Shuffled, since samplers may sort or group their reads.
            reads[row][:, list(answer.variables)] = rng.permutation(states)
        return reads


class AnnealingSampler(DimodSampler):
    """Simulated annealing from dwave-samplers, stopped at temperature 1 so that it samples and does not optimise.

    Args:
        sweeps: Sweeps per read.
    """

    def __init__(self, sweeps: int = 100) -> None:
        # The inverse temperature rises evenly to 1 over the first half of the sweeps, and stays there.
        betas = np.minimum(np.arange(1, require_count("sweeps", sweeps) + 1) / (sweeps // 2 + 1), 1)
        super().__init__(
            SimulatedAnnealingSampler(),
            beta_schedule_type="custom",
            beta_schedule=betas,
            # Under Metropolis, a unit with almost no field flips on every sweep and never forgets its start.
            proposal_acceptance_criteria="Gibbs",
        )
        self.name = "annealing"
