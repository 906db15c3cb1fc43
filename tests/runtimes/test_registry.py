"""A runtime is one folder and one line of the registry."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agentteam.runtimes import registry
from agentteam.runtimes.registry import RUNTIMES

TOY_SPEC = """
from agentteam.runtimes.spec import RuntimeSpec

class ToySpec(RuntimeSpec):
    name = "toy"
    title = "Toy Agent"
    home_variable = "TOY_HOME"
    default_home = ".toy"
    programs = ("toy",)

SPEC = ToySpec()
"""
TOY_ADAPTER = """
from agentteam.core.model.observation import Observation
from agentteam.runtimes.logs.adapter import Adapter
from agentteam.runtimes.logs.jobs import Cursor, Decoded

def read(job, ctx):
    with open(job.path) as log:
        tokens = int(log.read())
    call = Observation(
        key=ctx.hash(job.path), variant=0, at=ctx.modified(job), runtime="toy", agent="shop",
        session=ctx.session("toy", job.path), turn=0, origin="root", kind="invocation",
        input=tokens, output=1,
    )
    return Decoded(Cursor(job.signature), [call])

ADAPTER = Adapter(
    revision=1,
    capabilities=(),
    tested_versions=(),
    unlogged=None,
    discover=lambda root, walker: walker.files(root, ".count"),
    read=read,
)
"""


@pytest.fixture
def machine(real_time_machine, tmp_path):
    """A machine whose product has a copy of `runtimes/` with the toy in it."""
    folder = tmp_path / "code/agentteam/runtimes"
    shutil.copytree(Path(registry.__file__).parent, folder)
    (folder / "toy").mkdir()
    for name, source in {"__init__": "", "spec": TOY_SPEC, "adapter": TOY_ADAPTER}.items():
        (folder / f"toy/{name}.py").write_text(source)
    listing = folder / "registry.py"
    listing.write_text(listing.read_text().replace("_FOLDERS = (\n", '_FOLDERS = (\n    "toy",\n'))
    real_time_machine.env["PYTHONPATH"] = str(tmp_path / "code")
    return real_time_machine


@pytest.mark.slow
def test_a_toy_runtime_appears_in_usage_doctor_and_the_settings(machine):
    machine.write(".toy/a.count", "1000")
    machine.write("configured/b.count", "200")
    machine.write("moved/c.count", "30")
    machine.configure(f"sources:\n  toy: [{machine.home}/configured]\n")

    def usage(**env):
        rows = machine.cli_json("usage", "--by", "runtime", "--no-daemon", env=env)["rows"]
        return [(row["runtime"], row["input"]) for row in rows]

    assert usage() == [("toy", 1200)]
    assert usage(TOY_HOME=str(machine.home / "moved")) == [("toy", 1230)]
    doctor = machine.cli("doctor", "--no-daemon").stdout
    assert any(line.split()[:2] == ["toy", "1"] for line in doctor.splitlines()), doctor


@pytest.mark.slow
def test_a_runtime_without_a_launcher_still_starts_under_run(machine):
    toy = machine.write("toy", '#!/bin/sh\necho "$@"\n')
    toy.chmod(0o755)
    result = machine.cli("run", "--no-daemon", "--", toy, "hello")

    assert (result.stdout, "no figures" in result.stderr) == ("hello\n", True)
    assert "cannot be set up" in machine.cli("setup", "toy", status=2).stderr


@pytest.mark.slow
def test_a_report_loads_nothing_of_a_runtime_without_logs(machine):
    machine.write(".toy/a.count", "1000")
    code = (
        "import atexit, json, sys; from agentteam.cli.main import main;"
        "atexit.register(lambda: json.dump(list(sys.modules), sys.stderr)); sys.exit(main())"
    )
    command = [sys.executable, "-Pc", code, "token", "usage", "--no-daemon"]
    done = subprocess.run(command, env=machine.env, capture_output=True, text=True, check=True)
    loaded = json.loads(done.stderr.splitlines()[-1])

    adapters = [
        name for name in ("toy", *RUNTIMES) if f"agentteam.runtimes.{name}.adapter" in loaded
    ]
    assert adapters == ["toy"]


@pytest.mark.parametrize("spec", RUNTIMES.values(), ids=RUNTIMES)
def test_a_spec_declares_every_variable_that_locates_its_logs(spec):
    """The daemon is sent only the declared variables."""
    read = set()

    class Watched(dict):
        def get(self, name, default=None):
            read.add(name)
            return super().get(name, default)

    assert spec.log_roots(Watched(HOME="/nowhere"))
    assert read <= {"HOME", spec.home_variable, *spec.other_log_variables}
    assert RUNTIMES[spec.name] is spec
