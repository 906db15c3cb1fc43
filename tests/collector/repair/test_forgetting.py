"""Following a new folder is announced, and forgetting it takes its usage back."""

import shutil

import pytest

from agentteam.core.errors import InputError
from support.logs import answer, claude_path, cost_state


def visit(machine, folder):
    """Run one command with CLAUDE_CONFIG_DIR set, and return its notices."""
    machine.service.take_notices()
    machine.service.catch_up({**machine.env, "CLAUDE_CONFIG_DIR": str(machine.home / folder)})
    return machine.service.take_notices()


def forget(machine, folder):
    path = str(machine.home / folder)
    return machine.service.use(lambda collector: collector.forget(path, machine.env))


@pytest.fixture
def other(machine):
    """The user's own log has 130 tokens of input, and another folder has 1,005."""
    machine.write(claude_path(), [answer("a", 1)])
    calls = [answer("b", 2, (1000, 0, 0, 1), session="o"), cost_state((1005, 0, 0, 2), session="o")]
    machine.write("other/projects/p/o.jsonl", calls)
    machine.analyze()


def test_a_new_folder_is_announced_once_and_a_usual_one_never(machine, other):
    (notice,) = visit(machine, "other")
    assert f"`agentteam token forget {machine.home / 'other'}`" in notice
    assert (visit(machine, "other"), visit(machine, ".claude")) == ([], [])
    assert machine.totals()[0] == 1135


@pytest.mark.parametrize("deleted", [False, True])
def test_forgetting_takes_back_totals_and_detail_until_it_is_followed_again(
    machine, other, deleted
):
    visit(machine, "other")
    if deleted:
        shutil.move(machine.home / "other", machine.home / "elsewhere")
    assert forget(machine, "other") == ([str(machine.home / "other")], 1, 1005, 2)
    machine.restart()
    assert (machine.totals()[0], len(machine.analyze()["sessions"])) == (130, 1)
    visit(machine, "elsewhere" if deleted else "other")
    assert machine.totals()[0] == 1135


def test_calls_that_a_followed_log_has_too_stay(machine):
    machine.write("other/projects/p/s1.jsonl", [answer("a", 1), answer("b", 2), answer("c", 3)])
    visit(machine, "other")
    machine.write(claude_path(), [answer("a", 1)])
    machine.write(claude_path("fork"), [answer("b", 2, session="fork")])
    assert machine.totals()[0] == 390
    assert forget(machine, "other").input == 130
    assert machine.totals()[0] == 260


def test_what_cannot_be_forgotten_is_refused(machine, other):
    machine.configure(f"sources: {{claude: [{machine.home / 'other'}]}}")
    for folder, reason in (("other", "tsdb.yaml"), (".claude", "usual"), ("x", "not followed")):
        with pytest.raises(InputError, match=reason):
            forget(machine, folder)
    assert machine.totals()[0] == 1135
    machine.configure("")
    assert forget(machine, "other").input == 1005


def test_a_pattern_in_sources_finds_folders_that_appear_later(machine):
    machine.configure(f"sources: {{claude: ['{machine.home}/jobs/*/home', '{machine.home}/[x]']}}")
    for total, folder in ((130, "jobs/1/home"), (260, "jobs/2/home"), (390, "[x]")):
        machine.write(f"{folder}/projects/p/s.jsonl", [answer(folder, 1, session=folder)])
        assert machine.totals()[0] == total
