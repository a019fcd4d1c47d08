"""The one sampling problem that RBMs and clamped DBMs of any depth reduce to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import SamplerError

Floats = NDArray[np.float32]

NOT_FINITE = "The model's weights are not finite. A lower learning rate may help."


class Problem:
    """A batch of bipartite Boltzmann machines over 0/1 units that share their couplings.

    A state is `n_left` units x followed by `n_right` units y. Its energy is -biases.(x, y) - x.couplings.y, and its
    probability is proportional to exp(-energy).

    Args:
        couplings: Shape (n_left, n_right). Either side may be empty.
        biases: Shape (batch, n_left + n_right).
    """

    def __init__(self, couplings: ArrayLike, biases: ArrayLike) -> None:
        self.couplings = as_floats(couplings)
        self.biases = as_floats(biases)
        check_shapes(self.couplings.shape, self.biases.shape)
        if not (np.isfinite(self.couplings).all() and np.isfinite(self.biases).all()):
            raise SamplerError(NOT_FINITE)
        self.n_left, self.n_right = self.couplings.shape
        self.batch_size, self.n_units = self.biases.shape

    def energies(self, reads: Floats) -> Floats:
        """Energies (batch, reads) of states (batch, reads, n_units)."""
        left, right = reads[..., : self.n_left], reads[..., self.n_left :]
        return -(reads @ self.biases[:, :, None])[..., 0] - ((left @ self.couplings) * right).sum(-1)


def as_floats(values: ArrayLike) -> Floats:
    """Contiguous, aligned and writable, since numba would compile a kernel again for any other kind of array."""
    array = np.asarray(values, dtype=np.float32)
    return array if array.flags.carray else array.copy()


def check_shapes(couplings: tuple[int, ...], biases: tuple[int, ...]) -> None:
    if len(couplings) != 2 or len(biases) != 2 or biases[1] != sum(couplings):
        raise SamplerError(
            "A problem needs couplings of shape (n_left, n_right) and biases of shape (batch, n_left + n_right), "
            f"not {couplings} and {biases}."
        )


def check_states(shape: tuple[int, ...], biases_shape: tuple[int, ...]) -> None:
    """Refuses states that are not (batch, chains, n_units). Compiled code would read past their end."""
    if len(shape) != 3 or shape[::2] != biases_shape:
        raise SamplerError(f"Expected states of shape ({biases_shape[0]}, chains, {biases_shape[1]}), not {shape}.")


def sigmoid(fields: NDArray[Any]) -> NDArray[Any]:
    """The probability that a unit is 1, given its field. This form cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * fields)
