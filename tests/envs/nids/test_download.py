import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from qblue.common.errors import InputError, RunError
from qblue.envs.nids import download, fetch

FILES = {"Train+.txt": b"first" * 500_000, "Test+.txt": b"second"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/flow%20data/")
        self.server.requested.append(name)
        if name not in self.server.files:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(FILES[name])))
        self.end_headers()
        return self.wfile.write(self.server.files[name])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requested = dict(FILES), []
        facts = {name: (len(content), hashlib.sha256(content).hexdigest()) for name, content in FILES.items()}
        url = f"http://127.0.0.1:{server.server_port}/flow%20data/"
        monkeypatch.setattr(download, "DATA_SETS", {"nsl-kdd": download.DataSet(url, facts, "")})
        monkeypatch.setenv("QBLUE_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_files_are_downloaded_once_and_again_only_if_damaged(server, tmp_path):
    calls = []
    paths = fetch("NSL_KDD", progress=lambda done, total: calls.append((done, total)))
    assert paths == [tmp_path / "nsl-kdd" / name for name in FILES]
    assert [path.read_bytes() for path in paths] == list(FILES.values())
    assert calls == sorted(calls)
    assert calls[0][0] < calls[-1][0] == calls[-1][1] == 2_500_006

    paths[1].write_bytes(b"damage")
    assert fetch("nsl-kdd") == paths
    assert paths[1].read_bytes() == b"second"
    assert server.requested == ["Train+.txt", "Test+.txt", "Test+.txt"]


def test_the_cache_argument_wins(server, tmp_path):
    assert fetch("nsl-kdd", cache=tmp_path / "other")[0].parent == tmp_path / "other" / "nsl-kdd"


@pytest.mark.parametrize(("served", "message"), [(b"SECOND", "checksum"), (b"sec", "Could not"), (None, "404")])
def test_a_bad_download_is_not_kept_and_good_ones_are(server, tmp_path, served, message):
    del server.files["Test+.txt"]
    if served:
        server.files["Test+.txt"] = served
    with pytest.raises(RunError, match=message):
        fetch("nsl-kdd")
    assert [path.name for path in (tmp_path / "nsl-kdd").iterdir()] == ["Train+.txt"]


def test_an_unknown_name_gets_a_suggestion(server):
    with pytest.raises(InputError, match="Did you mean 'nsl-kdd'"):
        fetch("nslkdd")
