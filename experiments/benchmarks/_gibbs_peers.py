"""Other people's Gibbs samplers, each set up for one machine before any timing starts."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from dwave.samplers import SimulatedAnnealingSampler
from sklearn.neural_network import BernoulliRBM

from ...qsampling import Problem
from ...qsampling.annealing import to_bqm

Call = Callable[[], object]


def plain_torch(problem: Problem, n_reads: int, sweeps: int, device: str = "cpu") -> Call:
    """The fastest plain form that we found: in place, and `rand < p`, which is twice as fast as `torch.bernoulli`."""
    couplings = torch.tensor(problem.couplings, device=device)
    biases = torch.tensor(problem.biases, device=device).repeat_interleave(n_reads, dim=0)
    left_biases, right_biases = (side.contiguous() for side in biases.split(list(couplings.shape), dim=1))

    @torch.inference_mode()
    def sample() -> object:
        left = right = torch.rand_like(left_biases).lt_(0.5)
        for _ in range(sweeps):
            right = torch.rand_like(right_biases).lt_(torch.addmm(right_biases, left, couplings).sigmoid_())
            left = torch.rand_like(left_biases).lt_(torch.addmm(left_biases, right, couplings.T).sigmoid_())
        return torch.cat([left, right], dim=1)

    return sample


def scikit_learn(problem: Problem, n_reads: int, sweeps: int) -> Call:
    rbm = BernoulliRBM(problem.n_right, random_state=0)
    rbm.components_ = problem.couplings.T
    rbm.intercept_visible_, rbm.intercept_hidden_ = np.split(problem.biases[0], [problem.n_left])

    def sample() -> object:
        left = np.zeros((n_reads, problem.n_left), np.float32)
        for _ in range(sweeps):
            left = rbm.gibbs(left)
        return left

    return sample


def dwave_samplers(problem: Problem, n_reads: int, sweeps: int) -> Call:
    """Simulated annealing held at temperature 1, which is single-site Gibbs sampling."""
    model, sampler = to_bqm(problem, 0).spin.copy(), SimulatedAnnealingSampler()
    return lambda: sampler.sample(
        model,
        num_reads=n_reads,
        beta_schedule_type="custom",
        beta_schedule=np.ones(sweeps),
        proposal_acceptance_criteria="Gibbs",
    )


def dwave_pytorch_plugin(problem: Problem, n_reads: int, sweeps: int) -> Call:
    """Its `BlockSampler`, which is faster here than its `BipartiteGibbsSampler`."""
    from dwave.plugins.torch.models import GraphRestrictedBoltzmannMachine
    from dwave.plugins.torch.samplers import BlockSampler

    ising: Any = to_bqm(problem, 0).to_ising()
    linear, quadratic, _ = ising
    model = GraphRestrictedBoltzmannMachine(linear, quadratic, linear=linear, quadratic=quadratic)
    return BlockSampler(model, lambda unit: unit in range(problem.n_left), n_reads, [1.0] * sweeps, seed=0).sample
