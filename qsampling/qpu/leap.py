"""D-Wave's service, through Ocean's `DWaveSampler`. Credentials come from Ocean's configuration and stay there."""

import logging
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np
import requests
from dwave.cloud import exceptions as cloud
from dwave.cloud.computation import Future
from dwave.system import DWaveSampler

from .descriptions import parse_description, remember
from .device import Answer, Device
from .errors import SolverFault
from .program import Program
from .wiring import Wiring

_CLIENT_ERRORS = (requests.RequestException, cloud.PollingTimeout, cloud.CanceledFutureError)


class Leap(Device):
    """One connection to one solver.

    Args:
        solver: Its name. With None, Ocean's configuration chooses, or else the solver with the most qubits.
        timeout: The longest wait for one answer, in seconds.
    """

    def __init__(self, solver: str | None, timeout: float) -> None:
        # Below INFO the client logs its configuration, token and all. Only its own handler (DWAVE_LOG_LEVEL) masks it.
        logger = logging.getLogger("dwave.cloud")
        if logger.level == logging.NOTSET and logger.getEffectiveLevel() < logging.INFO:
            logger.setLevel(logging.INFO)
        self.physics, self.drifts, self._timeout = "qpu", True, timeout
        self._waiting: set[Future] = set()
        self._when_dropped: weakref.finalize | None = None
        # Made in two steps, because the constructor leaves the client's threads running when it finds no solver.
        self._sampler: Any = DWaveSampler.__new__(DWaveSampler)
        try:
            self._connect(solver)
        except BaseException:
            self.close()
            raise
        # The client's 16 threads keep it alive for ever. Closing waits for them, and they too may collect garbage.
        closing = threading.Thread(target=self._sampler.client.close, args=(False,), daemon=True)
        self._when_dropped = weakref.finalize(self, closing.start)
        self._when_dropped.atexit = False

    def _connect(self, name: str | None) -> None:
        try:
            # Ocean's own cache of solver data would hide a changed graph for an hour.
            self._sampler.__init__(
                solver=name, cache_enabled=False, request_timeout=min(60, self._timeout), http_retry_total=2
            )
        except _CLIENT_ERRORS as error:
            raise self._fault(error) from None
        except (ValueError, cloud.ConfigFileError) as error:
            if str(error).startswith("Region "):
                raise SolverFault(f"{error} Check DWAVE_API_REGION, and Ocean's configuration.") from None
            # Other messages can quote lines of the configuration file.
            cause = "has no API token" if "token not defined" in str(error) else "cannot be used"
            raise SolverFault(
                f"Ocean's configuration {cause}. Run `dwave config create`, or set DWAVE_API_TOKEN."
            ) from None
        remote = self._sampler.solver
        remote.return_matrix = True
        self.solver = parse_description(
            {"identity": remote.identity.dict(), "properties": remote.properties}, remote.name
        )
        remember(self.solver)

    def submit(self, program: Program, seed: int) -> Callable[[], Answer]:
        qubits, couplers = _labels(program.wiring)
        # The solver object takes dictionaries and returns arrays; going through dimod's objects takes far longer.
        future = self._sampler.solver.sample_ising(
            dict(zip(qubits, program.h.tolist(), strict=True)),
            dict(zip(couplers, program.j.tolist(), strict=True)),
            num_reads=program.n_reads,
            auto_scale=False,
            answer_mode="raw",
            label="qblue",
        )
        self._waiting.add(future)
        return partial(self._answer, [future], program)

    def _answer(self, tries: list[Future], program: Program) -> Answer:
        """Waits for the last of `tries` at one problem. If that has been waited for, asks for the answer again."""
        remote, name = self._sampler.solver, self.solver.name
        if tries[-1] not in self._waiting:
            tries.append(self._sampler.client.retrieve_answer(tries[-1].id))
            tries[-1].solver, tries[-1].return_matrix = remote, True  # saves looking it up, and lets it be cancelled
            self._waiting.add(tries[-1])
        future = tries[-1]
        if not future.wait(self._timeout):
            raise SolverFault(f"{name} gave no answer in {self._timeout:g} s. Try again later.", maybe_billed=True)
        self._waiting.discard(future)
        labels, known = program.wiring.labels, future.id is not None
        try:
            solutions = np.asarray(future.samples)[:, labels]
            spins = np.repeat(solutions, np.asarray(future.num_occurrences, int), axis=0)
        except _CLIENT_ERRORS as error:
            raise self._problem_fault(error, future) from None
        except (LookupError, TypeError, ValueError):
            raise SolverFault(f"{name} sent an answer that cannot be decoded.", True, True, known) from None
        if len(spins) != program.n_reads or (abs(spins) != 1).any():
            raise SolverFault(f"{name} sent an answer that lacks reads or qubits.", True, True, known)
        estimate = 1e6 * self.solver.access_seconds(len(labels), program.n_reads)
        return Answer(np.ascontiguousarray(spins.T > 0), future.timing.get("qpu_access_time", estimate) / 1e6)

    def _problem_fault(self, error: Exception, future: Future) -> SolverFault:
        fault, failed = self._fault(error), future.remote_status == "FAILED"
        if future.id is not None and not failed:
            # Ocean fails every problem of a poll or download that goes wrong, though they have run or still will.
            return SolverFault(f"{fault} The problem's id is {future.id}.", fault.passing, held=True)
        if isinstance(error, cloud.SolverFailureError) and not failed:
            fault.passing = False  # refused on arrival, as it would be again
        if isinstance(error, cloud.SolverError) and not isinstance(error, cloud.SolverAuthenticationError):
            fault = self._solver_change(error) or fault
        fault.maybe_billed |= failed
        return fault

    def _fault(self, error: Exception) -> SolverFault:
        token = self._sampler.client.config.token if hasattr(self._sampler, "client") else None
        said = " ".join((str(error).replace(token, "[token]") if token else str(error)).split())[:300].rstrip(".")
        code = getattr(error, "error_code", None)
        if "insufficient remaining solver access time" in said.casefold():
            return SolverFault("The Leap account's QPU quota is spent. Resume when it is renewed.")
        if isinstance(error, requests.exceptions.InvalidHeader):  # its message quotes the token
            return SolverFault("The API token, or a header in Ocean's configuration, has a stray space or line break.")
        if code == 403:
            return SolverFault(
                f"D-Wave answered 403 (an unsupported parameter, or no access for this API token): {said}."
            )
        if isinstance(error, cloud.SolverAuthenticationError) or code == 401:
            return SolverFault("D-Wave refused the API token. Check it with `dwave ping`.")
        if isinstance(error, cloud.SolverOfflineError | cloud.SolverNotFoundError):
            return self._unavailable(offline=isinstance(error, cloud.SolverOfflineError))
        if isinstance(error, cloud.CanceledFutureError):
            return SolverFault("The problem was cancelled in Leap.")
        if isinstance(code, int) and 400 <= code < 500:
            return SolverFault(f"D-Wave answered {code}: {said}.", passing=code in (408, 429))
        if isinstance(error, cloud.SolverFailureError):
            return SolverFault(f"D-Wave did not solve the problem: {said}.", passing=True)
        return SolverFault(f"The request to D-Wave failed: {said}.", passing=True, maybe_billed=True)

    def _unavailable(self, *, offline: bool) -> SolverFault:
        """Ocean says the same of a solver that is offline and of one that its region lacks."""
        client = self._sampler.client
        name = self.solver.name if hasattr(self, "solver") else client.config.solver.get("name__eq")
        with suppress(*_CLIENT_ERRORS):
            offline = offline or bool(name and client.get_solvers(refresh=True, name=name, online=False))
        if offline:
            return SolverFault(f"{name} is offline. `dwave solvers --list` shows others.")
        return SolverFault(
            f"{name or 'The QPU asked for'} is not open to this account at {client.config.endpoint}. "
            "If it is in another region, set DWAVE_API_REGION. `dwave solvers --list --region R` shows those of R."
        )

    def _solver_change(self, error: cloud.SolverError) -> SolverFault | None:
        """The service's reply to an outdated graph is not documented, so look at the solver after any refusal."""
        if isinstance(error.error_code, int) and (error.error_code == 429 or error.error_code >= 500):
            return None
        with suppress(*_CLIENT_ERRORS):
            name = self.solver.name
            if not (online := self._sampler.client.get_solvers(refresh=True, name=name)):
                return self._unavailable(offline=False)
            if online[0].graph_id != self._sampler.solver.graph_id:
                return SolverFault(f"The working graph of {name} has changed. Resuming embeds and calibrates again.")
        return None

    def cancel(self) -> None:
        while self._waiting:
            self._waiting.pop().cancel()

    def close(self) -> None:
        if self._when_dropped:
            self._when_dropped.detach()
        if hasattr(self._sampler, "client"):
            self.cancel()
            self._sampler.client.close(wait=False)  # waiting for unfinished problems would have no time limit


@lru_cache(maxsize=64)
def _labels(wiring: Wiring) -> tuple[list[int], list[tuple[int, ...]]]:
    return wiring.labels.tolist(), list(map(tuple, np.sort(wiring.labels[wiring.edges], axis=1).tolist()))
