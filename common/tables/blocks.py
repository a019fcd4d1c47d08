"""Text as blocks of whole lines, so that a file of any size is read in the same memory."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import InputError

BLOCK_BYTES = 4 * 2**20
MAX_LINE_BYTES = 128 * 2**10

_LF, _CR = b"\n\r"
_PIECE = 2**17  # masks this small stay in the cache, and need no fresh pages from the system


@dataclass(frozen=True)
class Block:
    """Whole lines, each ending in LF or CR LF.

    Attributes:
        ends: The offset of each LF, shape (lines,).
        numbers: The file's number for each line, from 1.
    """

    content: bytes
    ends: np.ndarray
    numbers: np.ndarray

    def lines(self) -> Iterator[str]:
        """Bytes that are not UTF-8, such as the dash in CIC-IDS2017's web attacks, are kept as escapes."""
        start = 0
        for offset in range(0, len(self.ends), 1024):
            for end in self.ends[offset : offset + 1024].tolist():
                yield self.content[start : end + 1].decode(errors="backslashreplace")
                start = end + 1

    def first_bytes(self) -> np.ndarray:
        return np.frombuffer(self.content, np.uint8)[np.append(0, self.ends + 1)[:-1]]

    def keep(self, wanted: np.ndarray) -> "Block":
        """The lines that are marked in `wanted`, shape (lines,)."""
        if wanted.all():
            return self
        starts, content = np.append(0, self.ends + 1), memoryview(self.content)
        runs = starts[np.flatnonzero(np.diff(wanted, prepend=False, append=False))].reshape(-1, 2)
        kept = b"".join(content[start:stop] for start, stop in runs.tolist())
        return Block(kept, np.cumsum(np.diff(starts)[wanted]) - 1, self.numbers[wanted])

    def replace(self, old: bytes, new: bytes) -> "Block":
        content = self.content.replace(old, new)
        return Block(content, np.flatnonzero(np.frombuffer(content, np.uint8) == _LF), self.numbers)

    def is_regular(self, width: int, separator: str, quote: str | None) -> bool:
        """Whether every line has exactly `width` cells. Polars pads short lines, and can overlook long ones."""
        codes = np.frombuffer(self.content, np.uint8)
        separators = _bits(codes, separator)
        if quote and quote.encode() in self.content:
            is_quote = codes == ord(quote)
            quoted = np.logical_xor.accumulate(is_quote)
            if quoted[self.ends].any():
                return False
            quotes = np.flatnonzero(is_quote)
            outside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
            if not np.isin(outside, (ord(separator), ord(quote), _LF, _CR)).all():
                return False
            separators &= ~np.packbits(quoted, bitorder="little")
        return np.array_equal(_count_before(separators, self.ends), (width - 1) * np.arange(1, len(self.ends) + 1))


def _bits(codes: np.ndarray, character: str) -> np.ndarray:
    """One bit for each byte, set where the byte is this character."""
    pieces = (codes[start : start + _PIECE] for start in range(0, len(codes), _PIECE))
    return np.concatenate([np.packbits(piece == ord(character), bitorder="little") for piece in pieces])


def _count_before(bits: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """How many bits are set before each offset, counted 64 at a time."""
    words = np.pad(bits, (0, -len(bits) % 8)).view("<u8")
    totals = np.cumsum(np.bitwise_count(words), dtype=np.int32)
    return totals[offsets >> 6] - np.bitwise_count(words[offsets >> 6] >> (offsets & 63).astype(np.uint64))


def read_blocks(read: Callable[[int], bytes], name: str) -> Iterator[Block]:
    """At least one block, and none that is blank. `read` gives the file's next so many bytes.

    Raises:
        InputError: The file is empty or is not text, or a line is past the limit.
    """
    line, rest, is_empty = 1, b"", True
    chunk = read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
    while chunk:
        following = read(BLOCK_BYTES)
        cut = _last_line_end(chunk, rest) if following else len(chunk)
        if cut:
            content, rest = b"".join((rest, memoryview(chunk)[:cut])), chunk[cut:]
        elif len(rest := rest + chunk) > 2 * MAX_LINE_BYTES:
            content = rest  # to be refused
        else:
            chunk = following
            continue
        block = _checked_block(content, line, name)
        if not block.content.isspace():
            is_empty = False
            yield block
        line, chunk = line + len(block.ends), following
    if is_empty:
        raise InputError(f"{name}: the file is empty.")


def _last_line_end(chunk: bytes, before: bytes) -> int:
    """Where to cut: after a line ending that is whole and, if one is near, outside quotes."""
    cut = chunk.rfind(b"\n") + 1 or chunk.rstrip(b"\r").rfind(b"\r") + 1
    if b'"' not in chunk and b'"' not in before:
        return cut
    earlier, n_quotes = cut, before.count(b'"') + chunk.count(b'"', 0, cut)
    while n_quotes % 2 and earlier > max(0, cut - MAX_LINE_BYTES):
        start = chunk.rfind(b"\n", 0, earlier - 1) + 1
        earlier, n_quotes = start, n_quotes - chunk.count(b'"', start, earlier)
    return cut if n_quotes % 2 else earlier


def _checked_block(content: bytes, first_line: int, name: str) -> Block:
    if not content.endswith(b"\n"):
        content += b"\n"
    codes = np.frombuffer(content, np.uint8)
    starts = range(0, len(codes), _PIECE)
    offsets = np.concatenate([start + np.flatnonzero(codes[start : start + _PIECE] <= _CR) for start in starts])
    controls = codes[offsets]
    if (codes[offsets[controls == _CR] + 1] != _LF).any():
        content = content.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return _checked_block(content, first_line, name)
    if not controls.all():
        line = first_line + content.count(b"\n", 0, content.index(b"\0"))
        raise InputError(f"{name}, line {line}: not UTF-8 text (it holds a NUL byte). Save or unpack it as UTF-8 CSV.")
    ends = offsets[controls == _LF]
    if (too_long := np.diff(ends, prepend=-1) > MAX_LINE_BYTES).any():
        line = first_line + int(too_long.argmax())
        raise InputError(f"{name}, line {line}: the line is longer than the limit of {MAX_LINE_BYTES >> 10} KiB.")
    return Block(content, ends, first_line + np.arange(len(ends)))
