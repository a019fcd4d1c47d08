"""A solver's working graph, limits and timing, all taken from its properties."""

from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt, model_validator

from ..errors import SamplerError
from .lattice import Ints, Lattice


def _around_zero(bounds: tuple[float, float]) -> tuple[float, float]:
    if not bounds[0] < 0 < bounds[1]:
        raise ValueError("a range must run from below zero to above it")
    return bounds


Range = Annotated[tuple[float, float], AfterValidator(_around_zero)]
Label = Annotated[int, Field(ge=0, lt=2**20)]


class Timing(BaseModel):
    """D-Wave's timing model, version 1.0, for forward anneals with default parameters. Times are in microseconds."""

    model_config = ConfigDict(allow_inf_nan=False)

    typical_programming_time: NonNegativeFloat
    default_programming_thermalization: NonNegativeFloat
    default_annealing_time: Annotated[float, Field(gt=0)]
    default_readout_thermalization: NonNegativeFloat
    qpu_delay_time_per_sample: NonNegativeFloat
    readout_time_model: Literal["pwl_log_log", "pwl_linear"]
    readout_time_model_parameters: list[float] = Field(min_length=2)

    @model_validator(mode="after")
    def _has_pairs(self) -> Self:
        if len(self.readout_time_model_parameters) % 2:
            raise ValueError("readout_time_model_parameters must have an even length")
        return self

    @property
    def programming(self) -> float:
        return self.typical_programming_time + self.default_programming_thermalization

    def per_read(self, n_qubits: int) -> float:
        sizes, times = np.reshape(self.readout_time_model_parameters, (2, -1))
        if self.readout_time_model == "pwl_log_log":
            readout = 10 ** np.interp(np.log10(n_qubits), sizes, times)
        else:
            readout = np.interp(n_qubits, sizes, times)
        pauses = self.qpu_delay_time_per_sample + self.default_readout_thermalization
        return self.default_annealing_time + float(readout) + pauses


class Solver(BaseModel):
    """A solver's name and `graph_id`, and those of its properties that sampling depends on, under D-Wave's names."""

    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    graph_id: str
    topology: Lattice
    qubits: list[Label] = Field(min_length=1, repr=False)
    couplers: list[tuple[Label, Label]] = Field(min_length=1, repr=False)
    h_range: Range
    j_range: Range
    extended_j_range: Range | None = None
    per_qubit_coupling_range: Range | None = None
    per_group_coupling_range: Range | None = None
    num_reads_range: tuple[Literal[1], PositiveInt]
    problem_run_duration_range: tuple[float, float]
    problem_timing_data: Timing

    @model_validator(mode="after")
    def _graph_is_whole(self) -> Self:
        if max(self.qubits) >= self.topology.n_sites:
            raise ValueError(f"qubit {max(self.qubits)} is outside a {self.topology.type} graph of this shape")
        if not np.isin(self.edges, self.qubits).all():
            raise ValueError("a coupler joins a qubit that is not listed")
        return self

    @cached_property
    def edges(self) -> Ints:
        """The couplers, each once with its lower qubit first, in order. Shape (n_couplers, 2)."""
        ends = np.sort(np.array(self.couplers), axis=1)
        return np.column_stack(np.divmod(np.unique(ends[:, 0] * 2**20 + ends[:, 1]), 2**20))

    @property
    def chain_range(self) -> tuple[float, float]:
        return self.extended_j_range or self.j_range

    @property
    def sum_range(self) -> tuple[float, float]:
        """The limits on the summed couplings of a group, which on Pegasus is all of a qubit's couplers."""
        return self.per_group_coupling_range or self.per_qubit_coupling_range or (-np.inf, np.inf)

    def joins(self, first: Ints, second: Ints) -> NDArray[np.bool_]:
        """Whether a working coupler joins each pair of qubits. The label -1 stands for no qubit."""
        return np.isin(np.minimum(first, second) * 2**20 + np.maximum(first, second), self.edges @ [2**20, 1])

    def access_seconds(self, n_qubits: int, n_reads: int) -> float:
        """The estimated QPU access time of one submission."""
        return (self.problem_timing_data.programming + n_reads * self.problem_timing_data.per_read(n_qubits)) / 1e6

    def most_reads(self, n_qubits: int) -> int:
        """How many reads one submission may ask for. Ocean's `max_num_reads` forgets readout, and says too many."""
        timing = self.problem_timing_data
        in_time = int((self.problem_run_duration_range[1] - timing.programming) / timing.per_read(n_qubits))
        if in_time < 1:
            raise SamplerError(f"{self.name} allows too short a run for a single read.")
        return min(self.num_reads_range[1], in_time)
