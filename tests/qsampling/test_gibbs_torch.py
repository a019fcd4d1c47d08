import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from qblue.qsampling import SamplerError, gibbs_sweeps, gibbs_torch, make_sampler
from qblue.qsampling.gibbs_torch import gibbs_sweeps_torch, sample_tensors

from .machines import random_problem

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
sides = st.sampled_from([0, 1, 5, 31, 32, 33, 64, 97, 130])


def tensors(problem, device="cpu"):
    return torch.tensor(problem.couplings, device=device), torch.tensor(problem.biases, device=device)


@pytest.mark.parametrize("device", DEVICES)
@given(sides, sides, st.sampled_from([(1, 150), (140, 1), (3, 50)]), st.integers(1, 3), st.integers(0, 2**64 - 1))
def test_torch_and_the_kernel_give_the_same_reads(device, n_left, n_right, chains, sweeps, seed):
    """They share random numbers only: one has matrix products and atanh, the other tables and a rational function."""
    problem = random_problem(n_left, n_right, batch=chains[0], seed=seed)
    start = np.random.default_rng(seed).choice([0, 0.3, 1], (*chains, problem.n_units))
    reads = gibbs_sweeps_torch(*tensors(problem, device), torch.tensor(start, device=device), sweeps, seed)
    assert reads.device.type == device
    differing_chains = (reads.numpy(force=True) != gibbs_sweeps(problem, start, sweeps, seed=seed)).any(2)
    assert differing_chains.sum() <= 2


@pytest.mark.parametrize("device", DEVICES)
def test_rows_depend_on_neither_the_batch_nor_how_noise_is_grouped(device, monkeypatch):
    couplings, biases = tensors(random_problem(70, 50, batch=4), device)
    start, seeds = torch.zeros(4, 30, 120, device=device), torch.tensor([1, -2, 3, 4], device=device)
    together = gibbs_sweeps_torch(couplings, biases, start, 7, seeds)
    monkeypatch.setattr(gibbs_torch, "_NOISE_AT_ONCE", 8000)
    alone = gibbs_sweeps_torch(couplings, biases[1:2], start[:1], 7, np.array([2**64 - 2], np.uint64))
    assert torch.equal(alone, together[1:2])


def test_rounded_couplings_sum_exactly():
    couplings = tensors(random_problem(200, 300))[0].abs()
    rounded = gibbs_torch._summing_exactly(couplings)
    assert torch.equal(rounded.sum(1).double(), rounded.double().sum(1))
    assert (rounded - couplings).abs().max() <= couplings.sum(1).max() * 2**-23


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["gibbs", "exact", "mean-field"])
def test_any_sampler_serves_tensors(name, device):
    problem, sampler = random_problem(4, 3), make_sampler(name)
    couplings, biases = (tensor.requires_grad_() for tensor in tensors(problem, device))
    reads = sample_tensors(sampler, couplings, biases, 9, seed=torch.tensor([7, 8], device=device))
    assert reads.device.type == device
    np.testing.assert_array_equal(reads.cpu(), sampler.sample(problem, 9, seed=[7, 8]))


def test_bad_tensors_are_refused():
    couplings, biases = tensors(random_problem(4, 3))
    with pytest.raises(SamplerError, match="not finite"):
        gibbs_sweeps_torch(couplings / 0, biases, torch.zeros(2, 1, 7), 1, 0)
    with pytest.raises(SamplerError, match="one for each of 2 rows"):
        gibbs_sweeps_torch(couplings, biases, torch.zeros(2, 1, 7), 1, torch.arange(3))
