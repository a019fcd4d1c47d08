"""Zeek, Suricata and Argus, in the forms that they write."""

import gzip
import json
import math

import polars as pl
import pytest
from hypothesis import given, settings
from polars.testing import assert_frame_equal
from qblue.common.errors import InputError
from qblue.common.tables import blocks
from qblue.common.tables.text import TextTable
from qblue.envs.nids import Skipped, read_flows

from .tables import read, save, text
from .test_fuzz import SNIPPETS, damaged, outcome

ENDS = {"id.orig_h": "192.0.2.1", "id.orig_p": 40000, "id.resp_h": "198.51.100.2", "id.resp_p": 443, "proto": "tcp"}
CONNECTIONS = [
    {"ts": 1700000000.25, "uid": "C1", **ENDS, "conn_state": "S0", "local_orig": False, "orig_pkts": 1},
    {"ts": 1700000001.5, "uid": "C2", **ENDS, "service": "ssl", "duration": 0.5, "local_orig": True, "orig_pkts": 7},
]
FIELDS = ["ts", "uid", *ENDS, "service", "duration", "conn_state", "local_orig", "orig_pkts", "tunnel_parents"]
ROWS = [
    [str(each.get(name, "-")).replace("True", "T").replace("False", "F") for name in FIELDS] for each in CONNECTIONS
]
ZEEK = "#separator \\x09\n#path\tconn\n" + text(
    [["#fields", *FIELDS], ["#types", "time"], *ROWS, ["#close", "1"]], "\t"
)
EXPECTED = pl.DataFrame(
    {
        "id_resp_p": [443.0, 443],
        "proto": ["tcp", "tcp"],
        "service": ["", "ssl"],
        "duration": [math.nan, 0.5],
        "conn_state": ["s0", ""],
        "local_orig": ["f", "t"],
        "orig_pkts": [1.0, 7],
    }
)
FLOW = {"flow_id": 1374195536821504123, "event_type": "flow", "src_ip": "192.0.2.1", "dest_port": 53, "proto": "UDP"}
EVENTS = [
    FLOW | {"event_type": "alert", "flow": {"pkts_toserver": 99}},
    FLOW | {"flow": {"pkts_toserver": 2, "start": "2024-01-01T10:00:00.0+0000", "alerted": True}, "host": "sensor"},
    {"event_type": "stats", "stats": {"flow": {"tcp": 1}}},
    FLOW | {"flow": {"pkts_toserver": 3}, "tcp": {"tcp_flags_ts": "02"}},
]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def identifiers(path):
    return pl.concat(batch.identifiers for batch in read_flows(path, labelled=False, identified=True))


@pytest.mark.parametrize("content", [ZEEK, ZEEK.replace("\n", "\r\n"), json_lines(CONNECTIONS)])
def test_both_forms_of_a_zeek_log_give_the_same_flows(tmp_path, monkeypatch, content):
    monkeypatch.delattr(TextTable, "parse_carefully")
    path = save(tmp_path, content * 2)  # as `cat` joins logs
    assert_frame_equal(read(path, labelled=False).select(EXPECTED.columns), pl.concat([EXPECTED] * 2))
    assert identifiers(path).drop("line").row(1) == ("C2", "1700000001.5", "192.0.2.1", "40000", "198.51.100.2", 443)


@pytest.mark.parametrize("gap", ["\t", "   "])
def test_a_labelled_zeek_log(tmp_path, gap):
    added = [["label", "detailed-label"], ["Benign", "-"], ["Malicious", "C&C"]]
    rows = [["\t".join(row), *more] for row, more in zip([["#fields", *FIELDS], *ROWS], added, strict=True)]
    flows = read(save(tmp_path, "#separator \\x09\n" + text(rows, gap)))
    assert_frame_equal(
        flows, EXPECTED.with_columns(is_attack=pl.Series([False, True]), label=pl.Series(["Benign", "C&C"]))
    )


def test_only_suricatas_flow_events_are_read_and_never_its_own_verdict(tmp_path):
    path = save(tmp_path, json_lines(EVENTS))
    flows = read(path, labelled=False)
    assert flows["dst_port", "flow_pkts_toserver", "tcp_tcp_flags_ts"].rows() == [(53, 2, ""), (53, 3, "02")]
    assert not {"flow_alerted", "host"} & set(flows.columns)
    assert identifiers(path)["line", "id", "time"].row(0) == (2, "1374195536821504123", "2024-01-01T10:00:00.0+0000")


def test_argus_ports_may_be_hexadecimal(tmp_path, monkeypatch):
    monkeypatch.delattr(TextTable, "parse_carefully")
    rows = [
        "StartTime,Dur,Sport,Dir,Dport,Label",
        "2024/01/01 10:00:00.0,1,1,   ->,22,",
        "2024/01/01,2,0x0008,<->,0x0303,",
    ]
    assert read(save(tmp_path, "\n".join(rows)), labelled=False).rows() == [(1, "->", 22), (2, "<->", 771)]


@pytest.mark.parametrize("at", [0, 7, 40])
def test_a_torn_json_line_is_named_or_skipped(tmp_path, monkeypatch, at):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)
    lines = json_lines(CONNECTIONS[0] | {"orig_pkts": i} for i in range(40)).splitlines()
    path, skipped = save(tmp_path, "\n".join([*lines[:at], lines[0][20:], *lines[at:], "", ""])), Skipped()
    with pytest.raises(InputError, match=f"line {at + 1}: the line is torn"):
        read(path, labelled=False)
    assert read(path, labelled=False, skip_torn=True, skipped=skipped)["orig_pkts"].to_list() == list(range(40))
    assert skipped.torn_lines == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ZEEK + ZEEK.replace("service\tduration", "duration\tservice"), "line 10: a log with other fields"),
        ("#separator \\x09\n#fields\tts\tquery\n1\ta\n", "line 2: of Zeek's logs, only conn.log"),
        (json.dumps(CONNECTIONS, indent=2), "one JSON object a line, not an array"),
        ('{"size": 1}\n', "JSON must be Zeek's"),
        (json_lines([CONNECTIONS[0] | {"duration": "long"}]), "line 1: 'long' in 'duration' is not a number"),
        (json_lines(EVENTS[::2]), "no flows"),
    ],
)
def test_what_is_not_a_log_of_flows_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path, content), labelled=False)


def test_a_sensors_folder_gives_its_flows_alone(tmp_path):
    save(tmp_path, ZEEK, "conn.log")
    save(tmp_path, gzip.compress(ZEEK.encode()), "2024-01-01/conn.00:00:00-01:00:00.log.gz")
    for other in ("dns.log", "2024-01-01/dns.00:00:00-01:00:00.log.gz", "conn-summary.00:00:00.log.gz", "stats.json"):
        save(tmp_path, "other", other)
    assert read(tmp_path, labelled=False).height == 4


@settings(max_examples=100)
@given(damaged([each.encode() for each in (ZEEK, json_lines(CONNECTIONS), json_lines(EVENTS))], SNIPPETS))
def test_a_damaged_log_gives_rows_or_a_clear_error(tmp_path, content):
    strict = outcome(save(tmp_path, content), labelled=False, identified=True)
    lenient = outcome(save(tmp_path, content), labelled=False, skip_torn=True)
    assert strict is None or strict.equals(lenient)
