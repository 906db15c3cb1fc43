"""Credentials, TLS and a cluster's paths."""

import re
import subprocess

import pytest

from agentteam.core.errors import UnreachableError
from support.machine import lines
from support.servers import Proxy, eventually, program
from support.team import a_run, pending, sent, settle, stored_detail, stored_input

pytestmark = pytest.mark.server
SECRET = "s3cret-CANARY"


@pytest.fixture(params=["victoriametrics", "influxdb"])
def guarded(request, start):
    """A server that asks for the user `me` and SECRET."""
    if request.param == "victoriametrics":
        return start(request.param, "-httpAuth.username=me", f"-httpAuth.password={SECRET}")
    server = start(request.param, http="auth-enabled = true")
    server.query(f"CREATE USER me WITH PASSWORD '{SECRET}' WITH ALL PRIVILEGES")
    return server


@pytest.mark.parametrize("place", ["variable", "file", "url"])
def test_basic_auth(guarded, new_machine, monkeypatch, place):
    monkeypatch.setenv("TSDB_PASSWORD", SECRET)
    machine = new_machine(
        {
            "variable": guarded.settings + "auth: {username: me, passwordEnv: TSDB_PASSWORD}",
            "file": guarded.settings + "auth: {username: me, passwordFile: password}",
            "url": guarded.settings.replace("//", f"//me:{SECRET}@"),
        }[place]
    )
    (machine.state / "password").write_text(f"\ufeff{SECRET}\r\n")
    machine.ingest(sent(5))
    assert stored_input(machine) == 5


def test_a_secret_never_shows_even_when_the_server_repeats_it(server, new_machine):
    def echo(path, headers):
        return 401, f"{path} {headers['Authorization']} {SECRET}".encode()

    with Proxy(server, echo) as proxy:
        url = proxy.url.replace("//", f"//me:{SECRET}@") + "/key-CANARY"
        machine = new_machine(proxy.settings.replace(proxy.url, url), now=None)
        said = [machine.cli("ingest", "-", input=lines([sent(5)]))]
        eventually(lambda: "HTTP 401" in (machine.state / "daemon.log").read_text())
        said += machine.cli("usage", status=1), machine.cli("doctor")
    (machine.state / "tsdb.yaml").unlink()
    shown = "".join(done.stdout + done.stderr for done in said)
    assert "HTTP 401" in shown
    assert not re.search(rb"CANARY|bWU6", shown.encode() + machine.stored_bytes())


def test_a_missing_or_wrong_password_loses_nothing(guarded, new_machine):
    machine = new_machine(guarded.settings + "auth: {username: me, passwordFile: password}")
    machine.ingest(sent(5))
    with pytest.raises(UnreachableError, match="the file that `auth` names"):
        machine.usage()
    (machine.state / "password").write_text("wrong")
    with pytest.raises(UnreachableError, match="HTTP 401"):
        machine.usage()
    (machine.state / "password").write_text(SECRET)
    settle(machine)
    assert stored_input(machine) == 5


def test_a_token_is_sent_in_each_servers_scheme(server, new_machine, monkeypatch):
    wanted = f"{'Token' if 'influxdb' in server.settings else 'Bearer'} {SECRET}"
    monkeypatch.setenv("TSDB_TOKEN", SECRET)
    with Proxy(server, lambda p, h: p if h["Authorization"] == wanted else (401, b"")) as proxy:
        machine = new_machine(proxy.settings + "auth: {tokenEnv: TSDB_TOKEN}")
        machine.ingest(sent(5))
        assert stored_input(machine) == 5


def test_an_influxdb_user_who_is_no_administrator(start, new_machine):
    server, admin = start("influxdb", http="auth-enabled = true"), {"u": "root", "p": "root"}
    server.query("CREATE USER root WITH PASSWORD 'root' WITH ALL PRIVILEGES")
    for statement in ("CREATE USER me WITH PASSWORD 'x'", "CREATE DATABASE agentteam"):
        server.query(statement, **admin)
    server.query("GRANT ALL ON agentteam TO me", **admin)
    machine = new_machine(server.settings.replace("//", "//me:x@"))
    machine.call("switch", {"on": True})
    machine.ingest(*a_run())
    for _ in ("totals", "detail"):
        [advice] = machine.call("doctor", {})["warnings"]
        server.query(advice.partition("run: ")[2].rstrip("."), **admin)
    assert machine.call("doctor", {})["warnings"] == []
    assert stored_input(machine) == 2000 and stored_detail(machine)


@pytest.mark.parametrize("kind", ["victoriametrics", "influxdb"])
def test_tls_is_verified(start, new_machine, tmp_path, kind):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    making = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *making.split(), "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True, env={})
    if kind == "influxdb":
        https = f'https-enabled = true\nhttps-certificate = "{cert}"\nhttps-private-key = "{key}"'
        server = start(kind, http=https)
    else:
        server = start(kind, "-tls", f"-tlsCertFile={cert}", f"-tlsKeyFile={key}")
    settings = server.settings.replace("http:", "https:")
    machine = new_machine(settings)
    machine.ingest(sent(5))
    with pytest.raises(UnreachableError, match="certificate verify failed"):
        machine.usage()
    machine.configure(settings + "tls: {caFile: missing.pem}")
    with pytest.raises(UnreachableError, match=r"missing\.pem"):
        machine.usage()
    machine.configure(settings + f"tls: {{caFile: {cert}}}")
    assert machine.totals()[0] == stored_input(machine) == 5


def test_a_cluster_is_addressed_by_its_documented_paths(start, new_machine):
    """One node stands behind two proxies, which answer only what vminsert and vmselect do."""
    server = start("victoriametrics")

    def only(*prefixes):
        def route(path, _):
            prefix = next(filter(path.startswith, prefixes), None)
            return path.removeprefix(prefix) if prefix else (400, b"unsupported path")

        return Proxy(server, route)

    with (
        only("/insert/7:1/influx") as insert,
        only("/select/7:1/prometheus", "/delete/7:1/prometheus") as select,
    ):
        machine = new_machine(f"{insert.settings}readUrl: {select.url}\ntenant: 7:1")
        machine.analyze()
        machine.ingest(*a_run())
        server.flush()
        settle(machine)
        assert stored_input(machine) == 2000 and stored_detail(machine)
        machine.call("erase", {})
        assert stored_detail(machine) == []


@pytest.mark.parametrize("answer", [(200, b"<html>Sign in</html>"), (200, b""), (302, b"")])
def test_something_that_is_no_tsdb_is_not_taken_for_one(server, new_machine, answer):
    with Proxy(server, lambda *_: answer) as proxy:
        machine = new_machine(proxy.settings)
        machine.ingest(sent(5))
        machine.now += 120_000
        machine.service.catch_up()
        assert pending(machine)
