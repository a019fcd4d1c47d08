"""The corrected rules, against outcomes worked out from the rules and the default rewards."""

import numpy as np
import pytest
from qblue.envs import make

from .small import ALLOW_ALL, Game, flow, lay_down, red_change, rule

LOST = -0.001 * 3  # green_ier_blocked, times the flow's mission_criticality
GREEN = flow("GREEN_IER", "PC1")
DENY, ALLOW = "DENY PC1 -> SERVER TCP:80", "ALLOW PC1 -> SERVER TCP:80"


@pytest.fixture
def game(tmp_path):
    return lambda *items, compat=None, **settings: Game(make(lay_down(tmp_path, *items, **settings), compat=compat))


@pytest.mark.parametrize(
    ("rules", "implicit", "flows"),
    [
        ([], "DENY", False),
        ([], "ALLOW", True),
        ([rule(0, "ALLOW"), rule(1, "DENY")], "DENY", True),
        ([rule(1, "ALLOW"), rule(0, "DENY")], "ALLOW", False),
        ([rule(2, "DENY", source="10.0.0.1", destination="10.0.0.3", protocol="TCP", port=80)], "ALLOW", False),
        ([rule(0, "DENY", source="PC2")], "ALLOW", True),
        ([rule(0, "DENY", destination="PC1")], "ALLOW", True),
        ([rule(0, "DENY", protocol="UDP")], "ALLOW", True),
        ([rule(0, "DENY", port=53)], "ALLOW", True),
    ],
)
def test_the_first_matching_rule_decides(game, rules, implicit, flows):
    played = game(GREEN, *rules, implicit_acl_rule=implicit)
    assert played.play("do nothing") == [0]  # the reference network has the same rules
    assert played.sees("SERVER-SWITCH TCP load") == (100 if flows else 0)


def test_blocking_green_traffic_costs_reward_until_the_rule_goes(game):
    assert game(GREEN, ALLOW_ALL).play(f"add {DENY} at 0", "do nothing", f"remove {DENY}") == [LOST, LOST, 0]


def test_blue_can_allow(game):
    played = game(GREEN)
    played.play(f"add {ALLOW} at 2")
    assert played.sees("PC1-SWITCH TCP load") == 100


def test_blues_rules_act_in_order(game):
    played = game(GREEN, implicit_acl_rule="ALLOW")
    moves = [f"add {ALLOW} at 1", f"add {DENY} at 2", f"add {DENY} at 0", f"add {ALLOW} at 0", f"remove {ALLOW}"]
    assert played.play(*moves) == [0, 0, LOST, 0, LOST]


def test_a_rule_added_again_takes_no_more_room(game):
    played = game(GREEN, ALLOW_ALL, max_number_acl_rules=4)
    assert played.play(*[f"add {DENY} at 0"] * 5, f"add {ALLOW} at 0") == [LOST] * 5 + [0]


def test_a_full_firewall_loses_no_rule(game):
    played = game(GREEN, ALLOW_ALL, max_number_acl_rules=3)
    moves = [f"add {DENY} at 0", f"add {ALLOW} at 0", f"add {DENY} at 1", f"remove {DENY}"]
    assert played.play(*moves) == [LOST, LOST, LOST, 0]


def test_a_rule_stops_red_traffic_and_what_it_would_bring(game):
    attack = [red_change(1, "PC1"), flow("RED_IER", "PC1"), red_change(3, "SERVER", initiator="IER"), ALLOW_ALL]
    assert game(*attack).wait(3) == pytest.approx([-0.002, -0.0025, -0.0045])
    assert game(*attack).play("do nothing", f"add {DENY} at 0", "do nothing") == pytest.approx([-0.002] * 3)


def test_a_node_finishes_booting_and_comes_back_clean(game):
    played = game(GREEN, ALLOW_ALL, red_change(1, "PC1"))
    rewards = played.play("do nothing", "turn off PC1", "turn on PC1", "do nothing", "do nothing")
    assert rewards == pytest.approx([-0.002, -0.003 + LOST, -0.002 + LOST, -0.002 + LOST, 0])
    assert played.sees("PC1 hardware = ON")


def test_compatibility_mode_keeps_the_faults(game):
    played = game(GREEN, ALLOW_ALL, compat="primaite-2.0")
    played.play("turn off PC2", "turn on PC2", *["do nothing"] * 9)
    assert played.sees("PC2 hardware = BOOTING")
    assert played.sees("PC1-SWITCH TCP load") == 0
    assert not any("DENY" in name for name in played.env.layout.action_names)


@pytest.mark.parametrize(("compat", "spreads"), [(None, True), ("primaite-2.0", False)])
def test_any_red_flow_can_carry_an_attack(game, compat, spreads):
    flows = [flow("RED_IER", "PC1"), flow("RED_IER", "PC2")]
    attack = [red_change(1, "PC2"), *flows, red_change(2, "SERVER", initiator="IER")]
    played = game(*attack, compat=compat, implicit_acl_rule="ALLOW")
    played.wait(2)
    assert played.sees("SERVER TCP = COMPROMISED") == spreads


def test_damaged_files_stay_unseen_until_a_scan(game):
    played = game(red_change(1, "SERVER", type="FILE", state="DESTROYED"), file_system_scanning_limit=2)
    assert played.play("do nothing", "scan files on SERVER", "do nothing") == pytest.approx([-0.002, -0.0022, -0.0022])
    assert played.sees("SERVER files = GOOD")
    assert played.play("repair files on SERVER") == [-0.002]  # too far gone to repair
    assert played.sees("SERVER files = DESTROYED")
    assert played.play("restore files on SERVER") + played.wait(4) == [-0.001] * 4 + [0]


def test_a_full_link_drops_the_later_flow(game):
    played = game(flow("GREEN_IER", "PC1", load=600), flow("GREEN_IER", "PC2", load=600), ALLOW_ALL)
    played.wait(1)
    assert [played.sees(f"{pc}-SWITCH TCP load") for pc in ("PC1", "PC2")] == [600, 0]


def test_nothing_is_left_over_from_the_last_episode(game):
    played = game(GREEN, ALLOW_ALL)
    first = played.observation
    played.play("turn off PC2", "add DENY PC2 -> ANY UDP:53 at 0", "scan files on PC1")
    np.testing.assert_array_equal(played.env.reset()[0], first)


def test_a_campaign_draws_its_source_and_start(game):
    moves = [red_change(2, "SOURCE")]
    campaign = {"item_type": "RED_CAMPAIGN", "sources": ["PC1", "PC2"], "earliest_start": 1, "latest_start": 2}
    played, seen = game(campaign | {"moves": moves}), set()
    for seed in range(30):
        played.env.reset(seed=seed)
        first_hit = 1 + np.flatnonzero(played.wait(5))[0]
        seen.add((first_hit, *(pc for pc in ("PC1", "PC2") if played.sees(f"{pc} TCP = COMPROMISED"))))
    assert seen == {(3, "PC1"), (3, "PC2"), (4, "PC1"), (4, "PC2")}
