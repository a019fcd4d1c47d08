"""Stable-Baselines3 policies whose logits and values come straight from DBM heads."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor

from ..qsampling import Sampler, make_sampler
from .dbm import DBMPolicyHead, DBMValueHead
from .mlp import MLPPolicyHead, MLPValueHead
from .rollout import Keys, RolloutMemory, distinct, state_keys, take
from .settings import HeadSettings
from .visible import VisibleUnits

Masks = Tensor | np.ndarray | None
_MAX_KNOWN_LOG_PROBS = 2**22
_UNITS_AT_FULL_SALIENCE = 12  # with more, each starts weaker, so that their summed field keeps its size
_MASKED = -1e8  # sb3-contrib's logit for a forbidden action


class _Heads(ActorCriticPolicy if TYPE_CHECKING else object):
    """What the plain and the maskable policy share. Their SB3 bases are unrelated classes, hence a mixin."""

    features_extractor: VisibleUnits
    centre: Tensor
    salience: Tensor

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        *,
        preset: str = "default",
        policy_head: str = "dbm",
        value_head: str = "dbm",
        sampler: str = "gibbs",
        sampler_options: Mapping[str, Any] | None = None,
        action_fields: Sequence[Sequence[int]] | None = None,
        use_sde: bool = False,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        **head_settings: Any,
    ) -> None:
        if not isinstance(action_space, spaces.Discrete) or action_space.start != 0 or use_sde:
            raise ValueError(f"DBM policies need Discrete actions that count from 0, and no gSDE, not {action_space}.")
        if not {policy_head, value_head} <= {"dbm", "mlp"}:
            raise ValueError(f"Each head must be 'dbm' or 'mlp', not {policy_head!r} and {value_head!r}.")
        self.n_actions = int(action_space.n)
        self.settings = HeadSettings.from_preset(preset, **head_settings)
        self.sampler = make_sampler(sampler, **(sampler_options or {}))
        self.defer_values = False
        self._samples_afresh = self.settings.estimator == "truncated"  # as published: every observation, every time
        self._arguments: dict[str, Any] = {
            "preset": preset,
            "policy_head": policy_head,
            "value_head": value_head,
            "sampler": sampler,
            "sampler_options": sampler_options,
            "action_fields": action_fields,
            **head_settings,
        }
        if optimizer_class is torch.optim.Adam and optimizer_kwargs is None:
            optimizer_kwargs = {"eps": 1e-5, "fused": True}  # SB3's epsilon
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            features_extractor_class=VisibleUnits,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _build(self, lr_schedule: Schedule) -> None:
        sizes, action_fields = (self.features_dim, self.n_actions), self._arguments["action_fields"]
        if self._arguments["policy_head"] == "dbm":
            self.policy_head = DBMPolicyHead(*sizes, self.settings, self.sampler, action_fields)
        else:
            self.policy_head = MLPPolicyHead(*sizes, self.settings, action_fields)
        if self._arguments["value_head"] == "dbm":
            self.value_head = DBMValueHead(self.features_dim, self.settings, self.sampler)
        else:
            self.value_head = MLPValueHead(self.features_dim, self.settings)
        self._known_log_probs = RolloutMemory(self.policy_head, max_states=_MAX_KNOWN_LOG_PROBS // self.n_actions)
        # Units lie between 0 and 1, so -1 means that no state has been seen yet.
        self.register_buffer("centre", torch.full((self.features_dim,), -1.0 if self.settings.centred else 0.0))
        scale = min(1.0, sqrt(_UNITS_AT_FULL_SALIENCE / self.features_dim)) if self.settings.centred else 1.0
        self.register_buffer("salience", torch.full((self.features_dim,), scale))
        self.optimizer = self.optimizer_class(self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs})
        if self.settings.coupling_limit:
            self.optimizer.register_step_post_hook(self._limit_couplings)

    def _limit_couplings(self, *_: object) -> None:
        for head in self._sampled_heads():
            head.machine.limit_couplings(self.settings.coupling_limit)

    def _sampled_heads(self) -> list[DBMPolicyHead | DBMValueHead]:
        return [head for head in (self.policy_head, self.value_head) if isinstance(head, DBMPolicyHead | DBMValueHead)]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        inherited = ("observation_space", "action_space", "optimizer_class", "optimizer_kwargs")
        return (
            {name: getattr(self, name) for name in inherited} | self._arguments | {"lr_schedule": self._dummy_schedule}
        )

    def use_sampler(self, sampler: Sampler) -> None:
        """Swaps in a sampler object, such as an adapter for your own dimod sampler. It is not saved with the model."""
        self.sampler = sampler
        self._known_log_probs.forget()
        for head in self._sampled_heads():
            head.sampler = sampler
            head.memory.forget()

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Actions (batch,), values (batch, 1) and log-probabilities (batch,).

        With `defer_values` set, the values are zeros, for a trainer that asks for a whole rollout's values at once.
        """
        log_probs = self._log_probs(obs, action_masks)
        actions = log_probs.argmax(1, keepdim=True) if deterministic else _draw(log_probs)
        values = log_probs.new_zeros(len(actions), 1) if self.defer_values else self.predict_values(obs)
        return actions.view(-1), values, log_probs.gather(1, actions).view(-1)

    def evaluate_actions(
        self, obs: PyTorchObs, actions: Tensor, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Values (batch, 1), log-probabilities (batch,), and entropies (batch,) measured from the action prior."""
        visible, keys, rows = self._distinct_states(obs)
        logits, values = self.policy_head(visible, keys), self.value_head(visible, keys)[rows]
        if action_masks is not None:
            logits, rows = _masked(logits[rows], action_masks), torch.arange(len(values), device=logits.device)
        log_probs = logits.log_softmax(1)
        log_prior = self.policy_head.actions.log_prior
        if self.settings.barrier:
            log_prior = log_prior if action_masks is None else _masked(log_prior.expand_as(logits), action_masks)
            prior = log_prior.softmax(-1)
            entropies = (log_probs * prior).sum(1) + torch.special.entr(prior).sum(-1)
        else:
            entropies = (log_probs.exp() * (log_prior - log_probs)).sum(1)
        return values[:, None], log_probs[rows, actions.long().flatten()], entropies[rows]

    def get_distribution(self, obs: PyTorchObs, action_masks: Masks = None) -> Any:
        return self.action_dist.proba_distribution(self._log_probs(obs, action_masks))

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        visible, keys, rows = self._distinct_states(obs)
        return self.value_head(visible, keys)[rows, None]

    def centred_units(self, obs: PyTorchObs) -> Tensor:
        """Visible units less those of the first state seen, shape (batch, n_visible)."""
        visible = self.features_extractor(obs)
        if self.centre[0] < 0:
            self.centre.copy_(visible[0])
        return visible.sub_(self.centre)

    def train(self, mode: bool = True) -> Self:
        if mode:
            self._known_log_probs.forget()
        return super().train(mode)

    def _log_probs(self, obs: PyTorchObs, masks: Masks) -> Tensor:
        """Shape (batch, n_actions). Within a rollout, a state that comes again costs only a look-up."""
        if self._samples_afresh or self.training or torch.is_grad_enabled():
            visible, keys, rows = self._distinct_states(obs)
            return _masked(self.policy_head(visible, keys)[rows], masks).log_softmax(1)
        flat = self.features_extractor.flatten(obs)
        keys = state_keys(flat)
        self._known_log_probs.refresh()
        log_probs = self._known_log_probs.rows(
            keys,
            lambda new: self.policy_head(self._visible(take(flat, new)), [keys[row] for row in new]).log_softmax(1),
        )
        return log_probs if masks is None else _masked(log_probs, masks).log_softmax(1)

    def _distinct_states(self, obs: PyTorchObs) -> tuple[Tensor, Keys | None, Tensor]:
        """Visible units (distinct, n_visible), their keys, and each observation's row among them."""
        flat = self.features_extractor.flatten(obs)
        if self._samples_afresh:
            return self._visible(flat), None, torch.arange(len(flat), device=flat.device)
        keys = state_keys(flat)
        examples = distinct(keys)
        row_of = {key: row for row, key in enumerate(examples)}
        rows = torch.tensor([row_of[key] for key in keys], device=flat.device)
        return self._visible(take(flat, list(examples.values()))), list(examples), rows

    def _visible(self, flat: Tensor) -> Tensor:
        return self.centred_units(flat).mul_(self.salience)


class DBMPolicy(_Heads, ActorCriticPolicy):  # pyright: ignore[reportIncompatibleVariableOverride]
    """DBM heads for `PPO` and `A2C`. These go in `policy_kwargs`:

    Args:
        preset: `default`, or `paper` for the published heads.
        policy_head: `dbm` or `mlp`.
        value_head: `dbm` or `mlp`.
        sampler: A sampler's name.
        sampler_options: Its options, as plain data.
        action_fields: An environment's `Layout.action_fields` as lists, for the balanced prior and factored actions.
        **head_settings: Any field of `HeadSettings`, in place of the preset's value.
    """


class MaskableDBMPolicy(_Heads, MaskableActorCriticPolicy):  # pyright: ignore[reportIncompatibleMethodOverride, reportIncompatibleVariableOverride]
    """`DBMPolicy` for `MaskablePPO`."""


def _masked(logits: Tensor, masks: Masks) -> Tensor:
    if masks is None:
        return logits
    allowed = torch.as_tensor(masks, device=logits.device).bool().reshape(logits.shape)
    if not allowed.any(1).all():
        raise ValueError("An action mask allows no action at all.")
    return logits.masked_fill(~allowed, _MASKED)


def _draw(log_probs: Tensor) -> Tensor:
    """One action per row, shape (batch, 1). This takes one random number where `torch.multinomial` takes one each."""
    cumulative = log_probs.exp().cumsum(1, dtype=torch.float64)
    totals = cumulative[:, -1:]
    return torch.searchsorted(cumulative, totals * torch.rand_like(totals), right=True).clamp_(
        max=log_probs.shape[1] - 1
    )
