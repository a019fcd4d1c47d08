"""Damaged scenarios give an InputError or a game that stays inside its arrays."""

import copy
import os
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qblue.common.yaml_files import read_yaml
from qblue.envs import InputError, make, network
from qblue.envs.network import kernels

from .networks import generate, save

pytestmark = pytest.mark.filterwarnings("ignore::qblue.envs.network.quirks.LayDownWarning")

DDOS = read_yaml(Path(network.__file__).parent / "scenarios/ddos.yaml")
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    9,
    14,
    2**31,
    10**30,
    0.5,
    1e300,
    "",
    " ",
    "ANY",
    "SOURCE",
    "NONE",
    "²",
    [],
    {},
    [[]],
]


class Checked(np.ndarray):
    """NumPy refuses an index past the end. This refuses a negative one too, which compiled code would wrap around."""

    def __getitem__(self, index):
        assert all(part >= 0 for part in np.index_exp[index] if not isinstance(part, slice))
        return super().__getitem__(index)


def slots(data):
    """Every (container, key) in nested data."""
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from slots(data[key])


def damage(data, random):
    places = list(slots(data))
    container, key = random.choice(places)
    namesakes = [other[name] for other, name in places if name == key]
    if random.random() < 0.25:
        del container[key]
    else:
        container[key] = copy.deepcopy(random.choice(random.choice([ODD_VALUES, namesakes])))


def play_checked(env, random):
    """Runs the kernels as plain Python beside the compiled ones. They must agree."""
    simulator = env.simulator
    env.reset(seed=0)
    simulator.clock = random.randrange(40)
    worlds = simulator.worlds._make(array.copy().view(Checked) for array in simulator.worlds)
    kinds = env.layout.action_fields[:, 0]
    for _ in range(3):
        action = random.choice(np.flatnonzero(kinds == random.choice(np.unique(kinds))))
        expected, rewards = np.zeros(np.prod(env.observation_space.shape), np.int64), np.zeros(1)
        kernels.step.py_func(worlds, simulator.clock + 1, np.array([action]), rewards, expected.view(Checked))
        observation, reward, *_ = env.step(action)
        np.testing.assert_array_equal(observation.ravel(), expected)
        assert reward == rewards[0]
        assert len(env.layout.observation_names) == observation.size
        assert simulator.scenario.compat or observation in env.observation_space


@settings(max_examples=int(os.environ.get("QBLUE_FUZZ_EXAMPLES", 120)))
@given(seed=st.integers(0, 2**32))
def test_a_damaged_scenario_is_refused_or_plays(tmp_path, seed):
    random = Random(seed)
    own = random.random() < 0.3
    files = [copy.deepcopy(DDOS), {}] if own else list(generate(seed))
    compat = "primaite-2.0" if not own and random.random() < 0.5 else None
    if not compat:  # clashing positions would end most of these at once
        files[0] = [item for item in files[0] if own or item["item_type"] != "ACL_RULE" or item["position"] == 0]
    for _ in range(random.randint(0, 2)):
        damage(files[0] if own or random.random() < 0.85 else files[1], random)
    try:
        env = make(**save(tmp_path, *files), compat=compat)
    except InputError as error:
        assert str(error).startswith(str(tmp_path))
        assert "\n" not in str(error)
    else:
        play_checked(env, random)


def test_the_check_notices_a_bad_index():
    env = make("ddos")
    env.simulator.worlds.hops["node"] = -1  # wraps around, so the compiled step is safe to run
    with pytest.raises(AssertionError, match="assert False"):
        play_checked(env, Random(0))
