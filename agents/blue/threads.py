"""One thread count for torch and the samplers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ...qsampling import set_threads


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Torch's sums depend on its thread count, so a run fixes that count rather than taking the machine's."""
    torch_count, sampler_count = torch.get_num_threads(), set_threads(count)
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(torch_count)
        set_threads(sampler_count)
