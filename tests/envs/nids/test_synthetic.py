import numpy as np
from qblue.envs.nids import synthetic, write_synthetic_flows
from sklearn.ensemble import RandomForestClassifier

from .tables import read


def test_a_seed_repeats_and_blocks_join_into_one_table(tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic, "_ROWS_PER_BLOCK", 100)
    first, again, other = (write_synthetic_flows(tmp_path / f"{i}.csv", 250, seed) for i, seed in enumerate((1, 1, 2)))
    assert first.read_bytes() == again.read_bytes() != other.read_bytes()
    lines = first.read_text().splitlines()
    assert len(lines) == len(set(lines)) == 251
    assert {line.count(",") for line in lines} == {79}


def test_what_is_learnt_on_one_seed_holds_on_another(tmp_path):
    train, test = (read(write_synthetic_flows(tmp_path / f"{seed}.csv", 2000, seed)) for seed in (0, 1))
    x_train, x_test = (np.nan_to_num(flows.drop("is_attack", "label").to_numpy(), posinf=0) for flows in (train, test))
    forest = RandomForestClassifier(10, random_state=0).fit(x_train, train["is_attack"])
    assert 0.14 < test["is_attack"].mean() < 0.2
    assert forest.score(x_test, test["is_attack"]) > 0.93
