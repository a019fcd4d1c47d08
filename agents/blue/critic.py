"""The linear part of the value, fitted in closed form so that it is right within a few episodes."""

import numpy as np
from scipy import sparse

MAX_FEATURES = 512  # more visible units than this are hashed together, which bounds time and memory
RIDGE = 12.0  # over the horizon, since a ridge acts as one more discount and would hide late effects
KEPT_PER_STEP = 1 - 1 / 1600  # older steps count for less, since the policy has moved on
TRACE = 0.55  # the lambda of LSTD(lambda)
NOVELTY = 1.0
LEAST_SIZE = 0.25  # of advantages; where all goes as foreseen, a rare trial would else be punished without bound


class LinearCritic:
    """Least-squares temporal differences over the visible units, the last reward and a constant.

    In a network, harm goes on costing reward until it is mended, so the last reward foretells the next ones and shows
    an action's effect at once. Its weight is fitted like any other: where it foretells nothing, it gets none. An
    episode's first step has no last reward, so it has a feature of its own.

    Attributes:
        arrays: All that it has gathered. `now` and `next` sum each step's trace times the features before and after
            the step, and `rewards` that trace times the reward. `seen` sums the features times themselves, until a
            reward differs from the others. `changes` counts the reward's changes, and sums their squares, and
            `sizes` does the same for advantages.
    """

    def __init__(self, n_visible: int, n_envs: int) -> None:
        size = min(n_visible, MAX_FEATURES) + 3
        units = np.arange(n_visible)
        signs = np.where(units < MAX_FEATURES, 1, np.random.default_rng(0).choice([-1, 1], n_visible))
        self._hashing = sparse.csr_array((signs, (units, units % MAX_FEATURES)), dtype=float)
        self._traces, self._weights = np.zeros((n_envs, size)), np.zeros(size)
        self.arrays: dict[str, np.ndarray] = {name: np.zeros((size, size)) for name in ("now", "next", "seen")}
        self.arrays |= {
            "rewards": np.zeros(size),
            "changes": np.zeros(2),
            "sizes": np.zeros(2),
            "range": np.array([np.inf, -np.inf]),
        }

    @property
    def reward_unit(self) -> float:
        """The root mean square of the reward's changes, in which values are counted."""
        count, squares = self.arrays["changes"]
        return float(np.sqrt(squares / count)) if count else 1.0

    def reduced(self, visible: np.ndarray) -> np.ndarray:
        """Visible units (steps, n_visible) as at most `MAX_FEATURES` features."""
        return visible @ self._hashing if visible.shape[1] > MAX_FEATURES else visible

    def learn(
        self, before: np.ndarray, after: np.ndarray, rewards: np.ndarray, going_on: np.ndarray, gamma: float
    ) -> np.ndarray | float:
        """Learns from a rollout, and returns its steps' bonuses for novelty.

        Args:
            before: Each step's reduced units, then whether it is an episode's first, the last reward, and 1. Shape
                (steps, envs, features).
            after: The same after the step; zeros where the episode came to its own end.
            rewards: Shape (steps, envs).
            going_on: Shape (steps, envs). False at the last step of an episode.
            gamma: The discount.
        """
        sums, size = self.arrays, before.shape[2]
        changes = rewards - before[..., -2]
        changes = changes[np.abs(changes) > 1e-6 * np.abs(rewards)]  # rounding is no change
        sums["changes"] += np.array([len(changes), changes @ changes])
        bonuses = self._novelty(after, rewards) * self.reward_unit
        traces = before.copy()
        for step in range(len(traces)):
            traces[step] += self._traces
            self._traces = traces[step] * (gamma * TRACE * going_on[step, :, None])
        traces, kept = traces.reshape(-1, size).T, KEPT_PER_STEP ** len(before)
        for name, values in {"now": before, "next": after, "rewards": rewards + bonuses}.items():
            sums[name] = kept * sums[name] + traces @ values.reshape(traces.shape[1], *values.shape[2:])

        ridge = np.full(size, RIDGE * (1 - gamma))
        ridge[-2:] *= self.reward_unit**2, 1e-3
        self._weights = np.linalg.solve(sums["now"] - gamma * sums["next"] + np.diag(ridge), sums["rewards"])
        return bonuses

    def surprises(self, before: np.ndarray, after: np.ndarray, rewards: np.ndarray, gamma: float) -> np.ndarray:
        """The temporal differences (steps, envs) of any steps, given as to `learn`, in `reward_unit`s."""
        return (rewards + (gamma * after - before) @ self._weights) / self.reward_unit

    def usual_size(self, advantages: np.ndarray) -> float:
        """The root mean square of recent advantages, which now include a new rollout's (steps, envs).

        A single rollout's would not do: one in which nothing happened would then weigh as much as one that mattered.
        """
        sizes = self.arrays["sizes"]
        sizes[:] = KEPT_PER_STEP ** len(advantages) * sizes + (1, np.square(advantages).mean())
        return max(LEAST_SIZE, float(np.sqrt(sizes[1] / sizes[0])))

    def _novelty(self, after: np.ndarray, rewards: np.ndarray) -> np.ndarray | float:
        """While every reward has been the same there is nothing to learn, so unfamiliar states earn a bonus."""
        span, seen = self.arrays["range"], self.arrays["seen"]
        span[:] = min(span[0], rewards.min()), max(span[1], rewards.max())
        if span[0] < span[1]:
            return 0.0
        states = after.reshape(-1, len(seen)).copy()
        states[:, -2] = 0
        seen += states.T @ states
        doubt = (np.linalg.solve(seen + np.eye(len(seen)), states.T).T * states).sum(1)
        return NOVELTY * np.sqrt(doubt.clip(min=0)).reshape(rewards.shape)
