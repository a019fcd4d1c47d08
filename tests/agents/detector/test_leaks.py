import numpy as np
import polars as pl
import pytest
from qblue.agents.detector.leaks import find_leaks

RNG = np.random.default_rng(0)
TYPES = RNG.choice(4, 1000, p=[0.8, 0.1, 0.09, 0.01])
ATTACK = TYPES > 0


@pytest.mark.parametrize(
    ("values", "is_leak"),
    [
        (np.array(["calm", "flood", "scan", "worm"])[TYPES], True),
        (np.where(ATTACK, "bad", RNG.choice([f"host {i}" for i in range(20)], 1000)), True),
        (np.array([2.0, 0, 1, 3])[TYPES], True),
        (np.where(ATTACK, TYPES, np.nan), True),
        (1.0 * (ATTACK ^ (np.arange(1000) < 2)), True),  # two rows disagree
        (np.array(["http", "http", "ftp", "ssh"])[TYPES], False),  # it explains only some attacks
        (RNG.integers(10, size=1000) + 100.0 * ATTACK, False),  # a strong measurement
        (np.arange(1000).astype(str), False),
        (np.zeros(1000), False),
    ],
)
def test_second_labels_are_told_from_features(values, is_leak):
    flows = pl.DataFrame({"x": values, "service": values, "kept": values})
    assert find_leaks(flows, ATTACK, ["KEPT"]) == ["x"] * is_leak


def test_a_counter_gives_the_label_away_only_in_a_sorted_file():
    flows = pl.DataFrame({"serial": np.arange(1000.0)})
    assert (find_leaks(flows, np.sort(ATTACK), ()), find_leaks(flows, ATTACK, ())) == (["serial"], [])
