import pytest
from polars.testing import assert_frame_equal
from qblue.common.errors import InputError
from qblue.common.tables import blocks
from qblue.common.tables.text import TextTable
from qblue.envs.nids import Skipped, read_flows

from .tables import CLEAN, EXPECTED, HEADER, KDD_ROWS, ROWS, read, save, text

SEMICOLONS = text([HEADER, *ROWS], ";")
ARFF = (
    "% a comment, with commas\n@RELATION flows\n\n@attribute 'Src IP' string\n@ATTRIBUTE Service{http,dns,ssh}\n"
    "@attribute \"Bytes\" real\n@attribute Rate numeric\n@attribute class {Benign,'Port Scan'}\n@DATA\n"
    + text(ROWS[:2]).replace("Port Scan", "'Port Scan'")
    + "%192.0.2.9,ftp,1,1,Benign\n"
    + text(ROWS[2:]).replace("NaN", "?")
)
FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + text([row[1:] for row in (HEADER, *ROWS)]),
    "tabs": text([HEADER, *ROWS], "\t"),
    "bars": text([HEADER, *ROWS], "|"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace("0.5", "0,5").replace("1500.25", "1500,25"),
    "thousands points": SEMICOLONS.replace("0.5", "0,5").replace("1500.25", "1.500,25").replace("1234567", "1.234.567"),
    "thousands commas": CLEAN.replace("1234567", '"1,234,567"').replace("1500.25", '"1,500.25"'),
    "thousands spaces": CLEAN.replace("1234567", "1\u00a0234\u00a0567"),
    "exponents": CLEAN.replace("1234567", "1.234567E6"),
    "typographic minus": CLEAN.replace("-20", "\u221220"),
    "padded": text([HEADER, *ROWS], " , "),
    "all quoted": text([[f'"{cell}"' for cell in row] for row in (HEADER, *ROWS)]),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": text([HEADER]) + text(ROWS).replace("\n", ",\n"),
    "title": "Flows of 2 March, 2018\n\n" + CLEAN,
    "padded title": "Export,,,,\nRows,4,,,\n,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": text([HEADER, [], ROWS[0], [""] * 5, ROWS[1], ["  "], *ROWS[2:], [], []]),
    "one row of empty cells": text([HEADER, ROWS[0], [""] * 5, *ROWS[1:]]),
    "ruler": text([HEADER, ["-", "---", "-", "-", ""], *ROWS]),
    "hexadecimal": CLEAN.replace("1234567", "0x12D687"),
    "repeated header": text([HEADER, *ROWS[:2], ["\ufeffSRC IP", *map(str.upper, HEADER[1:])], *ROWS[2:]]),
    "letter case": CLEAN.replace("Bytes", "BYTES").replace("dns", "DNS").replace("y,Benign", "y,BENIGN"),
    "full-width letters": CLEAN.replace("y,Benign", "y,\uff22enign"),
    "bytes written by pandas": CLEAN.replace("dns", "b'dns'").replace("Benign", "b'Benign'"),
    "line break in a cell": CLEAN.replace("192.0.2.2", '"192.0.2.2\nnote, with a comma"'),
    "stray quotes": CLEAN.replace("192.0.2.2", '192.0.2.2 5"').replace("192.0.2.3", '192.0.2.3 7"'),
    "not utf-8": CLEAN.encode().replace(b"192.0.2.2", b"\x96"),
    "arff": ARFF,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(tmp_path, form):
    assert_frame_equal(read(save(tmp_path, FORMS[form])), EXPECTED, check_exact=True)


@pytest.mark.parametrize("form", ["clean", "crlf", "cr cr lf", "tabs", "all quoted", "trailing separators", "title"])
def test_plain_blocks_never_take_the_slow_path(tmp_path, monkeypatch, form):
    monkeypatch.delattr(TextTable, "parse_carefully")
    assert read(save(tmp_path, FORMS[form])).height == 4


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("block_bytes", [300, 301, 302, 517])
def test_rows_and_line_numbers_survive_block_boundaries(tmp_path, monkeypatch, ending, block_bytes):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    rows = [["192.0.2.1", "http", str(i), "1", "Benign"] for i in range(150)]
    content = text([HEADER, *rows[:70], [], HEADER, *rows[70:]]).replace("\n", ending)
    assert read(save(tmp_path, content))["bytes"].to_list() == list(range(150))
    with pytest.raises(InputError, match="line 144: 'x' in 'Bytes'"):
        read(save(tmp_path, content.replace(",140,", ",x,")))


def test_a_block_does_not_end_inside_quotes(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 400)
    rows = [["192.0.2.1", '"a\nb\nc"' if i > 5 else "a b c", str(i), "1", "Benign"] for i in range(100)]
    flows = read(save(tmp_path, text([HEADER, *rows])))
    assert flows["bytes"].to_list() == list(range(100))
    assert set(flows["service"]) == {"a b c"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(",0,Infinity,Benign", ",0"), "line 4: 3 values where the table has 5"),
        (CLEAN.replace("Benign\n192.0.2.4", "Benign,192.0.2.4"), "line 4: 10 values"),
        (CLEAN.replace("dns,", "dns,1,").replace("0,Infinity", "0"), "line 3: 6 values"),
        (CLEAN.replace("dns", 'd"n,s"'), "line 3: 6 values"),
        (CLEAN.replace("-20", "about 20"), "line 3: 'about 20' in 'Bytes' is not a number"),
        (CLEAN.replace("ssh", '"ssh'), "line 5: a quotation mark"),
        (CLEAN.replace("1500.25", '"1500,25"'), "line 3: '1500,25' in 'Rate' does not have the decimal mark"),
        ("a;b;Label\n7;1.234;Benign\n", "line 2: '1.234' in 'b' could be 1.234 or 1234"),
        ('a,b,Label\n7,"1,234",Benign\n', "line 2: '1,234' in 'b' could be 1.234 or 1234"),
        ("a,b,Label\n7,5 ms,Benign\n7,(6),Benign\n", "line 2: '5 ms' in 'b' is not a number"),
        (text(ROWS), "line 1: expected column names.*--column-names"),
        (text([*ROWS * 5, HEADER, *ROWS]), "line 21: these look like column names"),
        (text([*ROWS * 20, HEADER, *ROWS]), "line 81: these look like column names"),
        (text([KDD_ROWS[0][30:], *KDD_ROWS]), "line 1: 13 values where the table has 43"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8 text"),
        ("@relation flows\n@attribute a real\n1\n", "line 1: the ARFF header needs"),
        ("", "the file is empty"),
        ("\n,,\n", "the file is empty"),
        (text([HEADER]), "no flows below the header"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"flows\.csv[,:] {message}"):
        read(save(tmp_path, content))


@pytest.mark.parametrize("torn", ["192.0.2.9,http,1", "192.0.2.9,http,1,2,Benign,3"])
def test_a_torn_line_is_refused_even_where_the_wanted_columns_are_whole(tmp_path, torn):
    with pytest.raises(InputError, match="line 6"):
        read(save(tmp_path, f"{CLEAN}{torn}\n"), columns={"bytes": "number"}, labelled=False)


@pytest.mark.parametrize(
    "rows",
    [
        KDD_ROWS,
        [row[:42] for row in KDD_ROWS],
        [[str(i), *row] for i, row in enumerate(KDD_ROWS)],
        [list(map(str, range(43))), KDD_ROWS[0], list(map(str, range(43))), KDD_ROWS[1]],
        [["", *map(str, range(43))], *([str(i), *row] for i, row in enumerate(KDD_ROWS))],
        [[f"Column{i + 1}" for i in range(43)], *KDD_ROWS],
        [["NSL-KDD", " test set"], *KDD_ROWS],
    ],
)
def test_nsl_kdd_needs_no_header(tmp_path, rows):
    flows = read(save(tmp_path, text(rows)))
    assert flows.width == 41 + 2
    assert flows.select("duration", "flag", "src_bytes", "dst_host_srv_rerror_rate", "label").rows() == [
        (0, "sf", 100, 136, "normal"),
        (2, "rej", 200, 236, "neptune"),
    ]
    assert read(tmp_path, labelled=False).width == 41


def test_nsl_kdd_without_labels_can_be_scored(tmp_path):
    path = save(tmp_path, text(row[:41] for row in KDD_ROWS))
    (batch,) = read_flows(path, labelled=False)
    assert (batch.features.shape, batch.attack, batch.labels, batch.source) == ((2, 41), None, None, str(path))


@pytest.mark.parametrize("content", [text(ROWS), text([["V1", "V2", "V3", "V4", "V5"], *ROWS]), CLEAN])
def test_names_are_taken_for_files_that_have_none(tmp_path, content):
    assert_frame_equal(read(save(tmp_path, content), column_names=", ".join(HEADER)), EXPECTED)
    with pytest.raises(InputError, match="The 4 --column-names do not fit"):
        read(save(tmp_path, text(ROWS)), column_names=HEADER[1:])


@pytest.mark.parametrize("at", [0, 2, 4])
@pytest.mark.parametrize("torn", ["192.0.2.9,http,1", "1,a,1,2,Benign,3", '192.0.2.9,"ht'])
def test_torn_lines_can_be_skipped_and_counted(tmp_path, torn, at):
    path, skipped = save(tmp_path, text([HEADER, *ROWS[:at], [torn], [torn], *ROWS[at:]])), Skipped()
    assert_frame_equal(read(path, skip_torn=True, skipped=skipped), EXPECTED)
    assert skipped.torn_lines == 2
    with pytest.raises(InputError, match=f"line {at + 2}.*--skip-torn"):
        read(path)
