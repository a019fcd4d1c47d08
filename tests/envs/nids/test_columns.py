import datetime
import math

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from qblue.common.errors import InputError
from qblue.envs.nids import canonical_frame
from qblue.envs.nids.names import CIC_FEATURES, KDD_FEATURES, canonical_name

from .tables import CLEAN, EXPECTED, HEADER, KDD_ROWS, ROWS, read, save, text


@pytest.mark.parametrize(
    ("canonical", "spellings"),
    [
        ("totlen_fwd_pkts", ["TotLen Fwd Pkts", "Total Length of Fwd Packets", "Total Length of Fwd Packet"]),
        ("tot_bwd_pkts", [" Total Backward Packets", "Total Bwd packets", "TotalBackwardPackets"]),
        ("fwd_pkts_b_avg", ["Fwd Pkts/b Avg", " Fwd Avg Packets/Bulk", "Fwd Packet/Bulk Avg"]),
        ("init_fwd_win_byts", ["Init_Win_bytes_forward", "FWD Init Win Bytes", "INIT FWD WIN BYTS"]),
        ("cwe_flag_count", ["CWE Flag Count", "CWR Flag Count"]),
        ("flow_byts_s", ["Flow Byts/s", "Flow Bytes/s", "Flow.Bytes.s"]),
        ("src_bytes", ["'src_bytes'", "SrcBytes", "SRC BYTES"]),
    ],
)
def test_spellings_share_one_name(canonical, spellings):
    assert {canonical_name(name) for name in [canonical, *spellings]} == {canonical}


def test_known_features_keep_distinct_names_and_are_all_read(tmp_path):
    for names in (CIC_FEATURES, KDD_FEATURES):
        assert read(save(tmp_path, text([names, ["1"] * len(names)])), labelled=False).width == len(names)


@pytest.mark.parametrize(
    "name",
    ["", "Unnamed: 0", "id", "index", "__index_level_0__", "Flow ID", "SessionID", "Src IP", " Source Port", "sport",
     "L4_SRC_PORT", "IPV4_DST_ADDR", "id.orig_p", "Timestamp", "Stime", "difficulty_level", "Attempted Category",
     "attack_cat", "binary_label", "detailedlabel", "SimillarHTTP"],
)  # fmt: skip
def test_identifiers_and_second_labels_are_not_features(tmp_path, name):
    path = save(tmp_path, text([[name, "Dst Port", "Label"], ["5", "80", "0"]]))
    assert read(path, labelled=False).columns == ["dst_port"]


@pytest.mark.parametrize(
    "value", ["192.0.2.1", "2001:db8::1", "00:00:5e:00:53:01", "13/05/2024 12:34:07 PM", "2024-05-13", "31 Jan 2024"]
)
def test_addresses_and_times_are_identifiers_under_any_name(tmp_path, value):
    assert read(save(tmp_path, f"peer,size\n{value},3\n"), labelled=False).columns == ["size"]


def test_difficulty_is_not_a_feature_under_any_name(tmp_path):
    path = save(tmp_path, text([[*KDD_FEATURES, "verdict", "learners"], *KDD_ROWS]))
    assert read(path, label_column="Verdict").columns[:-2] == KDD_FEATURES


def test_a_model_gets_its_columns_in_its_order_from_any_order(tmp_path):
    path = save(tmp_path, text(row[::-1] for row in (HEADER, *ROWS)))
    flows = read(path, columns={"rate": "number", "service": "category"}, labelled=False)
    assert_frame_equal(flows, EXPECTED.select("rate", "service"))


def test_files_may_differ_in_identifiers_order_and_apparent_kind(tmp_path):
    save(tmp_path, CLEAN, "a.csv")
    save(tmp_path, "Flow ID,label,RATE,service,bytes\n9,benign,2,443.0,1\n", "b.csv")
    assert read(tmp_path).row(-1) == ("443", 1, 2, False, "Benign")


def test_a_column_that_starts_empty_is_judged_by_its_later_values(tmp_path):
    flows = read(save(tmp_path, "size,service\n" + "1,-\n" * 500 + "1,http\n"), labelled=False)
    assert flows["service"][-2:].to_list() == ["", "http"]


def test_a_missing_column_is_named_whichever_file_lacks_it(tmp_path):
    full = save(tmp_path, CLEAN, "full.csv")
    narrow = save(tmp_path, "Title\n" + text(row[:3] + row[4:] for row in (HEADER, *ROWS)), "narrow.csv")
    for paths, columns in (([full, narrow], None), ([narrow, full], None), (narrow, {"rate": "number"})):
        with pytest.raises(InputError, match=r"narrow\.csv, line 2: missing column 'rate'"):
            read(paths, columns=columns)


def test_two_columns_of_one_name_are_refused_except_in_cic_ids2017(tmp_path):
    with pytest.raises(InputError, match=r"line 1: columns 1 and 2 .* same name"):
        read(save(tmp_path, "Size,size,Label\n1,2,0\n"))
    flows = read(save(tmp_path, "Fwd Header Length, Fwd Header Length\n8,8\n"), labelled=False)
    assert flows.to_dicts() == [{"fwd_header_len": 8}]


@pytest.mark.parametrize("times", ["500000,250000", "0.5,0.25"])
@pytest.mark.parametrize("count", [3, 2])  # some meters count packets one way, and work out rates another
def test_times_are_microseconds_whichever_unit_the_meter_wrote(tmp_path, times, count):
    header = "flow_duration,fwd_iat_mean,fwd_pkts_s,tot_fwd_pkts\n"
    path = save(tmp_path, header + "0,0,0,1\n" * 200 + f"{times},6,{count}\n")
    assert read(path, labelled=False).row(-1) == (500_000, 250_000, 6, count)
    assert read(path, columns={"fwd_iat_mean": "number"}, labelled=False).row(-1) == (250_000,)
    assert canonical_frame(pd.read_csv(path)).row(-1) == (500_000, 250_000, 6, count)


@pytest.mark.parametrize("load", [pd.read_csv, pl.read_csv, lambda path: pd.read_csv(path, dtype=object)])
def test_a_data_frame_gives_what_its_file_gives(tmp_path, load):
    features = canonical_frame(load(save(tmp_path, CLEAN)))
    assert_frame_equal(features, EXPECTED.drop("is_attack", "label"))
    assert_frame_equal(canonical_frame(features), features)


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "seen": [datetime.datetime(2024, 1, 1), None],
            "size": pd.array([1, None], dtype="Int64"),
            "secure": [True, False],
            "kind": pd.Categorical(["TCP", None]),
            "raw": [b"SF", b"REJ"],
        }
    )
    expected = {"size": [1, math.nan], "secure": [1.0, 0.0], "kind": ["tcp", ""], "raw": ["sf", "rej"]}
    assert_frame_equal(canonical_frame(frame), pl.DataFrame(expected, strict=False))
    with pytest.raises(InputError, match="row 1: 'SF' in 'raw' is not a number"):
        canonical_frame(frame, {"raw": "number"})


def test_nsl_kdd_in_a_frame_with_numbered_columns(tmp_path):
    frame = pd.read_csv(save(tmp_path, text(KDD_ROWS)), header=None)
    assert canonical_frame(frame).columns == canonical_frame(frame.drop(columns=41)).columns == KDD_FEATURES


def test_columns_can_be_ignored_and_kept(tmp_path):
    path = save(tmp_path, CLEAN)
    flows = read(path, labelled=False, ignore_column=["RATE", "bytes"], keep_column="src_ip")
    assert flows.row(0, named=True) == {"src_ip": "192.0.2.1", "service": "http"}
    with pytest.raises(InputError, match=r"no column 'rat'\. Did you mean 'Rate'"):
        read(path, ignore_column="rat")
    with pytest.raises(InputError, match="cannot be the label"):
        read(path, keep_column="label")
