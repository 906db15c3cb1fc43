"""X8: a file is read strictly, and in the same way however an editor saved it."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentteam.core import limits
from agentteam.core.errors import InputError
from agentteam.reports.comparison.compare import compare
from agentteam.reports.portable.importing import read_portable
from agentteam.reports.render.markdown import as_markdown
from agentteam.reports.render.terminal import as_text
from agentteam.reports.render.views.comparison import comparison_document
from support.analyses import analysis, edited, exported, portable, second_launch

GOOD = exported(side=500)
ROW = json.loads(GOOD)["ledger"]["blocks"][0]


def with_value(path, value):
    return edited(GOOD, path, value)


REFUSED = {
    "too large": (GOOD + b" " * limits.ARTIFACT_BYTES, "larger than 1 MiB"),
    "too deep": (b"[" * 500_000, "nested too deeply"),
    "empty": (b"", "not JSON"),
    "cut short": (GOOD[:500], "not JSON"),
    "two reports": (GOOD + GOOD, "not JSON"),
    "not text": (b"\x89PNG\r\n\x1a\n", "UTF-8"),
    "half a surrogate pair": (with_value("ledger.blocks.0.id", "\ud83d"), "Unicode"),
    "a list": (b"[]", "names no `schema`"),
    "duplicate key": (GOOD.replace(b'"size"', b'"size": 1, "size"'), "duplicate key `size`"),
    "NaN": (with_value("summary.output", float("nan")), "NaN"),
    "infinity": (GOOD.replace(b"0.5", b"1e999"), "shareOfInput"),
    "negative": (with_value("summary.output", -1), "summary.output"),
    "absurd": (with_value("summary.output", 10**18), "summary.output"),
    "endless": (b'{"schema":' + b"9" * 900_000 + b"}", "900,000 digits"),
    "text for a number": (
        with_value("summary.output", "10"),
        "`summary.output` should be a whole number",
    ),
    "true for a number": (with_value("summary.output", True), "should be a whole number"),
    "a fraction of a token": (with_value("summary.output", 1.5), "should be a whole number"),
    "1 for true": (with_value("portable", 1), "portable"),
    "unknown field": (with_value("summary.saving", 1), "`summary.saving` is an unknown field"),
    "missing field": (GOOD.replace(b'"truncated": false,', b""), "`ledger.truncated` is required"),
    "unknown enum value": (with_value("comparability.outcome", "great"), "outcome"),
    "long string": (
        with_value("ledger.blocks.0.id", "x" * 201),
        r"blocks\[0\].id` .*at most 200 characters",
    ),
    "long array": (with_value("ledger.blocks", [ROW] * 2001), "at most 2,000 items"),
    "newline after a word": (with_value("ledger.estimator.name", "a\n"), "estimator.name"),
    "unknown schema": (with_value("schema", "agentteam-token-analysis/v3"), "unknown schema"),
    "local report": (msgspec.json.encode(analysis()), "a local report.*--export"),
    "comparison": (compare(portable(), portable()).to_json(), "a comparison"),
    "R4": (with_value("summary.totalObservedInput", 3501), "contradict.*totalObservedInput"),
    "U1": (with_value("summary.cacheRead", 999), "contradict.*cacheRead"),
    "reasons": (with_value("summary.unattributedUsage.byReason.0.input", 1), "byReason"),
    "average": (with_value("summary.invocations", 2), "contradict.*average"),
    "invocations": (with_value("summary.observations", 2), "contradict.*observations"),
    "context": (with_value("summary.context.compiled", 1), "contradict.*compiled"),
    "ledger sum": (with_value("ledger.blocks.0.materialized", 999), "contradict.*ledger"),
    "a row twice": (with_value("ledger.blocks.1", ROW), "a row twice"),
    "scope": (with_value("scope.agentCount", 2), "contradict.*scope"),
    "run state": (with_value("scope.runState", None), "contradict.*runState"),
    "task": (with_value("comparability.taskState", "several"), "contradict.*taskState"),
    "build": (with_value("comparability.buildBlocks", None), "contradict.*buildBlocks"),
    "key": (with_value("comparability.keyId", "00000000"), "contradict.*keyId"),
    "no such day": (with_value("snapshotAt", "2027-02-30T10:00:00.000Z"), "snapshotAt"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_x8_refusal(name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=f"^before.json: .*{message}"):
        read_portable(content, "before.json")


def test_a_refusal_quotes_little_and_no_escape():
    with pytest.raises(InputError) as refusal:
        read_portable(with_value("\x1b]0;x\x07" * 10_000, 1), "a.json")
    assert str(refusal.value).isprintable()
    assert len(str(refusal.value)) < 2000


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(json.loads(GOOD), indent="\t", sort_keys=True).encode(),
        json.dumps(json.loads(GOOD), separators=(",", ":")).encode(),
        GOOD.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + GOOD,
        GOOD.decode().encode("utf-16"),
        GOOD.replace(b"1000.0", b"1000"),
    ],
    ids=["sorted", "compact", "CRLF", "BOM", "PowerShell", "JavaScript"],
)
def test_a_file_that_was_saved_again_is_the_same(content):
    assert content != GOOD
    assert read_portable(content, "a.json") == read_portable(GOOD, "a.json")


def paths(value, place=()):
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield ".".join(map(str, (*place, step)))
            yield from paths(value[step], (*place, step))


VALUES = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.sampled_from([[], {}])
)


@settings(max_examples=400)
@given(st.sampled_from(list(paths(json.loads(GOOD)))), VALUES)
def test_an_edited_file_is_refused_or_shown_as_plain_text(path, value):
    try:
        report = read_portable(with_value(path, value), "a.json")
    except InputError as refusal:
        shown = str(refusal)
    else:
        parts = list(comparison_document(compare(report, second_launch())))
        shown = as_text(parts, width=200) + as_markdown(parts)
    assert shown.replace("\n", "").isprintable()
