"""The folders hold runs in each format of checkpoint, with what their policies gave when they were stored."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from qblue.agents import Run, RunSettings, load_model, train


@pytest.mark.parametrize("name", ["1/default", "1/mlp", "1/paper", "2/tied"])
def test_stored_heads_give_the_same_answers_and_train_on(name, tmp_path):
    folder = Path(shutil.copytree(Path(__file__).parent / f"heads-format-{name}", tmp_path / name))
    recorded, policy = json.loads((folder / "recorded.json").read_text()), load_model(folder).policy
    observations = torch.tensor(recorded["observations"])
    policy.set_training_mode(False)
    with torch.no_grad():
        probabilities, values = (
            policy.get_distribution(observations).distribution.probs,
            policy.predict_values(observations),
        )
    np.testing.assert_allclose(probabilities, recorded["probabilities"], atol=1e-4)
    np.testing.assert_allclose(values[:, 0], recorded["values"], atol=1e-4)
    done = len(Run(folder).rewards)
    for episodes in (done + 3, done + 6):  # the second starts from what the first stored
        assert len(train(RunSettings(episodes=episodes), folder, resume=True).rewards) == episodes
