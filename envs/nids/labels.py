"""Labels as attack or benign. A label whose meaning is in doubt is an error, never a guess."""

import re
from collections import Counter
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import polars as pl

from ...common.errors import InputError
from ...common.tables.values import MISSING, Where, as_text, fold, readings, trim
from .frames import to_series
from .settings import Reading

MAX_LABELS = 1000

_BENIGN = ("benign", "normal", "0", "false")
_NO_LABEL = re.compile(r"no.?label|unlabell?ed|need.?manual.?label")
_NO_TYPE = re.compile(r"-?\d+|true|attacks?|anomaly|anomalous|abnormal|malicious|intrusion")
_UNDECIDED = re.compile(r"(?<![a-z])(unknown|background)(?![a-z])")
_SAYS_BENIGN = re.compile(r"benign|(?<!ab)normal|legit")
_SOUNDS_BENIGN = re.compile(rf"{_SAYS_BENIGN.pattern}|free$|^(clean|good|ok|safe)$|^no[nt]?([-_ ]|$|att|mal)")
_KNOWN_ATTACK = re.compile(
    r"""^(1|true)$ | attack|anomal|abnormal|malicious|malware|intrusion|exploit
      | dos|bot|brute|patator|scan|infilt|injection|xss|heartbleed                       # the CIC data sets
      | ^(probe|r2l|u2r|apache2|back|buffer_overflow|ftp_write|guess_passwd|httptunnel|imap|ipsweep|land|loadmodule
        |mailbomb|multihop|named|neptune|nmap|perl|phf|pod|portsweep|processtable|ps|rootkit|saint|satan|sendmail|smurf
        |snmpguess|spy|teardrop|udpstorm|warezclient|warezmaster|worm|xlock|xsnoop|xterm)$  # NSL-KDD""",
    re.VERBOSE,
)
_ASK = "Name each benign label with --benign-label, and each to leave out with --ignore-label. The rest are attacks."


class LabelReader:
    """Reads batch after batch of labels, and checks at the end that the benign label was understood.

    Args:
        reading: The labels that the user calls benign, or wants ignored.
        remembered: Those that a model was trained with. The user's own come first.
        ignored: Counts the rows that are left out, by label.
    """

    def __init__(self, reading: Reading, remembered: Reading, ignored: Counter[str]) -> None:
        self._given = tuple(map(fold, reading.benign_label or remembered.benign_label))
        self._benign = self._given or _BENIGN
        if self._given and not reading.benign_label:  # the files at hand may have the usual labels
            self._benign += _BENIGN[:2] if any(map(_NO_TYPE.fullmatch, self._given)) else _BENIGN
        self._rules = [
            (tuple(map(fold, reading.ignore_label)), "ignored"),
            (self._benign if reading.benign_label else (), "benign"),
            (tuple(map(fold, remembered.ignore_label)), "ignored"),
            (self._benign, "benign"),
        ]
        self._ignored = ignored
        self._meanings: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self._first_places: dict[str, dict[str, str]] = {}  # by source, then by label

    def read(
        self, cells: pl.Series, types: pl.Series | None = None, *, where: Where, source: str
    ) -> tuple[np.ndarray, pl.Series, np.ndarray | None]:
        """Whether each row is an attack, its label as first spelt, and the rows to keep, if not all.

        An attack whose label names no type, such as 1, takes its name from `types`.
        """
        cells = as_text(cells, where).fill_null("")
        places = self._first_places.setdefault(source, {})
        respelt, by_meaning = {}, {"benign": [], "attack": [], "ignored": []}
        first_rows = cells.arg_unique()
        for row, cell in zip(first_rows.to_list(), cells.gather(first_rows).to_list(), strict=True):
            key = fold(cell)
            if key not in self._meanings:
                self._meanings[key] = self._meaning(key, cell, where(row))
            if self._meanings[key] != "ignored":
                places.setdefault(key, where(row))
            respelt[cell] = self._spelling(key, cell, where(row))
            by_meaning[self._meanings[key]].append(cell)
        labels = cells if all(cell == spelling for cell, spelling in respelt.items()) else cells.replace(respelt)
        attack, wanted = _among(cells, by_meaning["attack"]), None
        if by_meaning["ignored"]:
            wanted = ~_among(cells, by_meaning["ignored"])
            self._ignored.update(dict(labels.filter(~wanted).rename("label").value_counts(sort=True).rows()))
        if types is not None and (untyped := [cell for cell in by_meaning["attack"] if not names_a_type(cell)]):
            labels = self._types(as_text(types, where), _among(cells, untyped), where).fill_null(labels)
        return attack, labels.alias("label"), wanted

    def _types(self, types: pl.Series, among: np.ndarray, where: Where) -> pl.Series:
        """Null outside the rows `among`, and where a cell names no attack."""
        types = types.set(pl.Series(~among), None)
        names = {
            cell: self._spelling(key, cell, where(0))
            for cell in types.drop_nulls().unique(maintain_order=True)
            if (key := fold(cell)) not in MISSING and names_a_type(key) and not _matches(key, self._benign + _BENIGN)
        }
        return types.replace_strict(names, default=None, return_dtype=pl.String)

    def _spelling(self, key: str, cell: str, place: str) -> str:
        if key not in self._spellings and len(self._spellings) >= MAX_LABELS:
            raise InputError(f"{place}: past the limit of {MAX_LABELS:,} different labels. Is this the label column?")
        return self._spellings.setdefault(key, key if key.isdigit() else trim(cell).removesuffix("."))

    def _meaning(self, key: str, cell: str, place: str) -> str:
        """`benign`, `attack` or `ignored`."""
        if meaning := next((meaning for patterns, meaning in self._rules if _matches(key, patterns)), None):
            return meaning
        if key in MISSING or _NO_LABEL.fullmatch(key):
            raise InputError(
                f"{place}: the row has no label ({cell!r:.60}). Leave such rows out with --ignore-label {key!r}. "
                "Flows without labels can be scored, or taken as benign with --assume-benign."
            )
        is_known = _KNOWN_ATTACK.search(key)
        if _UNDECIDED.search(key) and not is_known:
            return "ignored"
        if self._given:
            in_doubt = _SAYS_BENIGN.search(key) and not is_known
        elif readings(key) and not is_known:
            raise InputError(f"{place}: the label {cell!r:.60} is a number other than 0 and 1. {_ASK}")
        else:
            in_doubt = _SOUNDS_BENIGN.search(key) or (not is_known and _resembles(key, _BENIGN[:2]))
        if in_doubt:
            raise InputError(f"{place}: the label {cell!r:.60} may be benign, torn or misspelt. {_ASK}")
        return "attack"

    def finish(self) -> None:
        """Input with no benign row is accepted only if its labels are known to be attacks."""
        understood = set()
        for places in self._first_places.values():
            if any(self._meanings[key] == "benign" for key in places):
                understood.update(places)
        if self._given and (understood or self._is_one_attack_type()):
            return
        for places in self._first_places.values():
            for key, place in places.items():
                if key not in understood and (_SOUNDS_BENIGN.search(key) or not _KNOWN_ATTACK.search(key)):
                    expected = " or ".join(map(repr, self._given)) or "'benign', 'normal' or 0"
                    found = ", ".join(f"{self._spellings[key]!r:.60}" for key in list(places)[:8])
                    raise InputError(
                        f"{place}: unrecognised label {self._spellings[key]!r:.60}, and no row is labelled {expected} "
                        f"(found {found}{', ...' if len(places) > 8 else ''}). {_ASK}"
                    )

    def _is_one_attack_type(self) -> bool:
        """A capture of a single attack is plausible; several labels and no benign one suggest a mistyped option."""
        key, *others = [key for key, meaning in self._meanings.items() if meaning == "attack"] or [""]
        return not (others or key in _BENIGN or _SOUNDS_BENIGN.search(key) or _resembles(key, self._given))


def names_a_type(label: str) -> bool:
    """Whether an attack's label says more than that it is one."""
    return not _NO_TYPE.fullmatch(fold(label))


def is_attack(labels: Any, benign_label: object = None) -> np.ndarray:
    """Reads labels by the rules that hold for files.

    Args:
        labels: Shape (rows,): a list, array or series of names, 0 and 1, or booleans.
        benign_label: The benign label or labels, if it is not `benign`, `normal`, 0 or False.

    Returns:
        Booleans of shape (rows,).

    Raises:
        InputError: A label is missing or is neither attack nor benign, or it is unclear which label is benign.
    """
    reader = LabelReader(Reading.read(benign_label=benign_label), Reading(), undecided := Counter())
    attack, *_ = reader.read(to_series("label", labels), where=lambda row: f"labels, row {row + 1}", source="labels")
    if undecided:
        raise InputError(f"labels: {next(iter(undecided))!r:.60} is not an attack. Drop its rows, or name it benign.")
    reader.finish()
    return attack


def _matches(key: str, patterns: tuple[str, ...]) -> bool:
    """Only `*` is special in a pattern."""
    return any(fnmatchcase(key, re.sub(r"[\[?]", r"[\g<0>]", pattern)) for pattern in patterns)


def _among(cells: pl.Series, values: list[str]) -> np.ndarray:
    return cells.is_in(pl.Series(values, dtype=pl.String).implode()).to_numpy()


def _resembles(key: str, words: tuple[str, ...]) -> bool:
    return any(word.startswith(key) for word in words) or bool(get_close_matches(key[:100], words, cutoff=0.8))
