"""The folders hold runs that release 0.1.0 trained, with what its policies then gave."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from qblue.agents import RunSettings, load_model, train


@pytest.mark.parametrize("name", ["default", "mlp", "paper"])
def test_old_heads_give_the_same_answers_and_train_on(name, tmp_path):
    folder = Path(shutil.copytree(Path(__file__).with_name("heads-format-1") / name, tmp_path / name))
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
    for episodes in (70, 80):  # the second starts from what the first stored
        assert len(train(RunSettings(episodes=episodes), folder, resume=True).rewards) == episodes
