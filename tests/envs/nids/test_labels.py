import numpy as np
import pandas as pd
import polars as pl
import pytest
from qblue.common.errors import InputError
from qblue.envs.nids import Reading, Skipped, is_attack

from .tables import read, save


def labelled(*labels, name="Label"):
    return f"size,{name}\n" + "".join(f"1,{label}\n" for label in labels)


@pytest.mark.parametrize(
    "labels",
    [
        ["Benign", "Bot"],
        [" NORMAL ", "something new"],
        ["normal.", "smurf."],
        ["normal", "abnormal"],
        [0, 1],
        np.array([0.0, 1.0]),
        [False, True],
        pd.Series([b"normal", b"anomaly"]),
        pd.Series(["benign", "dos"], dtype="category"),
        pl.Series(["BENIGN", "DDoS"], dtype=pl.Categorical),
    ],
)
def test_usual_labels_need_no_option(labels):
    assert is_attack(labels).tolist() == [False, True]


@pytest.mark.parametrize(
    ("labels", "benign"), [(["ok", "bad"], "OK"), ([1, -1], 1), (["11.0", "0"], "11"), (["none", "worm"], "None")]
)
def test_any_label_can_be_named_benign(labels, benign):
    assert is_attack(labels, benign).tolist() == [False, True]


@pytest.mark.parametrize(
    ("labels", "benign"), [(["neptune", "DoS attacks-Hulk", "Infilteration"], None), ([1], None), (["miner"], "ok")]
)
def test_attacks_alone_are_legitimate(labels, benign):
    assert is_attack(labels, benign).all()


@pytest.mark.parametrize(
    ("labels", "benign", "message"),
    [
        (["attack", "harmless"], None, "line 3: unrecognised label 'harmless'.*--benign-label"),
        (["attack", "non-attack"], None, "line 3: the label 'non-attack' may be benign"),
        (["Benign", "Benign DNS"], None, "line 3: the label 'Benign DNS' may be benign"),
        (["Benign", "Bengin"], None, "line 3: the label 'Bengin' may be benign, torn or misspelt"),
        (["normal", "nor"], None, "line 3: the label 'nor' may be benign, torn"),
        ([1, -1], None, "line 3: the label '-1' is a number other than 0 and 1"),
        ([0, 1, 2], None, "line 4: the label '2' is a number other than 0 and 1"),
        (["fine", "bad"], "good", "line 2: unrecognised label 'fine', and no row is labelled 'good'"),
        (["Benign"], "normal", "line 2: the label 'Benign' may be benign"),
        (["Normal A", "Normal B", "Bot"], "Normal A", "line 3: the label 'Normal B' may be benign"),
        (["Benign", ""], None, "line 3: the row has no label"),
        (["none", ""], "none", "line 3: the row has no label"),
        (["No Label"], None, "line 2: the row has no label"),
        (["Benign", *(f"dos {i}" for i in range(1000))], None, "line 1002: past the limit of 1,000 different labels"),
    ],
)
def test_a_doubtful_label_is_refused_but_does_not_stop_scoring(tmp_path, labels, benign, message):
    path = save(tmp_path, labelled(*labels))
    with pytest.raises(InputError, match=rf"flows\.csv, {message}"):
        read(path, benign_label=benign)
    assert read(path, labelled=False).shape == (len(labels), 1)


def test_one_file_with_benign_rows_does_not_vouch_for_another_files_vocabulary(tmp_path):
    save(tmp_path, labelled("Benign", "miner"), "a.csv")
    save(tmp_path, labelled("MINER"), "b.csv")
    assert read(tmp_path)["label"].to_list() == ["Benign", "miner", "miner"]
    save(tmp_path, labelled("harmless", "miner"), "c.csv")
    with pytest.raises(InputError, match=r"c\.csv, line 2: unrecognised label 'harmless'"):
        read(tmp_path)


def test_the_label_column_can_be_named(tmp_path):
    path = save(tmp_path, labelled("ok", "bad", name="Verdict"))
    assert read(path, label_column="verdict", benign_label="ok").rows() == [(1, False, "ok"), (1, True, "bad")]
    with pytest.raises(InputError, match=r"line 1: no label column.*--label-column"):
        read(path)
    with pytest.raises(InputError, match="Did you mean 'Verdict'"):
        read(path, label_column="verdikt")


CTU = labelled("From-Botnet-V1", "From-Normal-A", "From-Normal-B", "Background-TCP", "Unknown", "Suspect [1]", "")


@pytest.mark.parametrize("benign", [["From-Normal-A", "from-normal-b"], "*-Normal-*"])
def test_several_labels_are_benign_and_undecided_ones_are_counted_out(tmp_path, benign):
    skipped = Skipped()
    flows = read(save(tmp_path, CTU), benign_label=benign, ignore_label=["suspect [1]", ""], skipped=skipped)
    assert flows["label", "is_attack"].rows() == [("From-Botnet-V1", 1), ("From-Normal-A", 0), ("From-Normal-B", 0)]
    assert skipped.ignored_labels == {"Background-TCP": 1, "Unknown": 1, "Suspect [1]": 1, "": 1}


def test_undecided_labels_are_never_attacks_unless_they_say_so():
    assert is_attack(["Background", "unknown attack"], "background").tolist() == [False, True]
    with pytest.raises(InputError, match="'Unknown' is not an attack"):
        is_attack(["benign", "Unknown"])


def test_remembered_labels_join_the_usual_ones_and_yield_to_given_ones(tmp_path):
    remembered = Reading(label_column="verdict", benign_label="fine", ignore_label="odd")
    path = save(tmp_path, labelled("fine", "BENIGN", "odd", "bad"))
    assert read(path, remembered=remembered)["is_attack"].to_list() == [False, False, True]
    assert read(path, remembered=remembered, benign_label=["odd", "benign"])["is_attack"].to_list() == [1, 0, 0, 1]
    path = save(tmp_path, labelled(1, 0))
    assert read(path, remembered=Reading(benign_label=1))["is_attack"].to_list() == [False, True]


def test_a_bare_label_takes_its_type_from_another_column(tmp_path):
    path = save(tmp_path, "size,attack_cat,label\n1, Fuzzers ,1\n1,,0\n1,Normal,0\n1,FUZZERS,1\n1,,1\n1,Normal,1\n")
    expected = [("Fuzzers", 1), ("0", 0), ("0", 0), ("Fuzzers", 1), ("1", 1), ("1", 1)]
    assert read(path)["label", "is_attack"].rows() == expected
