"""Maximum-likelihood training of a binary RBM, with the negative phase from CD-k, PCD or any sampler."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import qsampling
from .job import Job
from .kernels import Floats
from .machine import adam, learning_rates

BATCH_SIZE = 64


def train_generative(
    bits: Floats, job: Job, *, n_hidden: int, n_steps: int, learning_rate: float, advance: Callable[[int], object]
) -> tuple[Floats, Floats, Floats]:
    """Fits rows of 0 and 1, shape (rows, n_visible). Returns the couplings, the visible and the hidden biases.

    The gradient is taken about the units' means, which keeps large steps stable. Each
    step's randomness depends on its number alone, so a resumed run ends with the weights of an unbroken one.
    """
    n_visible = bits.shape[1]
    rng = np.random.default_rng([job.settings.seed, 1])
    means = ((bits.sum(0, dtype=np.float64) + 0.5) / (len(bits) + 1)).astype(np.float32)
    state = np.zeros((3, n_visible + 1, n_hidden + 1), np.float32)  # the last row and column hold the biases
    state[0, :-1, :-1] = rng.normal(0, 0.01, (n_visible, n_hidden))
    state[0, :-1, -1] = np.log(means / (1 - means))
    batches, seeds = rng.integers(len(bits), size=(n_steps, BATCH_SIZE)), rng.integers(2**63, size=(n_steps, 1))
    chains, done = bits[batches[0]], 0
    if job.checkpoint:
        state, chains, done = job.checkpoint.resume(state, chains)

    arrays = _Numpy() if job.device is None else _Torch(job.device)
    rows, centre, state, chains, batches = map(arrays.put, (bits, means, state, chains, batches))
    weights, slopes, xp = state[0], 0 * state[0], arrays.xp

    def uncentred() -> tuple[Any, Any, Any]:
        couplings = weights[:-1, :-1]
        return couplings, weights[:-1, -1] - couplings.sum(1) / 2, weights[-1, :-1] - centre @ couplings

    def save() -> None:
        if job.checkpoint:
            job.checkpoint.save(arrays.get(state), arrays.get(chains), done)

    advance(done)
    for rate in learning_rates(learning_rate, n_steps)[done:].tolist():
        if job.checkpoint and job.checkpoint.is_due():
            save()
        data = rows[batches[done]]
        couplings, visible_biases, hidden_biases = uncentred()
        biases = xp.concatenate([visible_biases, hidden_biases])[None]
        try:
            if job.sampler:
                fantasies = arrays.sample(job.sampler, couplings, biases, job.settings.reads, seeds[done])
            else:
                start = chains if job.settings.phase == "pcd" else data
                start = xp.concatenate([start, start @ couplings * 0], axis=1)[None]
                fantasies = arrays.sweep(couplings, biases, start, job.settings.sweeps, seeds[done])
        except (qsampling.SamplerError, KeyboardInterrupt):
            if done:
                save()
            elif job.checkpoint:  # nothing was learnt, so other settings should not need --force
                job.checkpoint.path.unlink(missing_ok=True)
            raise
        fantasies = fantasies[0, :, :n_visible]
        slopes *= 0
        for visible, sign in ((data, -1), (fantasies, 1)):
            hidden = xp.tanh((visible @ couplings + hidden_biases) / 2) * (sign / 2 / len(visible))  # p - 1/2, weighted
            slopes[:-1, :-1] += (visible - centre).T @ hidden
            slopes[:-1, -1] += sign * visible.mean(0)
            slopes[-1, :-1] += hidden.sum(0)
        adam(state, slopes, rate)
        chains, done = fantasies if job.settings.phase == "pcd" else chains, done + 1
        advance(1)
    if job.sampler:  # reads may have cost money
        save()
    couplings, visible_biases, hidden_biases = map(arrays.get, uncentred())
    return couplings, visible_biases, hidden_biases


class _Numpy:
    xp: Any = np
    put = get = staticmethod(np.asarray)

    def sweep(self, couplings: Any, biases: Any, start: Any, sweeps: int, seed: np.ndarray) -> Any:
        return qsampling.gibbs_sweeps(qsampling.Problem(couplings, biases), start, sweeps, seed=seed)

    def sample(self, sampler: qsampling.Sampler, couplings: Any, biases: Any, n_reads: int, seed: np.ndarray) -> Any:
        return sampler.sample(qsampling.Problem(couplings, biases), n_reads, seed=seed)


class _Torch:
    def __init__(self, device: str) -> None:
        import torch

        from ...qsampling import gibbs_torch

        self.xp: Any = torch
        self.sweep, self._sample, self._device = gibbs_torch.gibbs_sweeps_torch, gibbs_torch.sample_tensors, device

    def put(self, array: np.ndarray) -> Any:
        return self.xp.as_tensor(array, device=self._device)

    def get(self, tensor: Any) -> np.ndarray:
        return tensor.numpy(force=True)

    def sample(self, sampler: qsampling.Sampler, couplings: Any, biases: Any, n_reads: int, seed: np.ndarray) -> Any:
        return self._sample(sampler, couplings, biases, n_reads, seed=seed)
