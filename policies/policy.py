"""Stable-Baselines3 policies whose logits and values come straight from DBM heads."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor

from ..qsampling import Sampler, make_sampler
from . import choosing
from .assembly import assemble
from .choosing import Masks
from .dbm import DBM
from .entities import Structure
from .published import PublishedHead
from .rollout import RolloutMemory
from .settings import HeadSettings
from .states import States, merge_equal, state_keys
from .visible import VisibleUnits

_MAX_KNOWN_LOG_PROBS = 2**22
# Weights that set one entity apart need lasting evidence: they decay, and Adam does not magnify their weak gradients.
OWN_WEIGHTS = {"weight_decay": 0.1, "decoupled_weight_decay": True, "eps": 0.005}
ADAM = {"eps": 1e-5, "betas": (0.65, 0.99), "fused": True}
_SB3_ADAM = {"eps": 1e-5, "fused": True}


class _Heads(ActorCriticPolicy if TYPE_CHECKING else object):
    """What the plain and the maskable policy share. Their SB3 bases are unrelated classes, hence a mixin."""

    features_extractor: VisibleUnits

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
        layout: Structure | None = None,
        action_fields: Sequence[Sequence[int]] | None = None,
        team_size: int = 1,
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
        self._arguments: dict[str, Any] = {
            "preset": preset,
            "policy_head": policy_head,
            "value_head": value_head,
            "sampler": sampler,
            "sampler_options": sampler_options,
            "layout": layout,
            "action_fields": action_fields,
            "team_size": team_size,
            **head_settings,
        }
        if optimizer_class is torch.optim.Adam and optimizer_kwargs is None:
            optimizer_kwargs = dict(_SB3_ADAM if self.settings.samples_afresh else ADAM)
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            features_extractor_class=VisibleUnits,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _build(self, lr_schedule: Schedule) -> None:
        given = self._arguments
        self.units, self.policy_head, self.value_head = assemble(
            self.features_extractor,
            self.n_actions,
            self.settings,
            (given["policy_head"], given["value_head"]),
            self.sampler,
            given["layout"],
            given["action_fields"],
            given["team_size"],
        )
        self._choices = RolloutMemory(self.policy_head, max_states=_MAX_KNOWN_LOG_PROBS // self.n_actions)
        own = {name: weights for name, weights in self.named_parameters() if ".own_" in name}
        groups: list[dict[str, Any]] = [{"params": [each for name, each in self.named_parameters() if name not in own]}]
        if own:
            groups.append({"params": list(own.values()), **(OWN_WEIGHTS if "betas" in self.optimizer_kwargs else {})})
        self.optimizer = self.optimizer_class(groups, **{"lr": lr_schedule(1), **self.optimizer_kwargs})
        if self.settings.coupling_limit:
            self.optimizer.register_step_post_hook(self._limit_couplings)

    def _limit_couplings(self, *_: object) -> None:
        for head in (self.policy_head, self.value_head):
            if isinstance(head.body, DBM):
                head.body.machine.limit_couplings(self.settings.coupling_limit)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        inherited = ("observation_space", "action_space", "optimizer_class", "optimizer_kwargs")
        return (
            {name: getattr(self, name) for name in inherited} | self._arguments | {"lr_schedule": self._dummy_schedule}
        )

    def use_sampler(self, sampler: Sampler) -> None:
        """Swaps in a sampler object, such as an adapter for your own dimod sampler. It is not saved with the model."""
        self.sampler = sampler
        self._choices.forget()
        for body in (self.policy_head.body, self.value_head.body):
            if isinstance(body, DBM | PublishedHead):
                body.sampler = sampler
            if isinstance(body, DBM):
                body.memory.forget()

    def states(self, obs: PyTorchObs) -> States:
        return self.units(self.features_extractor.flatten(obs))

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Actions (batch,), values (batch, 1) and log-probabilities (batch,).

        With `defer_values` set, the values are zeros, for a trainer that asks for a whole rollout's values at once.
        """
        flat = self.features_extractor.flatten(obs)
        if self.settings.samples_afresh or self.training or torch.is_grad_enabled():
            table = self._log_probs(flat, action_masks)
            actions = torch.from_numpy(choosing.draw(choosing.tabulate(table), deterministic)[0]).to(flat.device)
            log_probs = table.gather(1, actions[:, None])[:, 0]
        else:
            actions, log_probs = map(torch.from_numpy, choosing.draw(self._tables(flat, action_masks), deterministic))
            if not flat.is_cpu:
                actions, log_probs = actions.to(flat.device), log_probs.to(flat.device)
        # The policy head goes first, since on a QPU it samples for both.
        return actions, flat.new_zeros(flat.shape[0], 1) if self.defer_values else self.predict_values(flat), log_probs

    def evaluate_actions(
        self, obs: PyTorchObs, actions: Tensor, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Values (batch, 1), log-probabilities (batch,), and in the entropies' place `choosing.spread` (batch,)."""
        flat, masks = self.features_extractor.flatten(obs), action_masks
        if masks is not None:
            masks = torch.as_tensor(masks, device=flat.device).reshape(len(flat), -1)
        examples, rows, _ = merge_equal(flat if masks is None else torch.cat([flat, masks], dim=1))
        states, masks = self.units(flat.index_select(0, examples)), masks if masks is None else masks[examples]
        logits, log_prior = self.policy_head(states)
        log_probs = choosing.log_probabilities(logits, masks)
        spread = choosing.spread(log_probs, log_prior, masks)
        return self.value_head(states)[rows, None], log_probs[rows, actions.long().view(-1)], spread[rows]

    def get_distribution(self, obs: PyTorchObs, action_masks: Masks = None) -> Any:
        return self.action_dist.proba_distribution(self._log_probs(obs, action_masks))

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        if self.defer_values:
            flat = self.features_extractor.flatten(obs)
            return flat.new_zeros(len(flat), 1)
        return self.value_head(self.states(obs))[:, None]

    def train(self, mode: bool = True) -> Self:
        if mode:
            self._choices.forget()
        return super().train(mode) if mode != self.training else self

    def _tables(self, flat: Tensor, masks: Masks) -> list[choosing.Table]:
        """Within a rollout, a state that comes again costs only a look-up."""
        keys: Sequence[Any] = state_keys(flat)
        if masks is not None:
            masks = torch.as_tensor(masks).reshape(len(keys), -1)
            keys = list(zip(keys, state_keys(masks), strict=True))

        @torch.inference_mode()
        def tabulate(new: list[int]) -> list[choosing.Table]:
            if len(new) == len(keys):
                return choosing.tabulate(self._log_probs(flat, masks))
            return choosing.tabulate(self._log_probs(flat[new], None if masks is None else masks[new]))

        self._choices.refresh()
        return self._choices.rows(keys, tabulate)

    def _log_probs(self, obs: PyTorchObs, masks: Masks) -> Tensor:
        return choosing.log_probabilities(self.policy_head(self.states(obs))[0], masks)


class DBMPolicy(_Heads, ActorCriticPolicy):  # pyright: ignore[reportIncompatibleVariableOverride]
    """DBM heads for `PPO` and `A2C`. These go in `policy_kwargs`:

    Args:
        preset: `default`, or `paper` for the published heads.
        policy_head: `dbm` or `mlp`.
        value_head: `dbm` or `mlp`.
        sampler: A sampler's name.
        sampler_options: Its options, as plain data.
        layout: The environment's `Layout`. Without its entities, the whole observation is one entity.
        action_fields: In place of a layout, its `action_fields` alone, as lists.
        team_size: How many defenders act at once. With tied heads, they start by acting as often as one would alone.
        **head_settings: Any field of `HeadSettings`, in place of the preset's value.
    """


class MaskableDBMPolicy(_Heads, MaskableActorCriticPolicy):  # pyright: ignore[reportIncompatibleMethodOverride, reportIncompatibleVariableOverride]
    """`DBMPolicy` for `MaskablePPO`."""
