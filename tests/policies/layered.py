"""A DBM's energy written out layer by layer, as the paper gives it. It shares no arithmetic with the heads."""

from itertools import product

import torch
from qblue.policies import DBMPolicyHead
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


def coupling_step(head):
    return SPIN_STEP if head.machine.centred else 1


def randomise(head, couplings, others=0.4, actions=0.2):
    with torch.no_grad():
        for name, weights in head.named_parameters():
            scale = (
                couplings / coupling_step(head)
                if name.startswith("machine.couplings")
                else actions
                if "actions" in name
                else others
            )
            weights.normal_(0, scale)


def energies(head, visible, hidden, action=None):
    """Energies (states,) of hidden states (states, units) in the sampler's order, with one state and action clamped."""
    machine = head.machine
    units = (2 * hidden - 1 if machine.centred else hidden).double()
    layers = [units[:, machine.starts[layer] :][:, :size] for layer, size in enumerate(machine.sizes)]
    negative = units @ machine.biases.double() + layers[0] @ machine.state(visible[None])[0].double()
    for couplings, lower, upper in zip(machine.couplings, layers, layers[1:], strict=False):
        negative = negative + ((lower @ couplings.double()) * upper).sum(1) * coupling_step(head)
    if isinstance(head, DBMPolicyHead):
        couplings, biases = head.actions()
        if head.settings.level_actions:
            couplings = couplings - couplings.mean(1, keepdim=True)
            fair_coin = torch.tensor([-1.0 if machine.centred else 0.0, 1.0]).double()
            negative = negative - (couplings[:, action, None] * fair_coin).exp().mean(1).log().sum()
        return -(negative + layers[-1] @ couplings[:, action].double() + biases[action])
    return -(
        negative
        + visible @ head.state_biases * head.settings.state_step / head.settings.value_scale
        + getattr(head, "offset", 0)
    )


def enumerated(head, visible):
    """The head's exact output: values (batch,) or log-probabilities (batch, actions)."""
    hidden = torch.tensor(list(product([0.0, 1.0], repeat=sum(head.machine.sizes))))

    def log_partitions(action):
        return torch.stack([(-energies(head, state, hidden, action)).logsumexp(0) for state in visible])

    if isinstance(head, DBMPolicyHead):
        return torch.stack([log_partitions(action) for action in range(len(head.actions.biases))], 1).log_softmax(1)
    return log_partitions(None) * head.settings.value_scale


def gradient(output, head):
    parts = torch.autograd.grad(output, list(head.parameters()), allow_unused=True, materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


def relative_error(estimate, truth):
    return float((estimate - truth).norm() / truth.norm())
