"""The threads that compiled kernels run on.

These are plain Python threads around kernels that release the GIL. numba's own threading layers would reset torch's
OpenMP thread count, and each of them fails after a fork or when two Python threads call at once.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from .sampler import require_count

# In additions, at ten or more a nanosecond. Less than the first is not worth waking a thread for; the second keeps
# Ctrl-C prompt.
_SMALLEST_PIECE = 8_000_000
_LARGEST_PIECE = 2_000_000_000

_requested: int | None = None


def get_threads() -> int:
    """How many threads `gibbs` may use: what `set_threads` was given, else `NUMBA_NUM_THREADS`, else one a core."""
    from numba.core import config

    return _requested or vars(config)["NUMBA_NUM_THREADS"]


def set_threads(count: int) -> int:
    """Sets how many threads `gibbs` may use in this process, and returns the previous number. Reads do not change."""
    global _requested
    previous, _requested = get_threads(), require_count("threads", count)
    return previous


@lru_cache(maxsize=1)
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="gibbs")


def share_out(work: Callable[[int, int], None], n_items: int, cost: int) -> None:
    """Calls `work(first, stop)` on ranges that cover `n_items` items, each of which takes about `cost` additions."""
    total = n_items * cost
    if total < 2 * _SMALLEST_PIECE:
        return work(0, n_items)
    threads = get_threads()
    # More pieces let a free core take over from a busy one, but a piece needs many items to be efficient.
    pieces_each = max(1 + total // (threads * _LARGEST_PIECE), min(8, n_items // (threads * 1000)))
    n_pieces = min(n_items, total // _SMALLEST_PIECE, threads * pieces_each)
    bounds = [n_items * piece // n_pieces for piece in range(n_pieces + 1)]
    apply = map if threads == 1 else _pool(threads, os.getpid()).map
    list(apply(work, bounds, bounds[1:]))
    return None
