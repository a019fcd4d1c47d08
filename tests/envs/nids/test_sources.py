import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from qblue.common.errors import InputError
from qblue.common.tables import blocks
from qblue.envs.nids import frames, read_flows

from .tables import CLEAN, EXPECTED, HEADER, ROWS, read, save, text


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return buffer.getvalue()


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


PARQUET = parquet(pl.read_csv(CLEAN.encode()))
GZIP = gzip.compress(CLEAN.encode(), mtime=0)
HALVES = {
    "b/2.csv.gz": gzip.compress(text([HEADER, *ROWS[2:]]).encode(), mtime=0),
    "a.CSV": text([HEADER, *ROWS[:2]]),
    "only-a-header.csv": text([HEADER]),
    "README.txt": "About these flows",
    "plot.png": "not flows",
    "__MACOSX/._a.csv": "\0",
}
PACKINGS = {
    "gzip": GZIP,
    "zip": zipped(HALVES),
    "zip of one file of any name": zipped({"flows": CLEAN}),
    "parquet": PARQUET,
    "parquet in zip": zipped({"flows.parquet": PARQUET}),
    "parquet in gzip": gzip.compress(PARQUET, mtime=0),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_formats_are_told_by_content(tmp_path, packing):
    assert_frame_equal(read(save(tmp_path, PACKINGS[packing], "flows [1]")), EXPECTED)


def test_a_folder_is_read_in_order_of_name_without_its_clutter(tmp_path):
    for name, content in HALVES.items():
        save(tmp_path, content, name)
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert_frame_equal(read(str(tmp_path)), EXPECTED)


def test_parquet_is_streamed_and_its_rows_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "CELLS_PER_BATCH", 100)
    table = pl.DataFrame({"size": range(500), "Label": ["Benign"] * 499 + [None]})
    path = save(tmp_path, parquet(table))
    batches = list(read_flows(path, labelled=False))
    assert len(batches) > 1
    assert pl.concat(batch.features for batch in batches)["size"].to_list() == list(range(500))
    with pytest.raises(InputError, match="row 500: the row has no label"):
        read(path)


def test_progress_rises_to_the_size_of_the_files(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 10_000)
    paths = [save(tmp_path, text([HEADER, *ROWS * 400])), save(tmp_path, GZIP, "b"), save(tmp_path, PARQUET, "c")]
    calls = []
    read(paths, progress=lambda done, total: calls.append((done, total)))
    total = sum(path.stat().st_size for path in paths)
    assert calls == sorted(calls)
    assert 0 < calls[0][0] < total / 2
    assert calls[-1] == (total, total)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GZIP[:-12], "truncated or damaged"),
        (GZIP[:-8] + bytes(8), "truncated or damaged"),
        (PACKINGS["zip"][:-30], "truncated or damaged"),
        (PARQUET[:-30], "damaged Parquet"),
        (zipped({"xl/workbook.xml": "", "[Content_Types].xml": ""}), "Save a spreadsheet as CSV"),
        (zipped({"a.csv": CLEAN}, zipfile.ZIP_BZIP2), "Unpack it first"),
        (zipped({"a.csv": CLEAN + "1,2\n"}), r"/a\.csv, line 6"),
        (parquet(pl.DataFrame({"sizes": [[1]], "Label": [0]})), "holds List"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"flows\.csv.*{message}"):
        read(save(tmp_path, content))


def test_paths_that_hold_no_flows(tmp_path):
    for paths, message in ((tmp_path, "the folder holds no"), (tmp_path / "x.csv", "no such file"), ([], "No flow")):
        with pytest.raises(InputError, match=message):
            read(paths)


_MEASURE = """
import json, pathlib, sys
from qblue.common.errors import InputError
from qblue.envs.nids import read_flows
outcomes = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        outcomes[path.name] = sum(batch.features.height for batch in read_flows(path))
    except InputError as error:
        outcomes[path.name] = str(error)
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([outcomes, peak // 1024, sorted({"pandas", "pooch", "numba", "torch"} & set(sys.modules))]))
"""


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads peak memory as Linux reports it")
def test_input_past_a_limit_is_refused_in_little_memory(tmp_path):
    gigabyte_of_rows = GZIP + gzip.compress(b"1,a,1,1,0\n" * 2**20) * 100
    files = {
        "gzip": (gigabyte_of_rows, "limit of 250 times"),
        "gzip in zip": (zipped({"a.csv.gz": gigabyte_of_rows}), "limit of 250 times"),
        "zip": (zipped({f"{i}.csv": b"\n" * 2**22 for i in range(5)}), "limit of 250 times"),
        "members": (zipped({f"{i}.csv": "" for i in range(10_001)}), "limit of 10,000 members"),
        "parquet": (parquet(pl.select(size=pl.zeros(6_000_000, pl.Int8), label=False)), "limit of 250 times"),
        "columns": ("," * 5000 + "Label\n", "line 1: 5,001 columns is past the limit of 4,096"),
        "arff": ("@relation r\n" + "@attribute a real\n" * 5000, "line 4098: 4,097 columns is past the limit"),
        "line": (CLEAN + "1" * 2**24, "line 6: the line is longer than the limit of 128 KiB"),
        "short lines": (",".join(f"c{i}" for i in range(4000)) + ",Label\n" + "0," * 4000 + "0\n" * 2**20, "line 3"),
    }
    for name, (content, _) in files.items():
        save(tmp_path, content, name)
    output = subprocess.run([sys.executable, "-c", _MEASURE, tmp_path], capture_output=True, check=True, text=True)
    outcomes, peak_megabytes, heavy_imports = json.loads(output.stdout)
    for name, (_, message) in files.items():
        assert message in outcomes[name]
    assert peak_megabytes < 400
    assert heavy_imports == []
