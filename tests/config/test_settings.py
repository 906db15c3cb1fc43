"""tsdb.yaml."""

import pytest

from agentteam.config.settings import Settings, load_settings
from agentteam.core.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "tsdb.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(str(path))

    return load


@pytest.mark.parametrize("content", ["", "# nothing\n", "---\n", "limits:\nprices:\n"])
def test_an_empty_file_or_section_means_the_defaults(load, content):
    assert load(content) == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it_gives_the_same(load, encoding):
    settings = load("host: 007\r\nlimits:\r\n  agents: '5'\r\n".encode(encoding))
    assert (settings.host, settings.limits.agents) == ("007", 5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("host: a\nbackend: mysql", "line 2: .*backend"),
        ("host: a\nlimits:\n  agents: -1", "line 3: .*agents"),
        ("limits:\n  agents: 1\n  modles: 2", "line 3: .*modles"),
        ("host: a\nhost: b", "line 2: `host` is given twice"),
        ("host: a\nlimits:\n\tagents: 1", "line 3: .*not tabs"),
        ("budgets:\n- {name: a, usd: 1,400, period: day}", "line 2: `400` has no value"),
        ("budgets:\n- {name: a, usd: 1, period: day, host: a,b }", "line 2: `b` has no value"),
        ("budgets:\n- {name: a, usd: 1, period: day, agent:x}", "line 2: `agent:x` has no value"),
        ("prices:\n  overrides:\n    a: {input: 1,25, output: 6}", "line 3: `25` has no value"),
        ("sources:\n  claude:\n  - a\n  -", r"line 4: `sources.claude\[1\]` should be a path"),
        ('sources: {claude: ["a\\0"]}', "line 1: .*should be a path"),
        ("tickets: 'a{99999999999}'", "line 1: `tickets` .*too large"),
        (
            "prices:\n  overrides:\n    a: {input: 1, output: 1}\n    b: {input: x, output: 1}",
            "line 4: .*input",
        ),
        ("sources:\n  claude: []\n  cursor: []", "line 3: .*cursor"),
        ("host: a\nschedules:\n- name: x\n- name: X", "line 2: `schedules` has two"),
        ("host: a\nweekStart: someday", "line 2: `weekStart`"),
        ("host: a\ntickets: '[A-Z'", "line 2: `tickets` .*regular expression"),
        ("projects:\n  a: b\n  c.d: ' '", "line 3: `projects.c.d` should be a name"),
        ("prices:\n  overrides:\n    a: {input: nan, output: 1}", "line 3: .*finite"),
        ("prices:\n  overrides:\n    a:\n      input: 1", "line 3: .*a.output` is required"),
        ("prices:\n  overrides:\n    a:\n      input: 1\n      ouput: 1", "line 5: .*ouput"),
        ("port: 1.5", "line 1: `port` should be a whole number"),
        ("- a list", "line 1"),
        ("a: &a [*a]", "nested too deeply"),
        ("#" * 2_000_000, "larger than 1 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_setting_names_its_line_and_field(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_numbers_and_nulls_are_read_as_the_first_release_read_them(load):
    settings = load("limits: {queryPoints: 2.5e6, agents: 10.0}\nretention: {totalsDays: 'null'}")
    assert (settings.limits.query_points, settings.limits.agents) == (2_500_000, 10)
    assert settings.retention.totals_days is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_within_braces_may_be_left_empty(load, encoding):
    text = "{projects: {}, 'host': , port: null, user : , budgets: [], limits: }"
    assert load(text.encode(encoding)) == Settings()


def test_a_relative_source_starts_at_the_file(load, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    settings = load("sources: {claude: [logs/*, ~/work, /mnt]}")
    assert settings.sources == {"claude": [f"{tmp_path}/logs/*", "/home/me/work", "/mnt"]}


def test_a_week_starts_on_monday_unless_set(load):
    assert (Settings().first_weekday, load("weekStart: Sunday").first_weekday) == (0, 6)


@pytest.mark.parametrize(
    ("pattern", "branch", "ticket"),
    [
        ("[A-Z]+-[0-9]+", "feature/SHOP-12-cart", "SHOP-12"),
        ("issue-([0-9]+)|^([0-9]+)-", "7-typo", "7"),
        ("[A-Z]+-[0-9]+", "main", None),
        ("[0-9]*", "main", None),
    ],
)
def test_a_branch_names_its_ticket(load, pattern, branch, ticket):
    assert load(f"tickets: '{pattern}'").ticket_of(branch) == ticket
