import numpy as np
import pytest
import torch
from qblue.envs import make
from qblue.policies import DBMPolicy


@pytest.mark.parametrize("head", ["dbm", "mlp"])
@pytest.mark.parametrize(
    ("scenario", "entry"), [("enterprise", "FILES OS = COMPROMISED"), ("six-node", "PC1 OS = COMPROMISED")]
)
def test_tied_heads_have_gradients_where_an_observation_equals_the_first(head, scenario, entry):
    env = make(scenario)
    torch.manual_seed(0)
    options = {"layout": env.layout, "policy_head": head, "value_head": head, "sampler": "mean-field", "hidden": (4, 4)}
    policy = DBMPolicy(env.observation_space, env.action_space, lambda _: 0.0, **options)
    with torch.no_grad():
        for name, weights in policy.named_parameters():
            weights.normal_(0, 1e-2 if name.endswith("state.weights") else 0.3)  # so that a whole step is nearly linear
    first = torch.from_numpy(env.reset(seed=0)[0][None].astype(np.float32))
    changed = first.clone()
    changed[0, position := env.layout.observation_names.index(entry)] = 1

    direction = torch.randn(env.action_space.n)

    def outputs(observation):
        logits, log_prior = policy.policy_head(policy.states(observation))
        return torch.stack([(logits - log_prior)[0] @ direction, policy.predict_values(observation)[0, 0]]), log_prior

    (plain, prior), (traced, traced_prior) = outputs(first), outputs(first.requires_grad_())
    assert torch.allclose(traced, plain, atol=1e-4) and torch.equal(traced_prior, prior)
    slopes = [torch.autograd.grad(each, first, retain_graph=True)[0][0, position].item() for each in traced]
    assert min(map(abs, slopes)) > 1e-4
    assert slopes == pytest.approx((outputs(changed)[0] - plain).tolist(), rel=0.1)
