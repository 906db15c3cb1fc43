"""Real TSDB servers on loopback, in scratch folders, and a proxy to put before one."""

import http.client
import http.server
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest


def program(name):
    if path := shutil.which(name):
        return path
    reason = f"{name} is not installed (Debian: victoria-metrics, influxdb, prometheus)"
    return (pytest.fail if os.environ.get("AGENTTEAM_REQUIRE_ALL") == "1" else pytest.skip)(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=40):
    """The first true result."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never came to be"
        time.sleep(0.05)
    return result


def fetch(port, path, form=None, headers=None):
    """The status and the body."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        kind = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
        body = urlencode(form) if isinstance(form, dict) else form
        connection.request("GET" if form is None else "POST", path, body, kind)
        response = connection.getresponse()
        return response.status, response.read()


class Server:
    def __init__(self, folder: Path):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), env={"HOME": str(self.folder)}, stdout=log, stderr=log
            )
        try:
            eventually(self._listens)
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def wipe(self):
        self.kill()
        shutil.rmtree(self.folder / "data")
        self.start()

    def flush(self):
        pass

    def _listens(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


class VictoriaMetrics(Server):
    def __init__(self, folder, *flags, retention="100y"):
        super().__init__(folder)
        self.flags, self.retention = flags, retention
        self.settings = f"backend: victoriametrics\nurl: {self.url}\n"

    def command(self):
        return [
            program("victoria-metrics"),
            f"-httpListenAddr=127.0.0.1:{self.port}",
            f"-storageDataPath={self.folder / 'data'}",
            f"-retentionPeriod={self.retention}",
            "-memory.allowedBytes=512MiB",
            *self.flags,
        ]

    def flush(self):
        assert fetch(self.port, "/internal/force_flush")[0] == 200

    def export(self, selector):
        self.flush()
        form = {"match[]": selector, "start": 0, "end": int(time.time()) + 86_400}
        status, body = fetch(self.port, "/api/v1/export", form)
        assert status == 200, body
        return [json.loads(line) for line in body.splitlines()]


class InfluxDb(Server):
    def __init__(self, folder, *, data="", http=""):
        super().__init__(folder)
        self._data, self._http = data, http
        self.settings = f"backend: influxdb\nurl: {self.url}\n"

    def command(self):
        data, config = self.folder / "data", self.folder / "influxdb.conf"
        config.write_text(
            f'reporting-enabled = false\nbind-address = "127.0.0.1:{free_port()}"\n'
            f'[meta]\ndir = "{data}/meta"\n[monitor]\nstore-enabled = false\n'
            f'[data]\ndir = "{data}/data"\nwal-dir = "{data}/wal"\n{self._data}\n'
            f'[http]\nbind-address = "127.0.0.1:{self.port}"\n{self._http}\n'
        )
        return [program("influxd"), "run", "-config", config]

    def query(self, statement, **login):
        form = {"q": statement, "db": "agentteam"}
        status, body = fetch(self.port, f"/query?{urlencode(login)}", form)
        assert status == 200, body
        [result] = json.loads(body)["results"]
        assert "error" not in result, result
        return result.get("series", [])


class Prometheus(Server):
    def __init__(self, folder, config):
        super().__init__(folder)
        self._config = config

    def command(self):
        return [
            program("prometheus"),
            f"--config.file={self._config}",
            f"--storage.tsdb.path={self.folder / 'data'}",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]


class Proxy:
    """`route(path, headers)` gives the path to pass on to the server, or (status, body)."""

    def __init__(self, server, route):
        self._behind, self._route, proxy = server, route, self

        class Handler(http.server.BaseHTTPRequestHandler):
            def relay(self):
                size = int(self.headers.get("Content-Length", 0))
                body = self.rfile.read(size) if self.command == "POST" else None
                answer = proxy.answer(self.path, self.headers, body)
                with suppress(OSError):
                    self.send_response(answer[0])
                    self.end_headers()
                    self.wfile.write(answer[1])

            do_GET = do_POST = relay  # noqa: N815

            def log_message(self, *_):
                pass

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = server.settings.replace(server.url, self.url)

    def answer(self, path, headers, body):
        if isinstance(answer := self._route(path, headers), str):
            return fetch(self._behind.port, answer, body, {"Content-Type": headers["Content-Type"]})
        return answer

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
