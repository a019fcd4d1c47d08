"""The settings of a PrimAITE 2 training file, and the tables of rewards and durations that follow from them."""

from itertools import permutations
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ...common.settings import Settings
from . import codes

MAX_STEPS = 1_000_000
MAX_RULES = 1_000

Reward = Annotated[float, Field(ge=-1e9, le=1e9)]
Duration = Annotated[int, Field(ge=0, le=MAX_STEPS)]
EpisodeSteps = Annotated[int, Field(ge=1, le=MAX_STEPS)]


class ComponentOptions(Settings):
    combine_service_traffic: bool = False
    quantisation_levels: Annotated[int, Field(le=1_000)] = 5


class Component(Settings):
    name: Literal["NODE_LINK_TABLE", "NODE_STATUSES", "LINK_TRAFFIC_LEVELS", "ACCESS_CONTROL_LIST", "RULES_IN_FORCE"]
    options: ComponentOptions | None = None


class ObservationSpace(Settings):
    components: Annotated[tuple[Component, ...], Field(min_length=1, max_length=16)]
    flatten: bool = True  # PrimAITE 2.0.0 reads past this: it flattens when there are several components


class TrainingConfig(Settings):
    """Every key of PrimAITE 2.0.0's training file, with its default there."""

    random_red_agent: bool = False
    action_type: Literal["NODE", "ACL", "ANY"] = "ANY"
    observation_space: ObservationSpace | None = None
    observation_space_high_value: Annotated[int, Field(ge=1, le=10**15)] = 10**9
    session_type: Literal["TRAIN", "EVAL", "TRAIN_EVAL"] = "TRAIN"
    num_train_steps: EpisodeSteps = 256
    num_eval_steps: EpisodeSteps = 256
    implicit_acl_rule: Literal["DENY", "ALLOW"] = "DENY"
    max_number_acl_rules: Annotated[int, Field(ge=1, le=MAX_RULES)] = 30

    os_patching_duration: Duration = 5
    node_reset_duration: Duration = 5
    node_booting_duration: Duration = 3
    node_shutdown_duration: Duration = 2
    service_patching_duration: Duration = 5
    file_system_repairing_limit: Duration = 5
    file_system_restoring_limit: Duration = 5
    file_system_scanning_limit: Duration = 5

    all_ok: Reward = 0
    off_should_be_on: Reward = -0.001
    off_should_be_resetting: Reward = -0.0005
    on_should_be_off: Reward = -0.0002
    on_should_be_resetting: Reward = -0.0005
    resetting_should_be_on: Reward = -0.0005
    resetting_should_be_off: Reward = -0.0002
    resetting: Reward = -0.0003
    good_should_be_patching: Reward = 0.0002
    good_should_be_compromised: Reward = 0.0005
    good_should_be_overwhelmed: Reward = 0.0005
    patching_should_be_good: Reward = -0.0005
    patching_should_be_compromised: Reward = 0.0002
    patching_should_be_overwhelmed: Reward = 0.0002
    patching: Reward = -0.0003
    compromised_should_be_good: Reward = -0.002
    compromised_should_be_patching: Reward = -0.002
    compromised_should_be_overwhelmed: Reward = -0.002
    compromised: Reward = -0.002
    overwhelmed_should_be_good: Reward = -0.002
    overwhelmed_should_be_patching: Reward = -0.002
    overwhelmed_should_be_compromised: Reward = -0.002
    overwhelmed: Reward = -0.002
    good_should_be_repairing: Reward = 0.0002
    good_should_be_restoring: Reward = 0.0002
    good_should_be_corrupt: Reward = 0.0005
    good_should_be_destroyed: Reward = 0.001
    repairing_should_be_good: Reward = -0.0005
    repairing_should_be_restoring: Reward = 0.0002
    repairing_should_be_corrupt: Reward = 0.0002
    repairing_should_be_destroyed: Reward = 0.0
    repairing: Reward = -0.0003
    restoring_should_be_good: Reward = -0.001
    restoring_should_be_repairing: Reward = -0.0002
    restoring_should_be_corrupt: Reward = 0.0001
    restoring_should_be_destroyed: Reward = 0.0002
    restoring: Reward = -0.0006
    corrupt_should_be_good: Reward = -0.001
    corrupt_should_be_repairing: Reward = -0.001
    corrupt_should_be_restoring: Reward = -0.001
    corrupt_should_be_destroyed: Reward = 0.0002
    corrupt: Reward = -0.001
    destroyed_should_be_good: Reward = -0.002
    destroyed_should_be_repairing: Reward = -0.002
    destroyed_should_be_restoring: Reward = -0.002
    destroyed_should_be_corrupt: Reward = -0.002
    destroyed: Reward = -0.002
    scanning: Reward = -0.0002
    red_ier_running: Reward = -0.0005
    green_ier_blocked: Reward = -0.001

    # These steer PrimAITE's own training loop, not the environment.
    agent_framework: Any = None
    agent_identifier: Any = None
    agent_load_file: Any = None
    checkpoint_every_n_episodes: Any = None
    deep_learning_framework: Any = None
    deterministic: Any = None
    hard_coded_agent_view: Any = None
    load_agent: Any = None
    num_eval_episodes: Any = None
    num_train_episodes: Any = None
    sb3_output_verbose_level: Any = None
    seed: Any = None
    time_delay: Any = None

    @property
    def episode_steps(self) -> int:
        return self.num_eval_steps if self.session_type == "EVAL" else self.num_train_steps

    def observes(self, component: str) -> bool:
        return (
            any(shown.name == component for shown in self.observation_space.components)
            if self.observation_space
            else False
        )

    def state_rewards(self) -> NDArray[np.float64]:
        """The reward for one part of one node in one step, shape (part, reference state, actual state)."""
        rewards = np.zeros((*codes.PARTS_BY_STATES, 6))
        for part in (codes.HARDWARE, codes.OS, codes.SERVICE, codes.FILES):
            for (expected, should_be), (actual, state) in permutations(enumerate(codes.STATE_NAMES[part]), 2):
                rewards[part, expected, actual] = getattr(self, f"{state}_should_be_{should_be}".lower(), 0)
        rewards[codes.OS, codes.OVERWHELMED, :] = rewards[codes.OS, :, codes.OVERWHELMED] = 0  # only services count
        rewards[codes.SCAN, codes.IDLE, codes.SCANNING] = self.scanning
        for state in range(1, 6):
            rewards[:, state, state] = self.all_ok
        rewards[codes.FILES_SEEN] = 0
        return rewards

    def durations(self) -> NDArray[np.int32]:
        """How many steps each passing state lasts, shape (part, state)."""
        steps = np.zeros(codes.PARTS_BY_STATES, np.int32)
        steps[codes.HARDWARE, codes.RESETTING] = self.node_reset_duration
        steps[codes.HARDWARE, codes.BOOTING] = self.node_booting_duration
        steps[codes.HARDWARE, codes.SHUTTING_DOWN] = self.node_shutdown_duration
        steps[codes.OS, codes.PATCHING] = self.os_patching_duration
        steps[codes.SERVICE, codes.PATCHING] = self.service_patching_duration
        steps[codes.FILES, codes.REPAIRING] = self.file_system_repairing_limit
        steps[codes.FILES, codes.RESTORING] = self.file_system_restoring_limit
        steps[codes.SCAN, codes.SCANNING] = self.file_system_scanning_limit + 1  # PrimAITE counts a scan down past 0
        return steps
