"""P3 to P5: what leaves the machine, and what stays."""

import errno
import hashlib
import json
import os
import stat

import pytest

from agentteam.core import limits
from agentteam.core.clock import DAY
from agentteam.core.files import write_whole
from agentteam.core.model.quality import Flag
from agentteam.reports.portable.export import export_analysis
from agentteam.reports.portable.importing import read_portable
from agentteam.reports.portable.names import forget_old_names, known_names
from support.analyses import BLOCKS, DECLARED, KEY, analysis, exported, portable

SNAPSHOT = 1_798_884_000_000
NAMED_FLAG = Flag(
    "limited", "output", "CANARY lost a call", "new_code", "Ask CANARY", 1, *["CANARY"] * 4
)


@pytest.mark.parametrize("kind", ["run", "agent", "window"])
@pytest.mark.parametrize("variable", ["mcp.CANARY-server", "skill.CANARY", "CANARY.md"])
def test_p3_an_export_holds_no_name(kind, variable):
    later = dict.fromkeys(["skill.CANARY", "instructions.project./home/CANARY", "CANARY.x"], "text")
    content = exported(kind=kind, changed_variable=variable, later=later, flags=[NAMED_FLAG])
    assert b"CANARY" not in content
    assert not {"agents", "runs", "sessions"} & json.loads(content).keys()
    assert [(f["state"], f["field"], f["code"]) for f in json.loads(content)["dataQuality"]] == [
        ("limited", "output", "new_code")
    ]


def test_p1_an_export_holds_no_unkeyed_digest():
    content = exported().decode()
    for text in (*DECLARED.values(), *BLOCKS, *BLOCKS.values(), "CANARY prompt", "CANARY-model"):
        assert hashlib.sha256(text.encode()).hexdigest()[:12] not in content


def test_p3_declared_ids_and_the_products_own_stay_readable():
    name = "platform.agentteam.exec"
    report = portable(blocks={**BLOCKS, name: "text"}, declared_ids=[name], changed_variable=name)
    own, server, declared = (row.id for row in report.ledger.blocks)
    assert (own, server[:5], declared) == ("instructions.project", "mcp.#", name)
    assert report.comparability.changed_variable == report.opportunities[0].id == name
    assert report.ledger.tool_output[0].tool == "Bash"


@pytest.mark.parametrize(
    ("active", "state"), [(True, "active"), (False, "ended"), (None, "unknown")]
)
def test_p4_it_says_whether_the_run_was_active(active, state):
    assert portable(active=active).scope.run_state == state


def declared_blocks(count, letter):
    blocks = {f"{number}.".ljust(200, letter): "text" for number in range(count)}
    return blocks, set(blocks)


def test_p5_a_long_ledger_is_cut_to_fit_even_when_an_editor_saves_it_again():
    later, ids = declared_blocks(limits.LEDGER_ROWS, "語")
    content = exported(later=later, declared_ids=ids)
    resaved = json.dumps(json.loads(content), indent=4).replace("\n", "\r\n").encode("utf-8-sig")
    assert 0.99 * limits.ARTIFACT_BYTES < len(resaved) <= limits.ARTIFACT_BYTES
    report = read_portable(resaved, "report.json")
    assert report.ledger.truncated
    assert [(flag.state, flag.field) for flag in report.data_quality] == [("limited", "ledger")]
    assert report.comparability.build is not None


def test_p5_a_build_that_cannot_fit_is_left_out():
    blocks, ids = declared_blocks(limits.BLOCKS_PER_CONTEXT, "語")
    report = portable(blocks=blocks, declared_ids=ids)
    assert report.comparability.build is None
    assert {flag.field for flag in report.data_quality} == {"build", "ledger"}


def test_p5_too_many_flags_are_cut_and_it_says_so():
    flags = [Flag("limited", "output", "Why.", f"code_{number}") for number in range(500)]
    assert portable(flags=flags).data_quality[-1].field == "dataQuality"


def test_p5_names_are_private_and_last_seven_days(tmp_path):
    content = export_analysis(analysis(), KEY, names_folder=str(tmp_path))
    hashed = json.loads(content)["ledger"]["blocks"][1]["id"]
    [file] = (tmp_path / "names").iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert known_names(str(tmp_path), SNAPSHOT + 6 * DAY)[hashed] == "mcp.CANARY-server"
    assert known_names(str(tmp_path), SNAPSHOT + 7 * DAY) == {}
    forget_old_names(str(tmp_path), SNAPSHOT + 7 * DAY)
    assert not file.exists()


@pytest.mark.parametrize("links", [True, False])
def test_a_file_is_never_overwritten(tmp_path, monkeypatch, links):
    def unsupported(*_):
        raise OSError(errno.EPERM, "no links on this file system")

    if not links:
        monkeypatch.setattr(os, "link", unsupported)
    path = tmp_path / "report.json"
    write_whole(str(path), b"first", replace=False)
    with pytest.raises(FileExistsError):
        write_whole(str(path), b"second", replace=False)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [
        ("report.json", b"first")
    ]
