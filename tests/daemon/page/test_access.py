"""The link, the guards around the page, and the commands that open it. No browser is needed."""

import http.client
import json
import signal
import subprocess
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from agentteam.daemon.operations import Caller
from agentteam.daemon.page.access import LINK_SECONDS, Access
from support.live import wait_for
from support.machine import COMMAND

pytestmark = pytest.mark.slow


class Client:
    def __init__(self, link):
        parts = urlsplit(link.strip())
        self.address, self.ticket = parts.netloc, parts.fragment.removeprefix("token=")

    def send(self, path, secret="", body=None, method="POST", **headers):
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            headers["Authorization"] = f"Bearer {secret}"
            connection.request(method, path, body and json.dumps(body), headers)
            response = connection.getresponse()
            response.body = response.read()
            return response

    def enter(self):
        return json.loads(self.send("/page/enter", self.ticket).body)["key"]


def test_a_pages_key_opens_only_what_the_page_needs(real_time_machine):
    client = Client(real_time_machine.cli("ui", "--no-browser").stdout)
    assert client.send("/page/usage", client.ticket).status == 401
    key = client.enter()
    assert client.send("/page/enter", client.ticket).status == 401
    assert client.send("/page/usage", key).status == 200
    for name in ("usage", "analyze", "switch", "heartbeat", "export", "explanation", "about"):
        assert client.send(f"/page/{name}").status == 401
    for name in ("erase", "events", "doctor", "schedule"):
        assert client.send(f"/page/{name}", key).status == 404
    for name in ("ui", "erase", "usage"):
        assert client.send(f"/v1/{name}", key).status == 401
    assert client.send("/page/compare", key, {"baseline": 1}).status == 400


def test_another_origin_can_neither_read_nor_switch(real_time_machine):
    client = Client(real_time_machine.cli("ui", "--no-browser").stdout)
    key = client.enter()
    for foreign in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "a.invalid"}):
        assert client.send("/page/usage", key, **foreign).status == 403
        assert client.send("/page/switch", key, {"on": True}, **foreign).status == 403
    assert json.loads(client.send("/page/switch", key).body) == {"collection": "off"}
    policy = client.send("/", method="GET").getheader("content-security-policy")
    assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy
    assert client.send("/static/../access.py", method="GET").status == 404


def test_q4_an_agents_key_cannot_switch_through_analyze(real_time_machine):
    client = Client(real_time_machine.cli("ui", "--no-browser", env={"OPENCODE": "1"}).stdout)
    response = client.send("/page/analyze", client.enter(), {"switch": "on"})
    assert json.loads(response.body)["collection"] == "off"


def test_an_unused_link_expires():
    time = [0]
    access = Access(lambda: time[0])
    early, late = access.issue_ticket(Caller()), access.issue_ticket(Caller())
    key = access.redeem(early)
    time[0] = LINK_SECONDS
    assert access.redeem(late) is None
    assert access.caller(key) == Caller()


@pytest.fixture
def browser_command(tmp_path):
    """Stands in for the user's browser, and notes its link and its home."""
    script = tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho noise\necho "$1 $HOME" > {tmp_path}/opened\n')
    script.chmod(0o755)
    opened = tmp_path / "opened"
    return {"BROWSER": str(script)}, lambda: opened.exists() and opened.read_text().split()


def test_ui_prints_only_the_link_and_opens_it(real_time_machine, browser_command):
    environment, opened = browser_command
    printed = real_time_machine.cli("ui", env=environment).stdout
    assert printed == f"{wait_for(opened)[0]}\n"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_demo_ui_leaves_nothing_behind(real_time_machine, browser_command, tmp_path, ending):
    (environment, opened), scratch = browser_command, tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [*COMMAND, "demo", "--ui"],
        env={**real_time_machine.env, **environment, "TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as demo:
        try:
            link = demo.stdout.readline().strip()
            client = Client(link)
            assert json.loads(client.send("/page/analyze", client.enter()).body)["runs"]
            assert wait_for(opened) == [link, str(real_time_machine.home)]
            assert list(scratch.iterdir())
        finally:
            demo.send_signal(ending)
        assert "Traceback" not in demo.communicate(timeout=60)[1]
    assert demo.returncode == 0
    assert list(scratch.iterdir()) == list(real_time_machine.home.iterdir()) == []
    assert not real_time_machine.state.exists()
