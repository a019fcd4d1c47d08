"""Shares a batch out among submissions. Programming costs as much as 50 to 200 reads, so there should be few."""

from typing import NamedTuple

from .wiring import Wiring

IN_FLIGHT = 100  # submissions in one round trip: as many as Ocean asks after in one poll
# Spreading a row more thinly than this saves next to nothing, since readout slows as qubits are added.
_FEWEST_READS = 8


class Submission(NamedTuple):
    """`n_rows` rows from `first_row`, each on `replicas` copies that are read `n_reads` times."""

    first_row: int
    n_rows: int
    replicas: int
    n_reads: int
    seconds: float


def schedule(wiring: Wiring, n_rows: int, n_reads: int) -> list[Submission]:
    """Submissions that give each row at least `n_reads` reads. Copies left over share the reads of the last rows."""
    submissions = []
    qubits_through = wiring.lengths.sum(1).cumsum().tolist()
    for first_row in range(0, n_rows, wiring.n_copies):
        rows = min(wiring.n_copies, n_rows - first_row)
        replicas = max(1, min(wiring.n_copies // rows, n_reads // _FEWEST_READS))
        n_qubits = qubits_through[rows * replicas - 1]
        each = -(-n_reads // replicas)
        parts = -(-each // wiring.solver.most_reads(n_qubits))
        each = -(-each // parts)
        seconds = wiring.solver.access_seconds(n_qubits, each)
        submissions += parts * [Submission(first_row, rows, replicas, each, seconds)]
    return submissions
