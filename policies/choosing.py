"""From logits to actions: masks, draws, and how far a policy has left its prior."""

import numpy as np
import torch
from torch import Tensor

Masks = Tensor | np.ndarray | None
Table = tuple[np.ndarray, np.ndarray]

_MASKED = -1e8  # sb3-contrib's logit for a forbidden action


def log_probabilities(logits: Tensor, masks: Masks) -> Tensor:
    """Shape (batch, n_actions), over the actions that `masks` allow."""
    if masks is not None:
        allowed = torch.as_tensor(masks, device=logits.device).bool().reshape(logits.shape)
        if not allowed.any(1).all():
            raise ValueError("An action mask allows no action at all.")
        logits = logits.masked_fill(~allowed, _MASKED)
    return logits.log_softmax(1)


def spread(log_probs: Tensor, log_prior: Tensor | None, masks: Masks) -> Tensor:
    """What PPO's `ent_coef` rewards, shape (batch,): -KL(prior, policy) or, with no prior, the entropy.

    Unlike the entropy's, the pull of that divergence on an action does not fade as the action becomes rare.
    """
    if log_prior is None:
        return -(log_probs.exp() * log_probs).sum(1)
    log_prior = log_probabilities(log_prior, masks)
    return (log_prior.exp() * (log_probs - log_prior)).sum(1)


def tabulate(log_probs: Tensor) -> list[Table]:
    """Each row's log-probabilities and cumulative probabilities, from which `draw` needs one random number."""
    table = log_probs.numpy(force=True)
    return list(zip(table, np.exp(table).cumsum(1, dtype=np.float64), strict=True))


def draw(tables: list[Table], deterministic: bool) -> tuple[np.ndarray, np.ndarray]:
    """An action for each of `tabulate`'s rows, and its log-probability."""
    actions, chosen = np.empty(len(tables), np.int64), np.empty(len(tables), np.float32)
    shares = [] if deterministic else torch.rand(len(tables), dtype=torch.float64).tolist()
    for row, (log_probs, sums) in enumerate(tables):
        action = log_probs.argmax() if deterministic else sums.searchsorted(shares[row] * sums.item(-1), "right")
        actions[row] = action = min(int(action), len(sums) - 1)
        chosen[row] = log_probs.item(action)
    return actions, chosen
