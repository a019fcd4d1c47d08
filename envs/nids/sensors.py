"""The logs of Zeek and Suricata. Argus writes an ordinary table, which needs nothing here."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from ...common.errors import InputError
from ...common.tables.blocks import Block
from ...common.tables.header import Header, check_width
from ...common.tables.text import OnTorn, Rows, TextTable, TornLine
from ...common.tables.values import as_categories
from .kinds import Kind


def _kinds(numbers: str, categories: str) -> dict[str, Kind]:
    return {name: "number" if name in numbers.split() else "category" for name in f"{numbers} {categories}".split()}


# The features are fixed, since a JSON line lacks its unset fields, and plug-ins add fields that differ by site.
ZEEK_FEATURES = _kinds(
    "id.resp_p duration orig_bytes resp_bytes missed_bytes orig_pkts orig_ip_bytes resp_pkts resp_ip_bytes",
    "proto service conn_state local_orig local_resp history",
)
SURICATA_FEATURES = _kinds(  # without `flow.alerted`, which is Suricata's own verdict
    "dest_port flow.pkts_toserver flow.pkts_toclient flow.bytes_toserver flow.bytes_toclient flow.age",
    "proto app_proto flow.state flow.reason tcp.tcp_flags_ts tcp.tcp_flags_tc tcp.state",
)
_ZEEK_IDENTIFIERS = "ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h"
_SURICATA_IDENTIFIERS = "flow.start", "timestamp", "flow_id", "src_ip", "src_port", "dest_ip", "event_type"
_ONLY_IN_CONN_LOG = {"conn_state", "orig_bytes", "orig_pkts"}
_FIELDS = re.compile(rb"\n#fields\t([^\r\n]*)")
_SAMPLED_LINES = 100
_APPENDED = b"   "  # what IoT-23 puts before its labels, in a tab's place


def sensor_table(
    first: Block, blocks: Iterator[Block], name: str, on_torn: OnTorn
) -> "tuple[TextTable | JsonTable, dict[str, Kind]] | None":
    """The table and its features, if the file is a sensor's log."""
    opening = first.content[:4096].lstrip()
    if re.match(rb"\[\s*\{", opening):
        raise InputError(f"{name}: a log needs one JSON object a line, not an array. `jq -c '.[]'` converts it.")
    if opening.startswith(b"{") or opening.partition(b"\n")[2].startswith(b'{"'):  # a log's first line may be torn
        table = JsonTable(first, blocks, name, on_torn)
        return table, table.features
    if not (opening.startswith((b"#separator", b"#fields\t")) and (fields := _FIELDS.search(b"\n" + first.content))):
        return None
    line = int(first.numbers[first.content.count(b"\n", 0, fields.start())])
    names = fields[1].replace(_APPENDED, b"\t").decode(errors="backslashreplace").split("\t")
    if not _ONLY_IN_CONN_LOG & set(names):
        raise InputError(f"{name}, line {line}: of Zeek's logs, only conn.log holds flows.")
    header = Header(names, line, line + 1, [], separator="\t", quote=None, comment="#")
    return TextTable(_zeek_blocks(chain([first], blocks), fields[1], name), header, name, on_torn), ZEEK_FEATURES


def _zeek_blocks(blocks: Iterable[Block], fields: bytes, name: str) -> Iterator[Block]:
    for block in blocks:
        comments = block.keep(block.first_bytes() == ord("#"))
        for number, line in zip(comments.numbers, comments.content.splitlines(), strict=True):
            if line.startswith(b"#fields\t") and line.partition(b"\t")[2] != fields:
                raise InputError(
                    f"{name}, line {number}: a log with other fields starts here. Give it as its own file."
                )
        yield block.replace(_APPENDED, b"\t") if _APPENDED in fields else block


class JsonTable:
    """One object a line: Zeek's connections, or Suricata's events, of which the flows are kept. Like `TextTable`."""

    usual_marks = "."
    is_empty = False

    def __init__(self, first: Block, blocks: Iterator[Block], name: str, on_torn: OnTorn) -> None:
        self._blocks, self._name, self._on_torn, self.place = chain([first], blocks), name, on_torn, name
        self._head: list[dict[str, Any]] = []
        has_flows = re.search(rb'"event_type":\s*"flow"', first.content)
        for line in islice((line for line in first.lines() if not has_flows or '"flow"' in line), _SAMPLED_LINES):
            with suppress(ValueError, RecursionError):  # reading will name the line
                self._head += [record] if isinstance(record := json.loads(line), dict) else []
        keys = {key: None for record in self._head for key, value in record.items() if not isinstance(value, dict)}
        self._is_suricata = "event_type" in keys
        if not (self._is_suricata or _ONLY_IN_CONN_LOG & keys.keys()):
            raise InputError(f"{name}: JSON must be Zeek's conn.log or Suricata's eve.json, with one object a line.")
        self.features = SURICATA_FEATURES if self._is_suricata else ZEEK_FEATURES
        identifiers = _SURICATA_IDENTIFIERS if self._is_suricata else _ZEEK_IDENTIFIERS
        self.names = list(dict.fromkeys([*identifiers, *self.features, *keys]))
        check_width(len(self.names), name)

    def sample(self, position: int, n_rows: int) -> pl.Series:
        cells = (record.get(self.names[position]) for record in self._head[:n_rows])
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)

    def read(self, positions: list[int], numbers: Sequence[int], marks: str) -> Iterator[Rows]:
        wanted = [self.names[position] for position in positions] + ["event_type"] * self._is_suricata
        schemas = [self._schema(wanted, typed) for typed in ({self.names[each] for each in numbers}, set())]
        for block in self._blocks:
            for frame, lines in self._parse(block, schemas):
                if self._is_suricata:
                    is_flow = as_categories(frame["event_type"], lambda row: self._name) == "flow"
                    frame, lines = frame.filter(is_flow), lines[is_flow.to_numpy()]
                if frame.height:
                    columns = {position: self._column(frame, self.names[position]) for position in positions}
                    yield Rows(columns, lines, f"{self._name}, line")

    def _path(self, name: str) -> list[str]:
        """Zeek's keys have dots in them, and Suricata's are nested."""
        return name.split(".") if self._is_suricata and name in (*self.features, "flow.start") else [name]

    def _schema(self, names: list[str], numbers: set[str]) -> dict[str, Any]:
        schema: dict[str, Any] = {}
        for name in names:
            *outer, key = self._path(name)
            (schema.setdefault(outer[0], {}) if outer else schema)[key] = pl.Float64 if name in numbers else pl.String
        return {key: pl.Struct(kind) if isinstance(kind, dict) else kind for key, kind in schema.items()}

    def _column(self, frame: pl.DataFrame, name: str) -> pl.Series:
        outer, *inner = self._path(name)
        cells = (frame[outer].struct.field(*inner) if inner else frame[outer]).alias(name)
        return cells.str.head(1) if name in ("local_orig", "local_resp") else cells  # true is T in the other form

    def _parse(self, block: Block, schemas: list[dict[str, Any]]) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
        """Frames and their lines. Polars does not say which line it refuses, so a refused block is halved."""
        block = block.keep(np.diff(block.ends, prepend=-1) > 1 + (block.first_bytes() == ord("\r")))
        if not block.content.strip():
            return
        for schema in schemas:
            with suppress(pl.exceptions.PolarsError, OSError):
                if (frame := pl.read_ndjson(block.content, schema=schema)).height == len(block.ends):
                    yield frame, block.numbers
                    return
        if len(block.ends) > 1:
            first_half = np.arange(len(block.ends)) < len(block.ends) // 2
            yield from chain(
                self._parse(block.keep(first_half), schemas), self._parse(block.keep(~first_half), schemas)
            )
        elif self._on_torn:
            self._on_torn()
        else:
            raise TornLine(f"{self._name}, line {block.numbers[0]}: the line is torn, or is not a record of this log.")
