import numpy as np
import pytest
import torch
from qblue.agents import RunSettings, evaluate, train
from qblue.envs import InputError

from ...policies.layered import hosts, make_policy

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_the_cpu_never_stands_in_for_a_missing_gpu(small, tmp_path):
    with pytest.raises(InputError, match="no GPU"):
        train(small(device="cuda"), tmp_path)


@needs_gpu
@pytest.mark.parametrize("changes", [{}, {"layout": hosts(3)}, {"estimator": "truncated"}, {"estimator": "marginals"}])
def test_heads_agree_with_the_cpu(changes):
    results = []
    for device in ("cuda", "cpu"):
        policy = make_policy(n_entries=6, n_reads=100, **changes).to(device)
        values, log_probs, _ = policy.evaluate_actions(torch.eye(6, device=device), torch.arange(6, device=device))
        (values.sum() + log_probs.sum()).backward()
        results.append([each.cpu() for each in (values, log_probs, *(weights.grad for weights in policy.parameters()))])
    torch.testing.assert_close(*results, atol=2e-3, rtol=2e-3)


@needs_gpu
def test_a_gpu_run_learns_resumes_exactly_and_plays_on_the_cpu(tmp_path):
    settings = RunSettings(env="six-node", episodes=20, device="cuda")
    whole = train(settings, tmp_path / "whole")
    train(settings.with_changes(episodes=2), tmp_path / "parts")
    parts = train(settings.with_changes(episodes=4), tmp_path / "parts", resume=True)
    np.testing.assert_equal(parts.rewards, whole.rewards[:4])
    assert evaluate(whole, episodes=5).mean_return > -0.2
