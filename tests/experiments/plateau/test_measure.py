from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qblue.experiments.plateau import final_level, interquartile_mean, plateau_episode, shared_target
from scipy import stats


def by_the_definition(returns, target):
    for episode in range(5, len(returns) + 1):
        window, later = returns[episode - 5 : episode], returns[episode:]
        if sum(window) / 5 >= target and (not later or sum(later) / len(later) >= target):
            return episode
    return np.inf


@given(st.lists(st.integers(-9, 3), max_size=30), st.lists(st.integers(-9, 3).filter(bool), min_size=1, max_size=4))
def test_the_plateau_is_the_definition_in_exact_arithmetic(returns, targets):
    expected = [by_the_definition([Fraction(r, 10) for r in returns], Fraction(target, 10)) for target in targets]
    assert plateau_episode(np.divide(returns, 10), np.divide(targets, 10)).tolist() == expected


@pytest.mark.parametrize(
    ("returns", "episode"),
    [
        ([1] * 20, 5),
        ([1] * 4, np.inf),
        ([9] + [0] * 19, np.inf),
        ([0] * 5 + [1] * 5 + [0] * 20, np.inf),
        ([1] * 5 + [0] * 10 + [1] * 10, 20),
    ],
    ids=["good from the start", "too short", "lucky first episode", "collapses", "collapses and recovers"],
)
def test_plateaus(returns, episode):
    assert plateau_episode(returns, 0.9) == episode


def test_the_final_level_is_the_last_fifth_rounded_up():
    assert [final_level(np.arange(1, n + 1)) for n in (1, 10, 11)] == [1, 9.5, 10]


@given(st.lists(st.floats(-10, 10), min_size=1, max_size=20), st.integers(0, 5))
def test_the_interquartile_mean_is_scipys_without_the_missing(values, n_missing):
    assert interquartile_mean([np.nan] * n_missing + values) == pytest.approx(stats.trim_mean(values, 0.25))


def test_the_target_is_three_quarters_of_the_way_to_the_best():
    assert shared_target(-0.4, [-0.3, np.nan, 0.0]) == pytest.approx(-0.1)
