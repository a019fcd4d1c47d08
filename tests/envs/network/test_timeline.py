import numpy as np
import pytest
from qblue.envs import InputError, make, make_vec
from qblue.envs.network import can_draw_timeline, draw_timeline, replay
from qblue.envs.timeline import CONDITIONS, TIMELINE

from .small import NETWORK, lay_down


def rows(axes):
    labels = [label.get_text() for label in axes.get_yticklabels()]
    return dict(zip(labels, np.asarray(axes.images[0].get_array()), strict=True))


def test_a_replay_is_the_episode_that_was_played():
    envs, actions = make_vec("ddos", 2), np.random.default_rng(0).integers(20, size=(128, 2))
    envs.seed(7)
    envs.reset()
    rewards = [envs.step(pair)[1][1] for pair in actions]
    np.testing.assert_array_equal(replay(envs.simulator.scenario, actions[:, 1], seed=8).rewards, rewards)


def test_the_picture_shows_the_attack_and_the_answer(tmp_path):
    env, actions = make("six-node"), [0] * 256
    actions[52] = env.layout.action_names.index("patch TCP on PC1")
    nodes, red, blue, *_ = draw_timeline(env, actions, 0, tmp_path / "episode.png").axes
    conditions = [list(CONDITIONS)[code] for code in rows(nodes)["PC1"][48:57]]
    assert conditions == ["good", *["compromised"] * 3, *["patching or repairing"] * 4, "good"]
    assert rows(red)["TCP on PC1: compromised"][48:51].tolist() == [0, 2, 0]
    assert rows(red)["TCP traffic PC1 -> SERVER"].tolist() == [0] * 59 + [1] * 41 + [0] * 156
    assert {name: np.flatnonzero(row).tolist() for name, row in rows(blue).items()} == {"patch TCP on PC1": [52]}
    assert (tmp_path / "episode.png").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text(tmp_path):
    name = r"$\nope{$ <script>"
    env = make(lay_down(tmp_path, NETWORK[5] | {"name": name}))
    assert name in rows(draw_timeline(env, [0, 0], 0, tmp_path / "episode.svg", title=name).axes[0])
    assert "<script>" not in (tmp_path / "episode.svg").read_text()


@pytest.mark.parametrize("suffix", [".png", ".SVG", ".pdf"])
def test_a_timeline_is_told_from_other_pictures(tmp_path, suffix):
    figure = draw_timeline(make("six-node"), [0], 0, tmp_path / f"ours{suffix}")
    figure.savefig(tmp_path / f"other{suffix}", dpi=10)
    assert [TIMELINE.matches(tmp_path / f"{name}{suffix}") for name in ("ours", "other")] == [True, False]


def test_what_cannot_be_drawn_is_refused(tmp_path):
    assert can_draw_timeline(make_vec("ddos", 1))
    with pytest.raises(InputError, match="needs the built-in simulator"):
        draw_timeline(make("gym:CartPole-v1"), [0], 0, tmp_path / "episode.png")
    with pytest.raises(InputError, match=r"cannot be saved as '\.txt'"):
        draw_timeline(make("ddos"), [0], 0, tmp_path / "episode.txt")
