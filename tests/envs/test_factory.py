import pytest
from qblue.envs import InputError, layout_of, make, make_vec
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor


def test_layouts_are_found_through_wrappers():
    wrapped = [Monitor(make("ddos")), VecMonitor(make_vec("DDoS", 2)), DummyVecEnv([lambda: Monitor(make("ddos"))])]
    for layout in map(layout_of, wrapped):
        assert (layout.action_names[layout.idle_action], layout.episode_steps) == ("do nothing", 128)
    assert not wrapped[1].has_attr("action_masks")


def test_gymnasium_environments_get_numbered_actions():
    envs = make_vec("gym:CartPole-v1", 3)
    assert envs.reset().shape == (3, 4)
    for layout in (layout_of(envs), layout_of(make("gym:CartPole-v1"))):
        assert list(layout.action_names) == ["action 0", "action 1"]
        assert layout.action_fields.tolist() == [[0, 0], [0, 1]]
        assert layout.idle_action is None


@pytest.mark.parametrize(
    ("spec", "keywords", "message"),
    [
        ("six-nodes", {}, "Unknown environment 'six-nodes'. Did you mean 'six-node'"),
        ("absent.yaml", {}, "absent.yaml: No such file"),
        ("gym:", {}, "needs a name after a colon"),
        ("gym:CartPol-v1", {}, "Did you mean: `CartPole`"),
        ("gym:Pendulum-v1", {}, "needs Discrete actions"),
        ("gym:this:CartPole-v1", {}, "give the id alone"),
        ("gym:CartPole-v1", {"compat": "primaite-2.0"}, "no compatibility mode"),
        ("paper", {"compat": "primaite-2"}, "Did you mean 'primaite-2.0'"),
        ("ddos", {"compat": "primaite-2.0"}, "leave compat out"),
        ("ddos", {"n_envs": 0}, "n_envs must be 1 or more"),
    ],
)
def test_wrong_requests_are_named(spec, keywords, message):
    with pytest.raises(InputError, match=message):
        make_vec(spec, **keywords)
