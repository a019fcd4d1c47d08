"""Files as people type them give the same game; wrong ones get a message that names the file, item and cause."""

import re

import numpy as np
import pytest
from qblue.envs import InputError, make, make_vec

from .networks import generate, save
from .small import NETWORK, flow, lay_down, red_change, rule

PRINTER = {"item_type": "NODE", "name": "PRINTER", "node_class": "PASSIVE", "node_type": "PRINTER"}
LINK = {"item_type": "LINK", "name": "extra", "source": "PC1", "destination": "PC2", "bandwidth": 1}
CAMPAIGN = {"item_type": "RED_CAMPAIGN", "sources": ["PC1"], "earliest_start": 1, "latest_start": 2, "moves": []}


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([LINK | {"source": "SERVR"}], "item 10 (LINK 'extra'): unknown node 'SERVR'. Did you mean 'SERVER'?"),
        ([LINK | {"bandwidth": "fast"}], "item 10 (LINK 'extra'): bandwidth: Input should be a valid number"),
        ([LINK | {"bandwith": 1}], "unknown setting 'bandwith'. Did you mean 'bandwidth'?"),
        ([LINK | {"item_type": "LNK"}], "item 10: unknown item_type 'LNK'. Did you mean 'LINK'?"),
        (["LINK"], "item 10: expected lines of `field: value`"),
        ([PRINTER, flow("GREEN_IER", "PRINTER", id=7)], "(GREEN_IER 7): no route leads from 'PRINTER' to 'SERVER'"),
        ([PRINTER | {"node_class": "ACTIVE"}], "(NODE 'PRINTER'): a node of class ACTIVE needs an ip_address"),
        ([PRINTER | {"name": "\x1b[2J"}], "has a character that cannot be printed"),
        ([PRINTER | {"node_id": 1}], "the node_id '1' is used twice"),
        ([flow("RED_IER", "PC1", protocol="TPC")], "(RED_IER): unknown service 'TPC'"),
        ([red_change(1, "PC1", state="OFF")], "'OFF' is not a state of this part of a node"),
        ([red_change(1, "PC1", initiator="SERVICE")], "(RED_POL): sourceNodeId is missing"),
        ([red_change(1, "PC1", protocol=None)], "(RED_POL): protocol is missing"),
        ([rule(0, "DENY", source="10.0.0.9")], "(ACL_RULE): unknown address '10.0.0.9'"),
        ([rule(4, "DENY")], "position 4 is outside the firewall's 4 slots"),
        ([rule(1, "DENY"), rule(1, "ALLOW")], "item 11 (ACL_RULE): another rule already has position 1"),
        ([CAMPAIGN | {"earliest_start": 3}], "earliest_start is after latest_start"),
        ([CAMPAIGN | {"targets": ["PC2", "SERVER"]}], "targets needs one node for each of the 1 sources"),
        ([CAMPAIGN | {"moves": [LINK]}], "move 1: a move is a RED_IER or a RED_POL"),
        ([PRINTER, CAMPAIGN | {"sources": ["PC1", 5], "moves": [flow("RED_IER", "SOURCE")]}], "from 'PRINTER' to"),
        ([{"item_type": "SETTINGS", "random_red_agent": True, "num_train_steps": 5}], "no time to attack"),
        ([PRINTER | {"name": f"P{n}"} for n in range(997)], "1,001 nodes pass the limit of 1,000"),
        ([NETWORK[5] | {"name": f"S{n}"} for n in range(200)], "actions pass the limit of 1,000,000"),
    ],
)
def test_a_wrong_lay_down_is_named(tmp_path, items, message):
    with pytest.raises(InputError, match=rf"^.*net\.yaml: .*{re.escape(message)}"):
        make(lay_down(tmp_path, *items))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("num_train_step: 5", "unknown setting 'num_train_step'. Did you mean 'num_train_steps'?"),
        ("DBM_class_parameters: {beta: 16}\nPPO_extras: {}", "'DBM_class_parameters' or 'PPO_extras'. If a fork added"),
        ("all_ok: nan", "all_ok: Input should be a finite number"),
        ("observation_space: {components: [name: NODES]}", "observation_space.components.0.name: Input should be"),
        ("action_type: [", "broken YAML"),
        ("- item_type: NODE", "a training file has lines of `setting: value`"),
    ],
)
def test_a_wrong_training_file_is_named(tmp_path, text, message):
    (tmp_path / "training.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"training\.yaml.*{re.escape(message)}"):
        make("six-node", training_config=tmp_path / "training.yaml")


def test_a_file_of_another_kind_is_pointed_to_its_place(tmp_path):
    (path := tmp_path / "other.yaml").write_text("game: {max_episode_length: 128}\nsimulation: {network: {}}")
    with pytest.raises(InputError, match=re.escape(f"give primaite:{path}")):
        make(path)
    path.write_text("num_train_steps: 64")
    with pytest.raises(InputError, match="give it as --training-config"):
        make(path)


def test_sizes_that_multiply_are_limited(tmp_path):
    with pytest.raises(InputError, match="observation passes the limit of 500,000"):
        make(lay_down(tmp_path, max_number_acl_rules=1000))
    with pytest.raises(InputError, match="environments pass the limit of 1,024"):
        make_vec("ddos", 1025)
    with pytest.raises(InputError, match="MiB for this many environments pass the limit"):
        make_vec(lay_down(tmp_path, max_number_acl_rules=600), 1000)


RESPELLINGS = {
    "unquoted": lambda text: text.replace("'", ""),
    "lower case": str.lower,
    "upper case": str.upper,
    "exponents": lambda text: text.replace("3000", "3e3").replace("steps: 40", "steps: 4e1"),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


@pytest.mark.filterwarnings("ignore:.*not a free slot")
@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_spelling_changes_nothing(tmp_path, respell):
    files = save(tmp_path, *generate(3))

    def play():
        env = make(**files, compat="primaite-2.0")
        env.reset(seed=0)
        return [env.step(action) for action in np.random.default_rng(0).integers(env.action_space.n, size=40)]

    clean, lay_down_text = play(), files["spec"].read_bytes()
    for path in files.values():
        path.write_bytes(respell(path.read_text()).encode())
    assert files["spec"].read_bytes() != lay_down_text
    np.testing.assert_equal(play(), clean)
