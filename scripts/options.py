"""Options that several commands share. None means "not given", so that a `--config` file can fill it in."""

from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]
Force = Annotated[bool, Option("--force", help="Replace earlier output.")]
Resume = Annotated[bool, Option("--resume", help="Carry on from what is saved in --out.")]
Config = Annotated[Path | None, Option(help="YAML file of settings. Options given here win over it.")]
Env = Annotated[
    str | None,
    Option(help="paper (default), six-node, ddos, enterprise, a lay-down FILE.yaml, primaite:NAME_OR_PATH or gym:ID."),
]
TrainingConfig = Annotated[Path | None, Option(help="PrimAITE 2 training file that goes with a lay-down.")]
Compat = Annotated[str | None, Option(help="primaite-2.0: reproduce that release step for step, faults included.")]
PrimaitePython = Annotated[
    Path | None, Option(help="Interpreter that has PrimAITE installed. Default: $QBLUE_PRIMAITE_PYTHON.")
]
PrimaiteLogs = Annotated[bool, Option("--primaite-logs", help="Let PrimAITE write its own logs.")]
Agent = Annotated[str | None, Option(help="dbm (default), dbm-policy, dbm-value, mlp, stock, do-nothing or random.")]
Sampler = Annotated[str | None, Option(help="gibbs (default), exact, mean-field, annealing, emulator or qpu.")]
Preset = Annotated[str | None, Option(help="default, or paper for the published method.")]
Episodes = Annotated[int | None, Option(help="Episodes to train for. Default: 100.")]
Seed = Annotated[int | None, Option(help="Random seed. Default: 0.")]
Hidden = Annotated[str | None, Option(help="Units in each hidden layer. Default: 64,64.")]
Reads = Annotated[int | None, Option("--reads", help="Reads per sampled state.")]
Device = Annotated[str | None, Option(help="cpu (default) or cuda.")]
QpuBudget = Annotated[float | None, Option(help="Most seconds of QPU access time to spend. Needed by --sampler qpu.")]
Solver = Annotated[
    str | None, Option(help="qpu: a solver's name. emulator: pegasus, zephyr or a solver description file.")
]
