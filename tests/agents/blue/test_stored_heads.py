"""The folders hold runs in each format of checkpoint, with what their policies gave when they were stored."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from qblue.agents import Run, RunSettings, load_model, train
from qblue.agents.blue.checkpoint import read_checkpoint
from qblue.agents.blue.format_2 import migrate_arrays


@pytest.mark.parametrize("name", ["1/default", "1/mlp", "1/paper", "2/tied", "2/untied", "3/tied"])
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


def test_migration_keeps_adams_moments_in_the_units_of_their_weights():
    stored = read_checkpoint(Path(__file__).parent / "heads-format-2/tied")[0]
    migrated, name = migrate_arrays(stored), "policy_head.actions.own_couplings"
    assert not np.allclose(stored[f"policy.{name}"], migrated[f"policy.{name}"])
    for moment, power in (("exp_avg", 1), ("exp_avg_sq", 2)):  # a weight times its gradient has no unit
        products = (each[f"policy.{name}"] ** power * each[f"optimiser.{name}.{moment}"] for each in (stored, migrated))
        np.testing.assert_allclose(*products, rtol=1e-5, atol=1e-30)
