import copy

import numpy as np
import pytest
import torch
from qblue.agents import RunSettings, evaluate, train
from qblue.envs import InputError
from qblue.policies import DBMPolicyHead, DBMValueHead, HeadSettings

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_the_cpu_never_stands_in_for_a_missing_gpu(small, tmp_path):
    with pytest.raises(InputError, match="no GPU"):
        train(small(device="cuda"), tmp_path)


@needs_gpu
@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("sizes", [(9,), (9, 70)])
def test_heads_agree_with_the_cpu(preset, sizes):
    torch.manual_seed(0)
    head = (DBMValueHead if len(sizes) == 1 else DBMPolicyHead)(*sizes, HeadSettings.from_preset(preset))
    visible, results = torch.rand(5, 9), []
    for each, device in ((copy.deepcopy(head).cuda(), "cuda"), (head, "cpu")):
        outputs = each(visible.to(device))
        outputs.sin().sum().backward()
        results.append([outputs.cpu(), each.machine.couplings[0].grad.cpu(), each.machine.state.weights.grad.cpu()])
    torch.testing.assert_close(*results, atol=2e-3, rtol=2e-3)


@needs_gpu
def test_a_gpu_run_learns_resumes_exactly_and_plays_on_the_cpu(tmp_path):
    settings = RunSettings(env="six-node", episodes=20, device="cuda")
    whole = train(settings, tmp_path / "whole")
    train(settings.with_changes(episodes=2), tmp_path / "parts")
    parts = train(settings.with_changes(episodes=4), tmp_path / "parts", resume=True)
    np.testing.assert_equal(parts.rewards, whole.rewards[:4])
    assert evaluate(whole, episodes=5).mean_return > -0.2
