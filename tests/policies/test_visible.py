import numpy as np
import pytest
import torch
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from qblue.policies import VisibleUnits


def encode(space, *observations):
    return VisibleUnits(space)(torch.tensor(np.array(observations))).tolist()


def test_categories_are_one_hot_from_their_own_start():
    assert encode(spaces.Discrete(3, start=-1), -1, 1) == [[1, 0, 0], [0, 0, 1]]
    assert encode(spaces.MultiDiscrete([[2, 3]], start=[[5, 0]]), [[6, 1]]) == [[0, 1, 0, 1, 0]]


def test_bits_and_fractions_pass_unchanged():
    assert encode(spaces.MultiBinary([2, 2]), [[1, 0], [0, 1]]) == [[1, 0, 0, 1]]
    assert encode(spaces.Box(0, 1, (2,)), [0.25, 1.0]) == [[0.25, 1.0]]


def test_state_codes_and_link_loads_under_one_bound_stay_apart():
    units = np.array(encode(spaces.Box(0, 10**9, (1,), np.int64), [0], [1], [2], [4], [10**5], [10**6], [10**9]))
    assert set(units.ravel()) == {0, 1}
    assert (np.diff(units.sum(1)) >= 1).all()


def test_dict_parts_follow_the_space_not_the_observation():
    space = spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(0, 2, (1,), np.int64))
    assert VisibleUnits(space)({"b": torch.tensor([[2]]), "a": torch.tensor([0])}).tolist() == [[1, 0, 1, 1]]


def test_nested_spaces_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match="FlattenObservation"):
        VisibleUnits(spaces.Dict(a=spaces.Dict(b=spaces.Discrete(2))))


@given(
    st.sampled_from([(-np.inf, np.inf), (0, 1e9), (-4.8, 4.8), (-1e6, -10), (100, 1000), (-3e38, 3e38)]),
    st.floats(0, 0.9),
    st.floats(0.01, 0.1),
)
def test_numbers_keep_their_order_between_zero_and_one(bounds, where, gap):
    low, high = np.clip(bounds, -1e9, 1e9)
    space = spaces.Box(np.float32(bounds[0]), np.float32(bounds[1]), (1,))
    lower, higher = np.array(encode(space, *[[low + (high - low) * share] for share in (where, where + gap)]))
    assert lower.min() >= 0 and higher.max() <= 1
    assert (higher >= lower).all() and higher.sum() > lower.sum()
