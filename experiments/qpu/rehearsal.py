"""Runs the real trainers on the CPU, and notes what they ask of a QPU."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...qsampling import GibbsSampler, Problem, qpu
from ...qsampling.problem import Floats
from ...qsampling.registry import SamplerSettings, standing_in
from .shapes import Shape

Progress = Callable[[int, int], None]


@dataclass
class Stretch:
    """The work between two reports of progress: a rollout and its update, or an episode of an evaluation.

    Attributes:
        episodes: How many were finished when it began.
        calls: The calls of the sampler, by their number of rows.
        steps: Steps of the environments, in training.
    """

    episodes: int
    calls: Counter[int] = field(default_factory=Counter)
    steps: int = 0


class _Enough(Exception):
    """Ends a rehearsal early."""


class Rehearsal(qpu.EmulatorSampler):
    """Has the solver's capacity, but draws Gibbs reads and only counts the calls.

    Attributes:
        shape: Of the machines that were sampled last; likewise `n_reads`.
        n_entities: In one observation.
        samples_ahead: Whether the heads sample states before they meet them.
    """

    def __init__(self, settings: SamplerSettings) -> None:
        given = settings.options() if settings.is_embedded else {"solver": settings.solver}
        options = qpu.QpuOptions if settings.sampler == "qpu" else qpu.EmulatorOptions
        kept = {"solver", "auto_scale", "chain_strength", "search_seconds"}
        super().__init__(**options.of(settings.sampler, given).model_dump(include=kept))
        self.stretches = [Stretch(0)]
        self.shape: Shape = (0, 0)
        self.n_reads, self.n_entities, self.samples_ahead = 0, 1, False

    def _draw(self, shape: Shape, problems: Sequence[Problem], n_reads: int, rng: np.random.Generator) -> list[Floats]:
        self.shape, self.n_reads = shape, n_reads
        self._wiring(shape)  # so that what does not fit stops at once
        self.stretches[-1].calls[sum(problem.batch_size for problem in problems)] += 1
        return GibbsSampler().sample_together(problems, n_reads, seed=rng.integers(2**63))

    @contextmanager
    def of_agent(self, episodes: int, progress: Progress | None, rollouts: int = 0) -> Iterator[Progress]:
        """Stands in for the emulator, and yields a `progress` that ends the block after `episodes` and `rollouts`."""
        from torch.nn.modules.module import register_module_forward_pre_hook

        def report(done: int, wanted: int) -> None:
            self.stretches.append(Stretch(done))
            if progress:
                progress(min(done, episodes), min(episodes, wanted))
            if episodes <= done < wanted and len(self.stretches) > rollouts + 1:
                raise _Enough

        with standing_in(self), register_module_forward_pre_hook(self._watcher()), suppress(_Enough):
            yield report

    def _watcher(self) -> Callable[[Any, tuple[Any, ...]], None]:
        from ...policies import DBMPolicy, MaskableDBMPolicy
        from ...policies.states import States

        def watch(module: Any, arguments: tuple[Any, ...]) -> None:
            if isinstance(module, DBMPolicy | MaskableDBMPolicy):
                self.stretches[-1].steps += 1
            elif hasattr(getattr(module, "body", None), "sampler"):
                states: States = arguments[0]
                self.n_entities, self.samples_ahead = states.rows.shape[1], states.rest is not None

        return watch
