"""The steps of the latest rollouts, which all take part in each update."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples as Samples

from ...policies.states import merge_equal


class Replay:
    """Holds `n_rollouts` of `n_steps` in each of `n_envs`, and can stand in for the `get` of SB3's rollout buffer.

    Attributes:
        observations: The distinct ones, shape (distinct, entries).
        steps: What is known of each step, oldest first, in arrays of shape (steps, envs, ...). `now` and `next` are the
            rows of `observations` before and after it; `next` is -1 where an episode came to its own end.
    """

    def __init__(self, n_rollouts: int, n_steps: int, n_envs: int, device: torch.device) -> None:
        self.observations = torch.zeros(0, device=device)
        self.steps: dict[str, np.ndarray] = {}
        self._length, self._rollout_size = n_rollouts * n_steps, n_steps * n_envs

    def add(self, observations: torch.Tensor, **rollout: np.ndarray) -> None:
        """The rollout's `now` and `next` are rows of its own `observations`."""
        for name in ("now", "next"):
            rollout[name] = np.where(rollout[name] < 0, -1, rollout[name] + len(self.observations))
        self.steps = {
            name: np.concatenate([self.steps.get(name, new[:0]), new])[-self._length :] for name, new in rollout.items()
        }
        table, used = torch.cat([self.observations, observations]), np.union1d(self.steps["now"], self.steps["next"])
        table = table[used[used >= 0]]
        examples, rows, _ = merge_equal(table)
        self.observations, moved = table[examples], np.full(used[-1] + 2, -1)
        moved[used[used >= 0]] = rows.numpy(force=True)
        self.steps |= {name: moved[self.steps[name]] for name in ("now", "next")}

    def get(self, batch_size: int) -> Iterator[Samples]:
        """As many minibatches as the latest rollout would give alone. `steps` must hold all their other fields."""
        now, device = self.steps["now"], self.observations.device
        order = np.random.permutation(now.size)  # noqa: NPY002
        for batch in np.array_split(order, ceil(self._rollout_size / batch_size)):
            at = np.unravel_index(batch, now.shape)
            columns = (torch.from_numpy(self.steps[name][at]).to(device, torch.float32) for name in Samples._fields[1:])
            yield Samples(self.observations.index_select(0, torch.from_numpy(now[at]).to(device)), *columns)

    def arrays(self) -> dict[str, np.ndarray]:
        return self.steps | {"observations": self.observations.numpy(force=True)}

    def restore(self, stored: dict[str, torch.Tensor]) -> None:
        self.observations = stored.get("observations", self.observations).to(self.observations.device)
        self.steps = {name: steps.numpy() for name, steps in stored.items() if name != "observations"}
