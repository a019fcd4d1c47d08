"""Generated flows in the forms that sensors write, and pandas' way to read each."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

_ZEEK_IDENTIFIERS = ["ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h"]


def write_sensor_logs(generated: Path) -> dict[str, Path]:
    """Rewrites a file from `write_synthetic_flows`, with its labels, once in each form."""
    flows, row, col = pl.read_csv(generated, infer_schema_length=None), pl.int_range(pl.len()), pl.col
    is_udp, is_answered = col("Protocol") == 17, col("ACK Flag Cnt") == 0
    zeek = flows.select(
        **dict(zip(_ZEEK_IDENTIFIERS, _identifiers(row), strict=True)),
        **{"id.resp_p": "Dst Port"},
        proto=pl.when(is_udp).then(pl.lit("udp")).otherwise(pl.lit("tcp")),
        service=col("Dst Port").replace_strict({53: "dns", 80: "http", 443: "ssl"}, default=None),
        duration=pl.when(is_answered).then(col("Flow Duration") / 1e6),
        orig_bytes=pl.when(is_answered).then("TotLen Fwd Pkts"),
        resp_bytes=pl.when(is_answered).then("TotLen Bwd Pkts"),
        conn_state=pl.when(is_answered).then(pl.lit("SF")).otherwise(pl.lit("S0")),
        missed_bytes=0,
        history=pl.when(col("PSH Flag Cnt") == 1).then(pl.lit("ShADadFf")).otherwise(pl.lit("ShR")),
        orig_pkts="Tot Fwd Pkts",
        orig_ip_bytes="Subflow Fwd Byts",
        resp_pkts="Tot Bwd Pkts",
        resp_ip_bytes="Subflow Bwd Byts",
        label="Label",
    )
    time = (col("ts") * 1e6).cast(pl.Int64).cast(pl.Datetime("us"))
    start = time.dt.to_string("%Y-%m-%dT%H:%M:%S%.6f+0000")
    volumes = {"pkts_toserver": "orig_pkts", "pkts_toclient": "resp_pkts"}
    volumes |= {"bytes_toserver": "orig_ip_bytes", "bytes_toclient": "resp_ip_bytes"}
    eve = zeek.select(
        timestamp=start,
        flow_id=row * 2**20,
        event_type=pl.lit("flow"),
        src_ip="id.orig_h",
        src_port="id.orig_p",
        dest_ip="id.resp_h",
        dest_port="id.resp_p",
        proto="proto",
        app_proto="service",
        flow=pl.struct(**volumes, start=start, age=col("duration").cast(pl.Int64), state="conn_state"),  # pyright: ignore
        label="label",
    )
    argus = zeek.select(
        StartTime=time.dt.to_string("%Y/%m/%d %H:%M:%S%.6f"),
        Dur=col("duration").fill_null(0),
        Proto="proto",
        SrcAddr="id.orig_h",
        Sport="id.orig_p",
        Dir=pl.lit("   ->"),
        DstAddr="id.resp_h",
        Dport="id.resp_p",
        State="conn_state",
        TotPkts=col("orig_pkts") + col("resp_pkts"),
        TotBytes=col("orig_ip_bytes") + col("resp_ip_bytes"),
        SrcBytes="orig_ip_bytes",
        Label="label",
    )
    contents = {
        ("Zeek", "conn.log"): "#separator \\x09\n#fields\t" + zeek.write_csv(separator="\t", null_value="-"),
        ("Zeek JSON", "conn.json"): zeek.write_ndjson(),
        ("Suricata", "eve.json"): eve.write_ndjson(),
        ("Argus", "flows.binetflow"): argus.write_csv(),
    }
    for (_, name), content in contents.items():
        generated.with_name(name).write_text(content)
    return {sensor: generated.with_name(name) for sensor, name in contents}


def _identifiers(row: pl.Expr) -> list[pl.Expr]:
    addresses = pl.format("192.0.2.{}", row % 250), pl.format("198.51.100.{}", row % 199)
    return [1.7e9 + row / 64, pl.format("C{}", row.hash()), addresses[0], 32768 + row % 28000, addresses[1]]


def pandas_reader(file: Path) -> Callable[[], Any] | None:
    """For a file from `write_sensor_logs`: its features, and last its label."""
    import pandas as pd

    def zeek() -> Any:
        with file.open() as lines:
            names = next(line for line in lines if line.startswith("#fields")).split()[1:]
        return pd.read_csv(file, sep="\t", comment="#", names=names, na_values="-").drop(columns=_ZEEK_IDENTIFIERS)

    def suricata() -> Any:
        events = pd.read_json(file, lines=True).query("event_type == 'flow'")
        volumes = pd.DataFrame(events["flow"].tolist()).drop(columns="start")
        return volumes.join(events[["dest_port", "proto", "app_proto", "label"]])

    return {
        "conn.log": zeek,
        "conn.json": lambda: pd.read_json(file, lines=True).drop(columns=_ZEEK_IDENTIFIERS),
        "eve.json": suricata,
        "flows.binetflow": lambda: pd.read_csv(file).drop(columns=["StartTime", "SrcAddr", "Sport", "DstAddr"]),
    }.get(file.name)
