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
from agentteam.tsdb.schema import FAMILIES

from .operation import Caller, Nothing

if TYPE_CHECKING:
    from agentteam.collector.collector import Collector
    from agentteam.daemon.service import Service

_MOST_SKIPPED = 200


class _Model(Struct, kw_only=True, rename="camel"):
    pass


class Source(_Model, kw_only=True):
    runtime: str
    folder: str
    state: str  # found, or no_data
    logs: int
    untested_versions: list[str]


class Skipped(_Model, kw_only=True):
    path: str
    reason: str


class Diagnosis(_Model, kw_only=True):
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
    skipped: list[Skipped]
    schedules: list[str]
    warnings: list[str]


def diagnose(service: "Service", request: Nothing, caller: Caller) -> Diagnosis:
    def look(collector: "Collector") -> Diagnosis:
        collector.catch_up(caller.environment)
        sender, depth = service.sender, collector.outbox.depth()
        settings_file, skipped = config_file(service.folder), _skipped(collector)
        warnings = [*sender.troubles(), *sender.server.warnings()] if sender else []
        if len(skipped) > _MOST_SKIPPED:
            warnings.append(f"{len(skipped) - _MOST_SKIPPED:,} more skipped files are not listed.")
        if collector.dropped_events:
            warnings.append(f"{collector.dropped_events:,} spooled events were bad, and dropped.")
        for aside in sorted(Path(service.folder).glob(f"*{layout.DAMAGED}*Z")):
            warnings.append(f"A damaged database was set aside as {aside}.")
        return Diagnosis(
            version=VERSION,
            home=service.folder,
            settings=settings_file if os.path.exists(settings_file) else None,
            backend=service.settings.backend,
            host=collector.host,
            collection="on" if service.switch.on else "off",
            undelivered_points=depth.unsent + depth.refused,
            unconfirmed_points=depth.unconfirmed,
            metrics_token_file=os.path.join(service.folder, layout.METRICS_TOKEN),
            sources=_sources(collector),
            skipped=skipped[:_MOST_SKIPPED],
            schedules=last_results(service.folder, service.settings.schedules),
            warnings=warnings,
        )

    service.catch_up(caller.environment)
    if (sender := service.sender) is not None:
        for family in FAMILIES:
            sender.server.forget(family)  # its settings may just have been corrected
        service.deliver(insist=True)
    return service.use(look)


def _sources(collector: "Collector") -> list[Source]:
    found = []
    for (runtime, root), paths in collector.survey.files.items():
        versions = {collector.sources.cursor_of(path).version for path in paths}
        tested = ADAPTERS[runtime].tested_versions if paths else ()
        found.append(
            Source(
                runtime=runtime,
                folder=root,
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
    return [Skipped(path=os.fsencode(p).decode(errors="replace"), reason=r) for p, r in found]
