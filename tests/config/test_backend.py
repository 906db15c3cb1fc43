"""The commented tsdb.yaml, and the keys that choose a server."""

import re
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from agentteam.config.settings import Settings, load_settings
from agentteam.core.errors import InputError

SHIPPED = Path(__file__).parents[2] / "tsdb.yaml"
EXAMPLES = [
    re.sub(r"(?m)^# ", "", block) for block in re.findall(r"(?m)(?:^# .*\n)+", SHIPPED.read_text())
]
SERVERS = [example for example in EXAMPLES if example.startswith("backend:")]


def loaded(tmp_path, text):
    (tmp_path / "tsdb.yaml").write_text(text)
    return load_settings(str(tmp_path / "tsdb.yaml"))


def test_the_shipped_file_changes_no_default():
    assert load_settings(str(SHIPPED), required=True) == Settings()


@pytest.mark.parametrize("server", SERVERS)
def test_its_examples_load_together(tmp_path, server):
    settings = loaded(tmp_path, "".join(e for e in EXAMPLES if e == server or e not in SERVERS))
    assert settings.url and settings.schedules[0].name == "weekly"


def test_it_names_every_key():
    schema = TypeAdapter(Settings).json_schema()
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section["properties"]}
    assert keys - set(re.findall(r"\w+", SHIPPED.read_text())) == set()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("backend: influxdb", "line 1: `backend` influxdb needs a `url`"),
        ("backend: influxdb\nurl: http://h\nrunUrl: http://g", "line 3: `runUrl` is not a setting"),
        ("backend: influxdb\nurl: localhost:8086", "line 2: `url` must look like"),
        ("url: http://h:8428/?authKey=SECRET", "`url` must look like"),
        ("url: http://user:SECRET/x@h", "`url` must look like"),
        ("url: http://user:12/SECRET@h", "`url` must look like"),
        ("url: 'http://user:SECRET@[h'", "`url` must look like"),
        ("auth: {username: u, password: SECRET}", "`auth.password` is an unknown field"),
        ("auth: {username: u}", "give one of"),
        ("auth: {passwordEnv: X}", "`auth.username` goes with a password"),
        ("tenant: ../SECRET", "`tenant` should look like"),
        ("backend: SECRET", "`backend` is not valid"),
        ("auth: SECRET", "`auth` should hold keys and values"),
        ("auth: {tokenEnv: a SECRET}", "`auth.tokenEnv` should name an environment variable"),
        ("read_url: http://h", "`read_url` is an unknown field"),
    ],
)
def test_a_wrong_key_is_named_and_no_secret_is(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        loaded(tmp_path, text)
    assert "SECRET" not in str(refusal.value).replace(str(tmp_path), "")
