import gymnasium
import pytest
from qblue.common.errors import InputError
from qblue.envs import make, make_vec
from qblue.envs.network import scripted_defender

from .defenders import returns
from .small import flow, lay_down, red_change


def moves(env, steps=20):
    """What the scripted defender does, by step."""
    defend, played = scripted_defender(env), {}
    observation, _ = env.reset(seed=0)
    for step in range(1, steps + 1):
        (action,) = defend(observation)
        observation, *_ = env.step(action)
        if action:
            played[step] = env.layout.action_names[action]
    return played


def observing(*names):
    return {"observation_space": {"components": [{"name": name} for name in names]}}


@pytest.mark.parametrize(("name", "expected"), [("six-node", -0.004), ("ddos", -0.16), ("enterprise", -0.266)])
def test_returns_on_built_in_scenarios(name, expected):
    envs = make_vec(name, 16)
    assert returns(envs, scripted_defender(envs), seed=1000).mean() == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("shown", [["NODE_LINK_TABLE"], ["NODE_STATUSES"], ["LINK_TRAFFIC_LEVELS", "NODE_STATUSES"]])
def test_it_mends_each_kind_of_damage_in_a_users_network(tmp_path, shown):
    damage = [
        red_change(2, "PC2", protocol="UDP", state="OVERWHELMED"),
        red_change(2, "SWITCH", type="OS"),
        red_change(5, "PC1"),
        red_change(5, "PC1", type="OPERATING", state="OFF"),
    ]
    assert moves(make(lay_down(tmp_path, *damage, **observing(*shown)))) == {
        3: "patch UDP on PC2",
        4: "patch OS on SWITCH",
        6: "turn on PC1",
    }


@pytest.mark.parametrize("rules", ["ACCESS_CONTROL_LIST", "RULES_IN_FORCE"])
def test_it_denies_a_host_that_it_cannot_clean(tmp_path, rules):
    attack = [red_change(2, "PC2"), flow("RED_IER", "PC2"), red_change(9, "PC2", state="GOOD")]
    path = lay_down(tmp_path, *attack, action_type="ACL", **observing("NODE_STATUSES", rules))
    assert moves(make(path)) == {3: "add DENY PC2 -> SERVER TCP:80 at 0", 10: "remove DENY PC2 -> SERVER TCP:80"}


def test_it_refuses_what_it_cannot_read(tmp_path):
    with pytest.raises(InputError, match="built-in simulator"):
        scripted_defender(gymnasium.make("CartPole-v1"))
    with pytest.raises(InputError, match="NODE_STATUSES"):
        scripted_defender(make(lay_down(tmp_path, **observing("LINK_TRAFFIC_LEVELS"))))
