"""Maximum-likelihood training of a binary RBM, with the negative phase from CD-k, PCD or any sampler."""

from typing import Any

import numpy as np

from ... import qsampling
from . import kernels
from .adam import learning_rates
from .context import Advance, TrainingContext
from .kernels import Floats

BATCH_SIZE = 64


def train_generative(
    bits: np.ndarray, context: TrainingContext, *, n_hidden: int, n_steps: int, learning_rate: float, advance: Advance
) -> tuple[Floats, Floats, Floats]:
    """Fits rows of 0 and 1, shape (rows, n_visible). Returns the couplings, the visible and the hidden biases.

    The gradient is taken about the units' means, which keeps large steps stable. Each
    step's randomness depends on its number alone, so a resumed run ends with the weights of an unbroken one.
    """
    n_visible = bits.shape[1]
    rng = np.random.default_rng([context.settings.seed, 1])
    means = ((np.count_nonzero(bits, axis=0) + 0.5) / (len(bits) + 1)).astype(np.float32)
    state = np.zeros((3, n_visible + 1, n_hidden + 1), np.float32)  # the last row and column hold the biases
    state[0, :-1, :-1] = rng.normal(0, 0.01, (n_visible, n_hidden))
    state[0, :-1, -1] = np.log(means / (1 - means))
    batches, seeds = rng.integers(len(bits), size=(n_steps, BATCH_SIZE)), rng.integers(2**63, size=(n_steps, 1))
    chains, done = bits[batches[0]].astype(np.float32), 0
    if context.checkpoint:
        state, chains, done = context.checkpoint.resume(state, chains)

    arrays = _arrays_on(context.device)
    rows, centre, state, chains, batches = map(arrays.put, (bits, means, state, chains, batches))
    weights, gradient, xp = state[0], 0 * state[0], arrays.xp

    def uncentred() -> tuple[Any, Any, Any]:
        couplings = weights[:-1, :-1]
        return couplings, weights[:-1, -1] - couplings.sum(1) / 2, weights[-1, :-1] - centre @ couplings

    def save() -> None:
        if context.checkpoint:
            context.checkpoint.save(arrays.get(state), arrays.get(chains), done)

    advance(done)
    for rate in learning_rates(learning_rate, n_steps)[done:]:
        if context.checkpoint and context.checkpoint.is_due():
            save()
        data = xp.asarray(rows[batches[done]], dtype=xp.float32)
        couplings, visible_biases, hidden_biases = uncentred()
        biases = xp.concatenate([visible_biases, hidden_biases])[None]
        try:
            if context.sampler:
                fantasies = arrays.sample(context.sampler, couplings, biases, context.settings.reads, seed=seeds[done])
            else:
                start = chains if context.settings.phase == "pcd" else data
                start = xp.concatenate([start, 0 * start[:, :1] * hidden_biases], axis=1)[None]
                fantasies = arrays.sweep(couplings, biases, start, context.settings.sweeps, seeds[done])
        except (qsampling.SamplerError, KeyboardInterrupt):
            if done:
                save()
            elif context.checkpoint:  # nothing was learnt, so other settings should not need --force
                context.checkpoint.path.unlink(missing_ok=True)
            raise
        fantasies = fantasies[0, :, :n_visible]
        visible = xp.concatenate([data, fantasies])
        hidden = xp.tanh((visible @ couplings + hidden_biases) / 2) / 2  # p - 1/2
        hidden[: len(data)] /= -len(data)
        hidden[len(data) :] /= len(fantasies)
        gradient[:-1, :-1] = (visible - centre).T @ hidden
        gradient[:-1, -1], gradient[-1, :-1] = fantasies.mean(0) - data.mean(0), hidden.sum(0)
        arrays.adam(state, gradient, rate)
        chains, done = fantasies if context.settings.phase == "pcd" else chains, done + 1
        advance(1)
    if context.sampler:  # reads may have cost money
        save()
    couplings, visible_biases, hidden_biases = map(arrays.get, uncentred())
    return couplings, visible_biases, hidden_biases


def _arrays_on(device: str | None) -> Any:
    if device is None:
        return _NumpyArrays()
    from .on_torch import TorchArrays

    return TorchArrays(device)


class _NumpyArrays:
    xp: Any = np
    put = get = staticmethod(np.asarray)
    adam = staticmethod(kernels.adam)

    def sweep(self, couplings: Any, biases: Any, start: Any, sweeps: int, seed: np.ndarray) -> Any:
        return qsampling.gibbs_sweeps(qsampling.Problem(couplings, biases), start, sweeps, seed=seed)

    def sample(self, sampler: qsampling.Sampler, couplings: Any, biases: Any, n_reads: int, *, seed: np.ndarray) -> Any:
        return sampler.sample(qsampling.Problem(couplings, biases), n_reads, seed=seed)
