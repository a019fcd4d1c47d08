"""A network's whole DBM, with its energy written out unit by unit. It shares no arithmetic with the heads."""

from itertools import product

import numpy as np
import torch
from gymnasium import spaces
from qblue.envs import Entity, Layout, Sign
from qblue.policies import DBMPolicy, actions, heads
from qblue.policies.machine import SPIN_STEP
from qblue.qsampling import Sampler, make_sampler


class RecordingSampler(Sampler):
    name = "recording"

    def __init__(self, inner="gibbs"):
        self.inner, self.problems, self.reads = make_sampler(inner), [], []

    def _sample(self, problem, n_reads, seeds):
        self.problems.append(problem)
        self.reads.append(self.inner.sample(problem, n_reads, seed=seeds))
        return self.reads[-1]

    @property
    def n_states(self):
        return sum(problem.batch_size for problem in self.problems)


def hosts(n):
    """`n` hosts that each show two bits. Blue does nothing, patches one, or cuts one off from the next."""
    entities = [Entity("host", f"h{i}", [Sign("sick", 2 * i), Sign("busy", 2 * i + 1)]) for i in range(n)]
    each, none = np.arange(n), np.full(n, -1)
    roles = {"target": np.r_[-1, each, none], "source": np.r_[-1, none, each], "end": np.r_[-1, none, (each + 1) % n]}
    operations = ["wait", *["patch"] * n, *["cut"] * n]
    names = [f"{operation} {number}" for number, operation in enumerate(operations)]
    return Layout(names, np.zeros((len(names), 1), np.int64), 0, None, (), entities, operations, roles)


def make_policy(layout=None, n_entries=5, n_actions=6, couplings=0.2, others=0.25, action_scale=0.2, **arguments):
    """With random weights. `couplings` is between spins; 0.2 gives each unit the field of a default machine."""
    torch.manual_seed(1)
    if layout:
        n_entries, n_actions = 2 * len(layout.entities), len(layout.operations)
    sampler = arguments.pop("sampler") if isinstance(arguments.get("sampler"), Sampler) else None
    space = spaces.MultiBinary(n_entries)
    policy = DBMPolicy(
        space, spaces.Discrete(n_actions), lambda _: 0.01, layout=layout, **{"n_reads": 2000} | arguments
    )
    with torch.no_grad():
        for name, weights in policy.named_parameters():
            is_coupling = "machine.couplings" in name
            weights.normal_(0, couplings / SPIN_STEP if is_coupling else action_scale if "actions" in name else others)
        policy.value_head.scale.fill_(1)
        if not layout:
            policy.policy_head.actions.weights /= actions.UNTIED_STEP
    if sampler:
        policy.use_sampler(sampler)
    policy.states(torch.zeros(1, n_entries))
    return policy


def all_states(n_units):
    return torch.tensor(list(product([0.0, 1.0], repeat=n_units)))


def entity_energies(machine, visible, hidden):
    """Energies (states,) of one entity's hidden states (states, units), and the spins of its last layer."""
    spins = (2 * hidden - 1).double()
    layers = [spins[:, machine.starts[layer] :][:, :size] for layer, size in enumerate(machine.sizes)]
    negative = spins @ machine.biases.double() + layers[0] @ machine.state(visible[None])[0].double()
    for couplings, lower, upper in zip(machine.couplings, layers, layers[1:], strict=False):
        negative = negative + ((lower @ couplings.double()) * upper).sum(1) * SPIN_STEP
    return -negative, layers[-1]


def action_energies(policy, visible, hidden):
    """Energies (states, actions) of an untied policy head, whose action couplings count from their mean."""
    energies, last = entity_energies(policy.policy_head.body.machine, visible, hidden)
    weights = policy.policy_head.actions.weights.double() * actions.UNTIED_STEP
    couplings = weights[:-1] - weights[:-1].mean(1, keepdim=True)
    level = 0 if policy.settings.estimator == "mean-energy" else couplings.cosh().log().sum(0)
    return energies[:, None] - last @ couplings - weights[-1] + level


def exact_log_probs(policy, observations):
    """Of an untied policy, from every action's own partition function."""
    hidden, states = all_states(sum(policy.settings.hidden)), policy.states(observations)
    energies = [action_energies(policy, visible, hidden) for visible in states.visible[states.rows[:, 0]]]
    return (-torch.stack(energies)).logsumexp(1).log_softmax(1)


def exact_values(policy, observations):
    head, states, hidden = policy.value_head, policy.states(observations), all_states(sum(policy.settings.hidden))
    log_partitions = [(-entity_energies(head.body.machine, each, hidden)[0]).logsumexp(0) for each in states.visible]
    each = torch.stack(log_partitions) - np.log(len(hidden)) + states.visible @ head.state_biases * heads.LINEAR_STEP
    return each[states.rows].sum(1) - (0 if states.rest is None else each[states.rest].sum()) + head.offset


def network_energies(policy, layout, observation):
    """Energies (states, actions) of every joint state of all the entities' hidden units, under each action."""
    machine, own, states = policy.policy_head.body.machine, policy.policy_head.actions, policy.states(observation[None])
    n_units, n_entities = sum(machine.sizes), len(layout.entities)
    joint = all_states(n_units * n_entities).split(n_units, 1)
    parts = [entity_energies(machine, states.visible[row], h) for row, h in zip(states.rows[0], joint, strict=True)]
    at_rest = [entity_energies(machine, states.visible[row], all_states(n_units)) for row in states.rest]
    resting = torch.stack([(-energies).softmax(0) @ last for energies, last in at_rest])
    terms = list(zip(own.group_of.tolist(), own.entity_of.tolist(), strict=True))
    couplings, biases = [], policy.policy_head(states)[1][0].double()
    for action, operation in enumerate(layout.operations):
        number = own.operations.index(operation)
        wide = actions.NETWORK_STEP * own.network_couplings[number].expand(n_entities, -1).double()
        near, bias = torch.zeros_like(wide), actions.OPERATION_STEP * own.biases[number]
        for role, named in layout.roles.items():
            if named[action] >= 0:
                group = own.groups.index((operation, role))
                term = terms.index((group, named[action]))
                near[named[action]] += actions.ROLE_STEP * own.couplings[group]
                wide = wide + actions.OWN_COUPLING_STEP * own.own_couplings[term] * own.signatures
                bias = bias + actions.OWN_BIAS_STEP * own.own_biases[term]
        couplings.append(near + wide)
        biases[action] += bias - (wide * resting).sum()
    couplings = torch.stack(couplings)
    last = torch.stack([last for _, last in parts], 1)
    shared = sum(energies for energies, _ in parts)
    return shared[:, None] - torch.einsum("seh,aeh->sa", last, couplings - couplings.mean(0)) - biases


def gradient(output, module):
    parts = torch.autograd.grad(output, list(module.parameters()), allow_unused=True, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def relative_error(estimate, truth):
    return float((estimate - truth).norm() / truth.norm())


def log_probs(policy, observations):
    return policy.policy_head(policy.states(observations))[0].log_softmax(1)
