import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from qblue.envs.primaite.worker.driver import Refusal
from qblue.envs.primaite.worker.one_hot import OneHotEncoder

trees = st.recursive(
    st.builds(spaces.Discrete, st.integers(1, 6), start=st.integers(-2, 2)),
    lambda inner: st.dictionaries(st.sampled_from(["b", "a", 2, 1]), inner, min_size=1).map(spaces.Dict),
    max_leaves=12,
)


@given(trees, st.integers(0, 1000))
def test_it_agrees_with_gymnasium(space, seed):
    space.seed(seed)
    observation, encode = space.sample(), OneHotEncoder(space)
    np.testing.assert_array_equal(encode(observation), spaces.flatten(space, observation))
    assert len(set(encode.entries)) == spaces.flatdim(space)


@pytest.mark.parametrize("value", [-1, 3])
def test_a_value_outside_its_space_does_not_light_a_neighbour(value):
    encode = OneHotEncoder(spaces.Dict(a=spaces.Discrete(2), b=spaces.Dict(c=spaces.Discrete(3)), d=spaces.Discrete(2)))
    with pytest.raises(Refusal, match=f"b/c is {value}"):
        encode({"a": 0, "b": {"c": value}, "d": 0})


def test_other_spaces_are_refused_by_name():
    with pytest.raises(Refusal, match="load is a Box"):
        OneHotEncoder(spaces.Dict(load=spaces.Box(0, 1)))
