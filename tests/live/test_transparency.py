"""Recording changes nothing for the runtime, and keeps none of its text."""

import json
import re
import shutil

import pytest

from support.live import AGENTTEAM, expect_runs, served, wait_for
from support.runtimes import only


def hooks_that_touch(path):
    handler = {"type": "command", "command": f"touch {path}"}
    return {"hooks": {"UserPromptSubmit": [{"hooks": [handler]}]}}


def test_the_model_is_sent_the_same_context(box, runtime):
    plain, recorded = box.provider.job(), box.provider.job()

    box.call(*runtime.headless(plain.prompt))
    box.run(runtime.headless(recorded.prompt))

    def context(job):
        request = job.served()[0].request
        text = json.dumps([request.get(part) for part in ("system", "tools", "messages", "input")])
        return re.sub(r"[0-9a-f-]*[0-9][0-9a-f.-]*", "#", text)  # ids and times

    assert context(recorded) == context(plain)


@only("claude", "codex")
def test_a_json_stream_has_the_same_events(box, runtime):
    flags = (
        ["--json"] if runtime.name == "codex" else ["--output-format", "stream-json", "--verbose"]
    )
    command = [*runtime.headless(box.provider.job().prompt), *flags]
    plain, recorded = (
        [(event["type"], event.get("subtype")) for event in map(json.loads, out.splitlines())]
        for out in (box.call(*command).stdout, box.run(command).stdout)
    )
    assert recorded == plain != []


@only("claude")
def test_the_users_own_claude_hooks_settings_and_plugins_still_work(box, runtime):
    settings = json.loads((box.home / runtime.settings).read_text())
    box.write(runtime.settings, json.dumps(settings | hooks_that_touch("../from-settings")))
    flagged = box.write("flagged.json", json.dumps(hooks_that_touch("../from-flag")))
    box.write("mine/hooks/hooks.json", json.dumps(hooks_that_touch("../from-plugin")))
    box.set_up(runtime)
    job = box.provider.job()
    box.run([*runtime.headless(job.prompt), "--settings", flagged, "--plugin-dir", "../mine"])

    expect_runs(box, job)
    touched = {path.name for path in box.home.glob("from-*")}
    assert touched == {"from-settings", "from-flag", "from-plugin"}


@only("codex")
def test_the_users_own_notify_program_still_gets_its_message(box, runtime):
    def notify(name):
        return "notify = " + json.dumps(["sh", "-c", f'echo "$1" > ~/{name}', "notify"])

    config = box.home / runtime.settings
    config.write_text(f"{notify('configured')}\n{config.read_text()}")
    box.write(".codex/work.config.toml", notify("profile"))
    ways = {"configured": [], "profile": ["--profile", "work"], "flag": ["-c", notify("flag")]}
    for name, options in ways.items():
        job = box.provider.job()
        box.run([*runtime.headless(job.prompt), *options])
        wait_for(
            lambda told=box.home / name, job=job: told.exists() and job.answer in told.read_text()
        )

    expect_runs(box, *box.provider.jobs)
    assert box.provider.jobs[0].answer in (box.home / "configured").read_text()


@only("opencode")
def test_the_users_own_opencode_plugins_still_load(box, runtime):
    def plugin(name):
        mark = f'(await import("node:fs")).writeFileSync("{box.home}/from-{name}", "")'
        return f"export const Mine = async () => {{ {mark}; return {{}} }}"

    box.write(".config/opencode/plugins/mine.js", plugin("folder"))
    address = box.write("mine.js", plugin("variable")).as_uri()
    box.environment["OPENCODE_CONFIG_CONTENT"] = f'{{"plugin": ["{address}"], /* mine */ }}'
    box.run(runtime.headless((job := box.provider.job()).prompt))

    expect_runs(box, job)
    assert {path.name for path in box.home.glob("from-*")} == {"from-folder", "from-variable"}


@only("opencode")
def test_p7_opencode_does_not_wait_for_an_npm_registry_that_is_down(box, runtime):
    shutil.rmtree(box.home / ".config/opencode/node_modules")
    (box.home / ".config/opencode/package-lock.json").unlink()
    box.environment["npm_config_registry"] = box.provider.url
    job = box.provider.job(runtime.shell('echo "[$npm_config_fetch_retries]" > ../seen'))
    box.run(runtime.headless(job.prompt))

    expect_runs(box, job)
    assert len(box.provider.fetched) == 1
    assert (box.home / "seen").read_text() == "[]\n"


@only("kimi")
def test_kimi_without_its_lock_asks_for_setup_and_keeps_the_users_hooks(box, runtime):
    with (box.home / runtime.settings).open("a") as config:
        config.write('[[hooks]]\nevent = "UserPromptSubmit"\ncommand = "touch ~/from-hook"\n')
    box.environment["KIMI_CODE_SESSION_LOCK"] = "0"
    assert "setup kimi" in box.run(["kimi", "--version"]).stderr
    box.set_up(runtime)
    job = box.provider.job(runtime.shell())
    assert "setup kimi" not in box.run(runtime.headless(job.prompt)).stderr

    assert (box.home / "from-hook").exists()
    wait_for(lambda: served(job)[0] in [run["input"] for run in box.analyze()["runs"]])


@pytest.mark.parametrize("fault", ["unwritable", "disk full"])
def test_p7_the_runtime_runs_as_usual_when_nothing_can_be_stored(box, runtime, fault):
    """No daemon runs here either. Both the hooks of `setup` and `run` meet the fault."""
    box.token("setup", runtime.name)
    mount = {
        "unwritable": 'mount -t tmpfs -o ro none "$AGENTTEAM_HOME"',
        "disk full": 'mount -t tmpfs -o size=4k none "$AGENTTEAM_HOME" && '
        'head -c 4096 /dev/zero > "$AGENTTEAM_HOME/filler"',
    }[fault]
    job = box.provider.job(runtime.shell())
    command = [*AGENTTEAM, "run", "--", *runtime.headless(job.prompt)]
    result = box.call("unshare", "--mount", "sh", "-c", f'{mount} && exec "$@"', "sh", *command)

    assert job.answer in result.stdout
    assert "no Run will be kept" in result.stderr
    assert "Traceback" not in result.stderr
    assert served(job)[2] == 2


@only("claude")
def test_q7_with_detail_off_run_warns_and_agent_still_names_the_totals(box, runtime):
    box.token("analyze", "--stop")
    job = box.provider.job(runtime.shell())
    assert "no Run will be kept" in box.run(runtime.headless(job.prompt), "--agent", "named").stderr

    rows = json.loads(box.token("usage", "--by", "agent", "--json").stdout)["rows"]
    assert [(row["agent"], row["input"]) for row in rows] == [("named", served(job)[0])]
    assert box.analyze()["runs"] == []
