"""What a column's name means: its canonical spelling, and whether it is a feature, a label or an identifier."""

import re
from collections.abc import Sequence
from functools import lru_cache

KDD_FEATURES = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot num_failed_logins logged_in
    num_compromised root_shell su_attempted num_root num_file_creations num_shells num_access_files num_outbound_cmds
    is_host_login is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate
    diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate dst_host_diff_srv_rate
    dst_host_same_src_port_rate dst_host_srv_diff_host_rate dst_host_serror_rate dst_host_srv_serror_rate
    dst_host_rerror_rate dst_host_srv_rerror_rate
""".split()  # noqa: SIM905

# As CSE-CIC-IDS2018 spells and orders them. In snake case they are the canonical names.
CIC_FEATURES = re.split(
    r",\s*",
    """Dst Port, Protocol, Flow Duration, Tot Fwd Pkts, Tot Bwd Pkts, TotLen Fwd Pkts, TotLen Bwd Pkts,
    Fwd Pkt Len Max, Fwd Pkt Len Min, Fwd Pkt Len Mean, Fwd Pkt Len Std, Bwd Pkt Len Max, Bwd Pkt Len Min,
    Bwd Pkt Len Mean, Bwd Pkt Len Std, Flow Byts/s, Flow Pkts/s, Flow IAT Mean, Flow IAT Std, Flow IAT Max,
    Flow IAT Min, Fwd IAT Tot, Fwd IAT Mean, Fwd IAT Std, Fwd IAT Max, Fwd IAT Min, Bwd IAT Tot, Bwd IAT Mean,
    Bwd IAT Std, Bwd IAT Max, Bwd IAT Min, Fwd PSH Flags, Bwd PSH Flags, Fwd URG Flags, Bwd URG Flags, Fwd Header Len,
    Bwd Header Len, Fwd Pkts/s, Bwd Pkts/s, Pkt Len Min, Pkt Len Max, Pkt Len Mean, Pkt Len Std, Pkt Len Var,
    FIN Flag Cnt, SYN Flag Cnt, RST Flag Cnt, PSH Flag Cnt, ACK Flag Cnt, URG Flag Cnt, CWE Flag Count, ECE Flag Cnt,
    Down/Up Ratio, Pkt Size Avg, Fwd Seg Size Avg, Bwd Seg Size Avg, Fwd Byts/b Avg, Fwd Pkts/b Avg, Fwd Blk Rate Avg,
    Bwd Byts/b Avg, Bwd Pkts/b Avg, Bwd Blk Rate Avg, Subflow Fwd Pkts, Subflow Fwd Byts, Subflow Bwd Pkts,
    Subflow Bwd Byts, Init Fwd Win Byts, Init Bwd Win Byts, Fwd Act Data Pkts, Fwd Seg Size Min, Active Mean,
    Active Std, Active Max, Active Min, Idle Mean, Idle Std, Idle Max, Idle Min""",
)

# In the order in which they are tried. None of them is ever a feature: a second one would give the answer away.
LABEL_NAMES = """
    label labels class attack is_attack attack_type attack_cat attack_category attack_class attack_name xattack
    outcome target
""".split()  # noqa: SIM905
# Where the label says only attack or benign, the first of these that a table has gives the attack's type.
TYPE_NAMES = """
    attack_cat attack_type attack_category attack_name attack_class detailed_label attack type category
""".split()  # noqa: SIM905

# What tells an analyst which flow a verdict is about.
IDENTIFIERS = {
    "id": r"uid|(flow|community|pk_?seq)?_?id",
    "time": r"ts|flow_start|time_?stamp|s_?time|start_?time|time|datetime|flow_start_(.*seconds|ts)",
    "src_ip": r"(ipv[46]_)?(s|src|source)_?(ip|addr|address)|sa|id_orig_h",
    "src_port": r"(l4_)?(s|src|source)_?port|sp|id_orig_p",
    "dst_ip": r"(ipv[46]_)?(d|dst|dest|destination)_?(ip|addr|address)|da|id_resp_h",
    "dst_port": r"(l4_)?(d|ds|dst)_?port|dp|id_resp_p",
}

# CICFlowMeter's versions abbreviate these words differently, and put a name's words in different orders.
_ABBREVIATIONS = {
    "average": "avg", "backward": "bwd", "b": "blk", "bulk": "blk", "bytes": "byts", "count": "cnt", "cwr": "cwe",
    "dest": "dst", "destination": "dst", "forward": "fwd", "length": "len", "of": "", "packet": "pkt",
    "packets": "pkt", "pkts": "pkt", "segment": "seg", "total": "tot", "totlen": "tot len", "variance": "var",
}  # fmt: skip

_NOT_A_FEATURE = re.compile(
    r"""
      | unnamed(_?\d+)? | (row|flow|record|seq)?_?(id|idx|index|no|num|number) | row | (index_)?level_\d+
      | (.+_)?(id|uid|uuid|ip|addr|address|mac|timestamp|datetime|date) | pkseqid
      | (ipv[46]_)?(s|d|src|dst|dest|source|destination)_?(ip|addr|address|mac) | sa | da | id_(orig|resp)_h
      | (.+_)?(s|src|source)_?port | sp | id_orig_p
      | ts | te | time | time_stamp | (s|l|start|end|first|last)_?(time|seen) | (.+_)?(first|last)_seen(_ms)?
      | (flow_)?(start|end)(_.*seconds|_ts)?
      | difficulty.* | level | last_flag | success_pred                                   # NSL-KDD's 43rd column
      | simillar_?http                                                                    # CIC-DDoS2019's URL
      | .*labels?(_.+)? | (.+_)?attack(_.+)? | (.+_)?class | (sub_?|attempted_)?category | type | anomaly
      | (is_)?malicious
    """,
    re.VERBOSE,
)
_POSITIONAL = re.compile(r"((column|col|field|feature|attr|att|var|unnamed|[cfvx])_?)?\d*")


def _snake_case(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _words(name: str) -> tuple[str, ...]:
    return tuple(sorted(" ".join(_ABBREVIATIONS.get(word, word) for word in _snake_case(name).split("_")).split()))


_CIC_BY_WORDS = {_words(name): _snake_case(name.lower()) for name in CIC_FEATURES}
_CIC_BY_WORDS[_words("Fwd Header Length.1")] = "fwd_header_len"  # CIC-IDS2017 holds this column twice
_KNOWN = {name.replace("_", ""): name for name in (*KDD_FEATURES, *_CIC_BY_WORDS.values(), *LABEL_NAMES)}

CIC_NUMBERS = frozenset(_CIC_BY_WORDS.values()) - {"protocol"}
KNOWN_NUMBERS = CIC_NUMBERS | set(KDD_FEATURES[4:])
"""Columns that hold numbers in every table. Others, such as `protocol`, are judged by their values."""
_MEASURED = KNOWN_NUMBERS | {*KDD_FEATURES, "protocol", "proto", "state", "conn_state", "history"}


@lru_cache(maxsize=1024)
def canonical_name(name: str) -> str:
    """The snake-case name, and for a CICFlowMeter feature in any spelling, the name CSE-CIC-IDS2018 gives it."""
    snake = _snake_case(name)
    return _KNOWN.get(snake.replace("_", "")) or _CIC_BY_WORDS.get(_words(name), snake)


def match_key(name: str) -> str:
    """Two names are the same column when their keys are equal."""
    return canonical_name(name).replace("_", "")


def is_measured(name: str) -> bool:
    """Whether sensors are known to write a column of this canonical name, so that it cannot be a label."""
    return name in _MEASURED or bool(re.fullmatch(IDENTIFIERS["dst_port"], name))


def identifier_positions(names: Sequence[str]) -> dict[str, int]:
    """Where these canonical names have each of `IDENTIFIERS`."""
    backwards = list(enumerate(names))[::-1]  # so that the first of a kind stays
    return {kind: i for kind, pattern in IDENTIFIERS.items() for i, name in backwards if re.fullmatch(pattern, name)}


def feature_positions(names: Sequence[str]) -> list[int]:
    """Which of these canonical names are neither identifiers nor labels."""
    is_kdd = set(KDD_FEATURES) <= set(names)
    return [
        position
        for position, name in enumerate(names)
        if not (name in LABEL_NAMES or _NOT_A_FEATURE.fullmatch(name))
        # NSL-KDD's difficulty follows the label, under whatever name the user gave it.
        and not (is_kdd and name not in KDD_FEATURES and position in (42, 43) and names[position - 1] in LABEL_NAMES)
    ]


def missing_header(first_row: Sequence[object], header: Sequence[str], given: Sequence[str] = ()) -> list[str] | None:
    """Names for a table whose header is absent or only numbers the columns: those `given`, or NSL-KDD's if they fit."""
    if not all(_POSITIONAL.fullmatch(_snake_case(name)) for name in header):
        return None
    cells = [str(cell).strip().casefold() for cell in first_row]
    if given and len(cells) >= len(given) and not any(cells[len(given) :]):
        return list(given)
    while len(cells) > len(KDD_FEATURES) and not cells[-1]:
        cells.pop()
    for index_columns in ([], [""]):
        width = len(cells) - len(index_columns)
        if 41 <= width <= 43 and cells[len(index_columns) + 1] in ("tcp", "udp", "icmp"):
            return index_columns + [*KDD_FEATURES, "label", "difficulty"][:width]
    return None
