"""Lay-downs with copy-and-paste faults. `test_compat` checks compatibility mode's results against PrimAITE itself."""

import pytest
import yaml
from qblue.envs import InputError, make
from qblue.envs.network import LayDownWarning

from .small import NETWORK, Game, flow, lay_down, red_change, rule

COMPAT = "primaite-2.0"
TWO_ATTACKS = [red_change(1, "PC1", id=9), red_change(3, "PC2", id=9)]


def test_the_corrected_rules_keep_items_that_share_an_id_or_name(tmp_path):
    link = {"item_type": "LINK", "name": "wire", "source": "PC1", "destination": "SERVER", "bandwidth": 200}
    links = [link, link | {"source": "PC2", "bandwidth": 50}]
    flows = [flow("GREEN_IER", "PC1", id=8), flow("GREEN_IER", "PC2", id=8, load=30)]
    game = Game(make(lay_down(tmp_path, *TWO_ATTACKS, *links, *flows, implicit_acl_rule="ALLOW")))
    assert game.wait(3) == pytest.approx([-0.002, -0.002, -0.004])
    assert (game.sees("wire TCP load"), game.sees("wire (2) TCP load")) == (100, 30)


def test_an_item_that_ends_before_it_starts_is_named(tmp_path):
    with pytest.warns(LayDownWarning, match=r"item 10 \(RED_POL\): start_step is after end_step"):
        game = Game(make(lay_down(tmp_path, red_change(9, "PC1", end_step=3))))
    assert not any(game.wait(12))


def test_compatibility_mode_names_what_is_overridden(tmp_path):
    with pytest.warns(LayDownWarning, match=r"item 10 \(RED_POL 9\): overridden by item 11 \(RED_POL 9\)"):
        game = Game(make(lay_down(tmp_path, *TWO_ATTACKS), compat=COMPAT))
    assert game.wait(3) == pytest.approx([0, 0, -0.002])


def test_repeated_ids_give_what_primaite_gives(shared):
    with pytest.warns(LayDownWarning) as caught:
        game = Game(make(shared / "cases/blue/repeated-ids.yaml", compat=COMPAT))
    assert len(caught) == 3
    assert (game.env.action_space.n, game.observation.size) == (1239, 1670)
    assert sum(game.wait(256)) == pytest.approx(-0.314)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([flow("GREEN_IER", "PC9")], "unknown node 'PC9'"),
        ([rule(0, "DENY", source="10.0.0.9")], "unknown address '10.0.0.9'"),
        ([NETWORK[2] | {"node_id": 7, "name": name, "hardware_state": name} for name in ("ON", "OFF")], "used twice"),
    ],
)
def test_compatibility_mode_refuses_what_it_cannot_reproduce(tmp_path, items, message):
    with pytest.raises(InputError, match=message):
        make(lay_down(tmp_path, *items), compat=COMPAT)


def test_firewall_actions_need_ports(tmp_path):
    (path := tmp_path / "net.yaml").write_text(yaml.dump([item for item in NETWORK if item["item_type"] != "PORTS"]))
    with pytest.raises(InputError, match="no PORTS item"):
        make(path)
    with pytest.warns(LayDownWarning, match="no PORTS item"):
        make(path, compat=COMPAT)
    (training := tmp_path / "training.yaml").write_text("action_type: NODE")
    assert "patch TCP on PC1" in make(path, training_config=training).layout.action_names
