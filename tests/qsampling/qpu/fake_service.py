"""D-Wave's solver API on loopback, for the real client. It shares no code with the path that it tests.

Like the real service it enforces ranges, rescales a problem unless told not to, and merges equal reads unless told
not to. It samples thermally, at a temperature that it does not reveal.
"""

import base64
import json
import threading
import zlib
from collections import deque
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import dwave.graphs
import numpy as np
import pytest
from dwave.cloud.solver import StructuredSolver
from dwave.cloud.testing.mocks import qpu_problem_timing_data
from dwave.system.coupling_groups import coupling_groups
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

TOKEN = "DEV-" + "0123456789" * 4
NAME = "Fake_system1"
QUOTA = "Problem not accepted because user has insufficient remaining solver access time in project DEV"


@cache
def ideal_graph(family):
    return dwave.graphs.pegasus_graph(3) if family == "pegasus" else dwave.graphs.zephyr_graph(2)


def describe(graph, graph_id):
    pegasus = graph.graph["family"] == "pegasus"
    limits = {"per_qubit_coupling_range": [-18, 15]} if pegasus else {"per_group_coupling_range": [-13, 10]}
    properties = {
        "category": "qpu",
        "supported_problem_types": ["ising", "qubo"],
        "parameters": dict.fromkeys(["num_reads", "auto_scale", "answer_mode"], ""),
        "topology": {"type": graph.graph["family"], "shape": [3] if pegasus else [2, 4]},
        "num_qubits": 160,
        "qubits": sorted(graph),
        "couplers": [sorted(edge) for edge in graph.edges],
        "h_range": [-4, 4],
        "j_range": [-1, 1],
        "extended_j_range": [-2, 1],
        "num_reads_range": [1, 10_000],
        "problem_run_duration_range": [0, 1e6],
        "problem_timing_data": qpu_problem_timing_data("advantage"),
    }
    identity = {"name": NAME, "version": {"graph_id": graph_id}}
    return {"identity": identity, "description": "", "avg_load": 0, "properties": properties | limits}


def thermal_spins(h, edges, j, n_reads, rng, sweeps=10):
    """Swendsen-Wang samples at inverse temperature 1. They mix well across strong chains, in small models."""
    size = n_reads * len(h)
    first, second = (edges.T[:, None] + len(h) * np.arange(n_reads)[:, None]).reshape(2, -1)
    h, j = np.tile(h, n_reads), np.tile(j, n_reads)
    spins = np.ones(size)
    for _ in range(sweeps):
        bonded = rng.standard_exponential(len(j)) < -2 * j * spins[first] * spins[second]
        bonds = coo_array((np.ones(bonded.sum()), (first[bonded], second[bonded])), shape=(size, size))
        n_clusters, clusters = connected_components(bonds, directed=False)
        flips = rng.logistic(size=n_clusters) < 2 * np.bincount(clusters, h * spins)
        spins[flips[clusters]] *= -1
    return spins.reshape(n_reads, -1)


def _encode(array, dtype):
    return base64.b64encode(np.asarray(array, dtype).tobytes()).decode()


class FakeService:
    """
    Attributes:
        faults: What goes wrong with each of the next POSTs: an HTTP status, "drop", "failed", "quota", "offline",
            "refused", "stuck" or "short".
        poll_faults, download_faults: The same for each of the next polls and downloads: an HTTP status, "drop",
            "garbled" or None.
        queued_polls: How many of the next polls and downloads find their problems still waiting.
        tamper: Changes each problem's (h, j, parameters) on arrival, to stand for a mistake in the client.
        received: The (h, j, parameters) of each problem that was solved.
        seconds: QPU access time charged.
    """

    def __init__(self):
        self.beta, self.h_offset, self.status = 3.3, 0.0, "ONLINE"
        self.always_merges = self.polled = False
        self.faults, self.tamper = deque(), lambda *problem: problem
        self.poll_faults, self.download_faults, self.queued_polls = deque(), deque(), 0
        self.received, self.cancelled, self.seconds, self.posts = [], [], 0.0, 0
        self._problems, self._lock, self._rng = {}, threading.Lock(), np.random.default_rng(0)
        self.use_graph(ideal_graph("pegasus"), "first")

    def use_graph(self, graph, graph_id):
        self.description = describe(graph, graph_id)
        self.properties = self.description["properties"]
        self._groups = list(coupling_groups(graph)) or [list(graph.edges(qubit)) for qubit in graph]

    def lose_qubits(self, qubits):
        graph = ideal_graph("pegasus").copy()
        graph.remove_nodes_from(qubits)
        self.use_graph(graph, "second")

    def get(self, path, query):
        solver = self.description | {"status": self.status}
        if path.startswith("/solvers/remote/"):
            name = path.removeprefix("/solvers/remote/").strip("/")
            return (200, [solver]) if not name else (200, solver) if name == NAME else (404, "No such solver")
        with self._lock:
            faults = self.poll_faults if "id" in query else self.download_faults
            if fault := faults.popleft() if faults else None:
                return {"drop": None, "garbled": (200, "<html>")}.get(fault, (fault, "Not now"))
            queued, self.queued_polls = self.queued_polls > 0, max(0, self.queued_polls - 1)
        ids = query["id"][0].split(",") if "id" in query else [path.split("/")[2]]
        problems = [self._problems[id_] | ({"status": "PENDING"} if queued else {}) for id_ in ids]
        if "id" not in query and problems[0]["status"] == "COMPLETED":
            return 200, problems[0]
        if all(problem["status"] == "PENDING" for problem in problems):
            threading.Event().wait(0.02)  # a long poll
        statuses = [{key: value for key, value in problem.items() if key != "answer"} for problem in problems]
        return 200, statuses if "id" in query else statuses[0]

    def post(self, problems):
        with self._lock:
            self.posts += 1
            fault = self.faults.popleft() if self.faults else None
            if isinstance(fault, int):
                return fault, f"Something is wrong with the request of {TOKEN}"
            replies = [self._accept(problem, fault) for problem in problems]
        return None if fault == "drop" else (200, replies)

    def _accept(self, problem, fault):
        reply = {"id": str(len(self._problems)), "type": "ising", "status": "PENDING", "solver": problem["solver"]}
        if fault == "quota":
            return {"error_code": 403, "error_msg": QUOTA}
        if fault == "refused":
            return {"error_code": 400, "error_msg": "Parameter answer_mode has a bad value"}
        if fault in ("failed", "offline"):
            return reply | {"status": "FAILED", "error_message": "Solver is offline" if fault == "offline" else "Oops"}
        if fault == "stuck":
            return self._problems.setdefault(reply["id"], reply)
        try:
            answer = self._solve(problem, reads_lost=fault == "short")
        except ValueError as error:
            return {"error_code": 400, "error_msg": str(error)}
        done = self._problems[reply["id"]] = reply | {"status": "COMPLETED", "answer": answer}
        return reply if self.polled else done

    def _solve(self, problem, reads_lost):
        if problem["solver"] != self.description["identity"]:
            raise ValueError("Solver does not exist or apitoken does not have access")
        lin, j = (np.frombuffer(base64.b64decode(problem["data"][key]), "<f8") for key in ("lin", "quad"))
        active = np.array(self.properties["qubits"])[~np.isnan(lin)]
        couplers = np.array(self.properties["couplers"])
        couplers = couplers[np.isin(couplers, active).all(1)]
        h, j, parameters = self.tamper(lin[~np.isnan(lin)], j, problem["params"])
        scale = self._range_used(h, couplers, j)
        if parameters.get("auto_scale", True):
            h, j = h / scale, j / scale
        elif scale > 1:
            raise ValueError("A value is out of range")
        n_reads = parameters["num_reads"]
        microseconds = StructuredSolver(None, self.description).estimate_qpu_access_time(len(h), n_reads)
        if n_reads > self.properties["num_reads_range"][1] or microseconds > 1e6:
            raise ValueError("The problem would run too long")
        self.received.append((h, j, parameters))
        self.seconds += microseconds / 1e6

        edges, used = np.searchsorted(active, couplers), j != 0
        fields = self.beta * (h + self.h_offset)
        spins = thermal_spins(fields, edges[used], self.beta * j[used], n_reads - reads_lost, self._rng)
        counts = np.ones(len(spins))
        if self.always_merges or parameters.get("answer_mode") != "raw":
            spins, counts = np.unique(spins, axis=0, return_counts=True)
        return {
            "format": "qp",
            "num_variables": self.properties["num_qubits"],
            "active_variables": _encode(active, "<i4"),
            "num_occurrences": _encode(counts, "<i4"),
            "energies": _encode(spins @ h + (spins[:, edges[used, 0]] * spins[:, edges[used, 1]]) @ j[used], "<f8"),
            "solutions": _encode(np.packbits(spins > 0, axis=1), "u1"),
            "timing": {"qpu_access_time": microseconds},
        }

    def _range_used(self, h, couplers, j):
        values = {frozenset(pair): value for pair, value in zip(couplers.tolist(), j, strict=True)}
        sums = [sum(values.get(frozenset(pair), 0) for pair in group) for group in self._groups]
        sum_range = self.properties.get("per_group_coupling_range") or self.properties["per_qubit_coupling_range"]
        limited = ((h, self.properties["h_range"]), (j, self.properties["extended_j_range"]), (sums, sum_range))
        return max(np.max(np.divide(numbers, end), initial=0) for numbers, ends in limited for end in ends)


class _Handler(BaseHTTPRequestHandler):
    def _reply(self, respond):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = respond(body) if self.headers["X-Auth-Token"] == TOKEN else (401, "Unauthorized")
        if response is None:
            return  # the connection closes without a word
        content = json.dumps(response[1]).encode()
        self.send_response(response[0])
        self.send_header("Content-Type", self.headers["Accept"])
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        url = urlsplit(self.path)
        self._reply(lambda _: self.server.service.get(url.path, parse_qs(url.query)))

    def do_POST(self):
        self._reply(lambda body: self.server.service.post(json.loads(zlib.decompress(body))))

    def do_DELETE(self):
        self._reply(lambda body: (200, self.server.service.cancelled.extend(json.loads(body)) or []))

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder):
    """Yields a service that all of Ocean's endpoints point to, with a configuration and a cache of its own."""
    from dwave.cloud.config.loaders import ENV_OPTION_MAP

    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server, pytest.MonkeyPatch.context() as patch:
        server.service = FakeService()
        for name in (*ENV_OPTION_MAP, "DWAVE_PROFILE"):
            patch.delenv(name, raising=False)
        for name in ("DWAVE_API_ENDPOINT", "DWAVE_METADATA_API_ENDPOINT", "DWAVE_LEAP_API_ENDPOINT"):
            patch.setenv(name, f"http://127.0.0.1:{server.server_port}/")
        (folder / "dwave.conf").touch()
        patch.setenv("DWAVE_CONFIG_FILE", str(folder / "dwave.conf"))
        patch.setenv("DWAVE_CACHE_HOME", str(folder / "ocean"))
        patch.setenv("DWAVE_API_TOKEN", TOKEN)
        patch.setenv("QBLUE_CACHE", str(folder / "cache"))
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setattr("qblue.qsampling.qpu.dispatcher.FIRST_PAUSE", 0.001)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.service
        finally:
            server.shutdown()
