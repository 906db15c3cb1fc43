"""What `doctor` reports: which sources were found, and what was skipped and why."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from agentteam.core.home import layout
from agentteam.core.home.paths import config_file
from agentteam.core.version import VERSION
from agentteam.daemon.schedules.runner import last_results
from agentteam.runtimes.adapters import ADAPTERS
from agentteam.tsdb.schema import FAMILIES, USAGE, UsageLabels

from .operation import Caller, Nothing

if TYPE_CHECKING:
    from agentteam.collector.collector import Collector
    from agentteam.daemon.service import Service

_MOST_SKIPPED = 200


class _Model(Struct, kw_only=True, rename="camel"):
    pass


class Source(_Model, kw_only=True):
    """A folder in which a runtime's logs are looked for."""

    runtime: str
    folder: str
    state: str  # found, or no_data
    logs: int
    untested_versions: list[str]


class RuntimeLimit(_Model, kw_only=True):
    """The calls that a runtime never logs, and that no report can therefore count."""

    runtime: str
    never_logs: str


class ModelPrice(_Model, kw_only=True):
    """Which entry prices a model that was used. With none, only a cost in its log is known."""

    model: str
    provider: str | None
    region: str | None
    priced_by: str | None


class Project(_Model, kw_only=True):
    """The folder that a project is named after."""

    name: str
    folder: str


class Skipped(_Model, kw_only=True):
    """A file that was not read, or not all of it."""

    path: str
    reason: str


class Diagnosis(_Model, kw_only=True):
    """All that `doctor` shows."""

    version: str
    home: str
    settings: str | None
    backend: str
    host: str
    collection: str
    undelivered_points: int
    unconfirmed_points: int  # sent, and not read back yet
    metrics_token_file: str
    sources: list[Source]
    runtime_limits: list[RuntimeLimit]
    prices: list[ModelPrice]
    projects: list[Project]
    skipped: list[Skipped]
    schedules: list[str]
    warnings: list[str]


def diagnose(service: "Service", request: Nothing, caller: Caller) -> Diagnosis:
    """Read the logs, check the TSDB server and the hooks, and describe what was found."""
    from agentteam.runtimes.launch.setup.checks import problems

    service.catch_up(caller.environment)
    if (sender := service.sender) is not None:
        for family in FAMILIES:
            sender.server.forget(family)  # its settings may just have been corrected
        service.deliver(insist=True)
    diagnosis = service.use(lambda collector: _describe(service, collector))
    if caller.environment is not None:
        variables = {**caller.environment, "PATH": caller.variables.get("PATH", "")}
        diagnosis.warnings += problems(service.folder, variables)
    return diagnosis


def _describe(service: "Service", collector: "Collector") -> Diagnosis:
    sender, depth = service.sender, collector.outbox.depth()
    settings_file, skipped = config_file(service.folder), _skipped(collector)
    warnings = [*sender.troubles(), *sender.server.warnings()] if sender else []
    if len(skipped) > _MOST_SKIPPED:
        warnings.append(f"{len(skipped) - _MOST_SKIPPED:,} more skipped files are not listed.")
    if collector.dropped_events:
        warnings.append(f"{collector.dropped_events:,} spooled events were bad, and dropped.")
    for aside in sorted(Path(service.folder).glob(f"*{layout.DAMAGED}*Z")):
        warnings.append(f"A damaged database was set aside as {aside}.")
    sources = _sources(collector)
    return Diagnosis(
        version=VERSION,
        home=_valid(service.folder),
        settings=_valid(settings_file) if os.path.exists(settings_file) else None,
        backend=service.settings.backend,
        host=collector.host,
        collection="on" if service.switch.on else "off",
        undelivered_points=depth.unsent + depth.refused,
        unconfirmed_points=depth.unconfirmed,
        metrics_token_file=_valid(os.path.join(service.folder, layout.METRICS_TOKEN)),
        sources=sources,
        runtime_limits=[
            RuntimeLimit(runtime=runtime, never_logs=unlogged)
            for runtime in dict.fromkeys(source.runtime for source in sources if source.logs)
            if (unlogged := ADAPTERS[runtime].unlogged)
        ],
        prices=_prices(service, collector),
        projects=[
            Project(name=name, folder=_valid(folder))
            for name, folder in sorted(collector.project_folders().items())
        ],
        skipped=skipped[:_MOST_SKIPPED],
        schedules=last_results(service.folder, service.settings.schedules),
        warnings=warnings,
    )


def _prices(service: "Service", collector: "Collector") -> list[ModelPrice]:
    series = map(UsageLabels._make, collector.recorder.points.series_of(USAGE))
    used = {(labels.model, labels.provider, labels.region) for labels in series}
    return [
        ModelPrice(
            model=model,
            provider=provider or None,
            region=region or None,
            priced_by=service.prices.source_of(model, provider, region),
        )
        for model, provider, region in sorted(used)
    ]


def _sources(collector: "Collector") -> list[Source]:
    found = []
    for (runtime, root), paths in collector.survey.files.items():
        versions = {collector.sources.cursor_of(path).version for path in paths}
        tested = ADAPTERS[runtime].tested_versions if paths else ()
        found.append(
            Source(
                runtime=runtime,
                folder=_valid(root),
                state="found" if paths else "no_data",
                logs=len(paths),
                untested_versions=sorted(versions.difference(tested, [""])),
            )
        )
    return found


def _skipped(collector: "Collector") -> list[Skipped]:
    survey = collector.survey
    found = [(problem.path, problem.reason) for problem in survey.problems]
    for paths in survey.files.values():
        for path in paths:
            if count := collector.sources.cursor_of(path).skipped:
                found.append((path, f"records skipped as broken, too large or unknown: {count:,}"))
    found += [(path, "it is a link to nothing") for path in survey.skipped_links]
    return [Skipped(path=_valid(path), reason=reason) for path, reason in found]


def _valid(path: str) -> str:
    """Return a path as text that JSON can hold, whatever bytes it has."""
    return os.fsencode(path).decode(errors="replace")
