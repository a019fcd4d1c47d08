"""Labels as attack or benign. A label whose meaning is in doubt is an error, never a guess."""

import re
from difflib import get_close_matches
from typing import Any

import numpy as np
import polars as pl

from ...common.errors import InputError
from .frames import to_series
from .values import MISSING, Where, as_text, fold, readings, trim

MAX_LABELS = 1000

_BENIGN = ("benign", "normal", "0", "false")
_NO_LABEL = re.compile(r"no.?label|unlabell?ed|need.?manual.?label")
_SOUNDS_BENIGN = re.compile(
    r"benign|(?<!ab)normal|legit|free$|^(background|clean|good|ok|safe)$|^no[nt]?([-_ ]|$|att|mal)"
)
_KNOWN_ATTACK = re.compile(
    r"""^(1|true)$ | attack|anomal|abnormal|malicious|malware|intrusion|exploit
      | dos|bot|brute|patator|scan|infilt|injection|xss|heartbleed                       # the CIC data sets
      | ^(probe|r2l|u2r|apache2|back|buffer_overflow|ftp_write|guess_passwd|httptunnel|imap|ipsweep|land|loadmodule
        |mailbomb|multihop|named|neptune|nmap|perl|phf|pod|portsweep|processtable|ps|rootkit|saint|satan|sendmail|smurf
        |snmpguess|spy|teardrop|udpstorm|warezclient|warezmaster|worm|xlock|xsnoop|xterm)$  # NSL-KDD""",
    re.VERBOSE,
)
_ASK = "Name the benign label with --benign-label; every other label is then an attack."


class LabelReader:
    """Reads batch after batch of labels, and checks at the end that the benign label was understood."""

    def __init__(self, benign_label: object = None) -> None:
        self._given = None if benign_label is None else fold(str(benign_label))
        self._benign = _BENIGN if self._given is None else (self._given,)
        self._spellings: dict[str, str] = {}
        self._first_places: dict[str, dict[str, str]] = {}  # by source, then by label

    def read(self, cells: pl.Series, where: Where, source: str) -> tuple[np.ndarray, pl.Series]:
        """Whether each row is an attack, and its label as that label was first spelt."""
        cells = as_text(cells, where).fill_null("")
        places = self._first_places.setdefault(source, {})
        respelt, benign_cells = {}, []
        first_rows = cells.arg_unique()
        for row, cell in zip(first_rows.to_list(), cells.gather(first_rows).to_list(), strict=True):
            key = fold(cell)
            if key not in places:
                places[key] = where(row)
                if fault := self._fault(key, cell):
                    raise InputError(f"{places[key]}: {fault}")
            spelling = self._spellings.setdefault(key, key if key.isdigit() else trim(cell).removesuffix("."))
            if spelling != cell:
                respelt[cell] = spelling
            if key in self._benign:
                benign_cells.append(cell)
        attack = ~cells.is_in(pl.Series(benign_cells, dtype=pl.String).implode()).to_numpy()
        return attack, (cells.replace(respelt) if respelt else cells).alias("label")

    def _fault(self, key: str, cell: str) -> str | None:
        if key in self._benign:
            return None
        if key in MISSING or _NO_LABEL.fullmatch(key):
            return f"the row has no label ({cell!r:.60}). Flows without labels can only be scored."
        if key not in self._spellings and len(self._spellings) >= MAX_LABELS:
            return f"past the limit of {MAX_LABELS:,} different labels. Is this the label column?"
        if self._given is None and key not in ("1", "true"):
            if readings(key):
                return f"the label {cell!r:.60} is a number other than 0 and 1. {_ASK}"
            if _SOUNDS_BENIGN.search(key) or (not _KNOWN_ATTACK.search(key) and _resembles(key, _BENIGN[:2])):
                return f"the label {cell!r:.60} may be benign, torn or misspelt. {_ASK}"
        return None

    def finish(self) -> None:
        """Input with no benign row is accepted only if its labels are known to be attacks."""
        understood = set()
        for places in self._first_places.values():
            if any(key in places for key in self._benign):
                understood.update(places)
        if self._given is not None and (understood or self._is_one_attack_type(self._given)):
            return
        for places in self._first_places.values():
            for key, place in places.items():
                if key not in understood and (_SOUNDS_BENIGN.search(key) or not _KNOWN_ATTACK.search(key)):
                    expected = "'benign', 'normal' or 0" if self._given is None else repr(self._given)
                    found = ", ".join(f"{self._spellings[key]!r:.60}" for key in list(places)[:8])
                    raise InputError(
                        f"{place}: unrecognised label {self._spellings[key]!r:.60}, and no row is labelled {expected} "
                        f"(found {found}{', ...' if len(places) > 8 else ''}). {_ASK}"
                    )

    def _is_one_attack_type(self, benign: str) -> bool:
        """A capture of a single attack is plausible; several labels and no benign one suggest a mistyped option."""
        key = next(iter(self._spellings), "")
        return len(self._spellings) == 1 and not (
            key in _BENIGN or _SOUNDS_BENIGN.search(key) or _resembles(key, (benign,))
        )


def is_attack(labels: Any, benign_label: object = None) -> np.ndarray:
    """Reads labels by the rules that hold for files.

    Args:
        labels: Shape (rows,): a list, array or series of names, 0 and 1, or booleans.
        benign_label: The benign label, if it is not `benign`, `normal`, 0 or False.

    Returns:
        Booleans of shape (rows,).

    Raises:
        InputError: A label is missing, or it is unclear which label is benign.
    """
    reader = LabelReader(benign_label)
    attack, _ = reader.read(to_series("label", labels), lambda row: f"labels, row {row + 1}", "labels")
    reader.finish()
    return attack


def _resembles(key: str, words: tuple[str, ...]) -> bool:
    return any(word.startswith(key) for word in words) or bool(get_close_matches(key[:100], words, cutoff=0.8))
