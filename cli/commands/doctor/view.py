"""`doctor` as a document. Lines that hold a path are never wrapped, so that it can be copied."""

from collections.abc import Iterable

from agentteam.core.model.observation import UNKNOWN_MODEL
from agentteam.core.text import counted
from agentteam.daemon.operations.doctor import Diagnosis, ModelPrice
from agentteam.reports.render.document import Document, Element, Heading, Paragraph, UserText

_NO_PRICE = "no price, unless its log has a cost; add one under `prices` in tsdb.yaml"


def doctor_document(found: Diagnosis) -> Document:
    unconfirmed = f", {found.unconfirmed_points:,} sent and not yet confirmed"
    about = [
        ("state", found.home),
        ("settings", found.settings or "the defaults"),
        ("TSDB", f"{found.backend}, as host {found.host}"),
        (
            "queue",
            f"{counted(found.undelivered_points, 'point')} to send"
            + unconfirmed * bool(found.unconfirmed_points),
        ),
        ("metrics", f"token in {found.metrics_token_file}"),
        ("detail", found.collection),
    ]
    sources = []
    for source in found.sources:
        logs = counted(source.logs, "log") if source.logs else "no data"
        sources.append((source.runtime, f"{logs:<12}{source.folder}"))
        if source.untested_versions:
            sources.append(("", f"untested versions: {', '.join(source.untested_versions)}"))
    limits = [(limit.runtime, limit.never_logs) for limit in found.runtime_limits]
    skipped = [f"{file.path}: {file.reason}" for file in found.skipped]
    return [
        *_lines(f"agentteam-token {found.version}", _aligned(about)),
        *_lines("Sources", _aligned(sources)),
        *_lines("Never logged, so never counted", _aligned(limits)),
        *_lines("Prices", _aligned([_price(price) for price in found.prices])),
        *_lines(
            "Projects", _aligned([(project.name, project.folder) for project in found.projects])
        ),
        *_lines("Skipped", skipped or ["nothing"]),
        *_lines("Schedules", found.schedules),
        *_lines("Warnings", found.warnings),
    ]


def _price(price: ModelPrice) -> tuple[str, str]:
    if price.priced_by is None and price.model.startswith(UNKNOWN_MODEL):
        return price.model, "no price, because the logs do not name these calls' model"
    where = ", ".join(filter(None, (price.provider, price.region)))
    return f"{price.model} ({where})" if where else price.model, price.priced_by or _NO_PRICE


def _aligned(pairs: list[tuple[str, str]]) -> list[str]:
    width = max((len(name) for name, _ in pairs), default=0) + 2
    return [f"{name:<{width}}{value}" for name, value in pairs]


def _lines(title: str, lines: Iterable[str]) -> list[Element]:
    body = [Paragraph(("  ", UserText(line)), attached=True, wrap=False) for line in lines]
    return [Heading(title), *body] if body else []
