"""The top-level keys of tsdb.yaml that choose the TSDB and say how to reach it."""

from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlsplit

from annotated_types import Interval

from agentteam.core.errors import FieldError

from .section import OrNull, Path, Section, Validator, WholeNumber, matching


def _plain_url(url: str) -> str:
    """Refuse a URL that is not HTTP, or has a query or a fragment, which may hold a secret."""
    try:
        parts = urlsplit(url)
        has_host = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # its message would quote the URL
        has_host = False
    # An @ in the path is the rest of a password that holds a slash.
    if not has_host or not url.isprintable() or set(url) & set("?# ") or "@" in parts.path:
        raise ValueError("must look like http://host:8428, with no ? or # part")
    return url


_Url = Annotated[str, Validator(_plain_url)]
_Variable = Annotated[str, matching(r"[A-Za-z_]\w*", "should name an environment variable")]
_Tenant = Annotated[str, matching(r"[0-9]{1,10}(:[0-9]{1,10})?", "should look like 12 or 12:3")]
_Database = Annotated[str, matching(r"[\w.-]{1,200}", "takes up to 200 letters, digits and _.-")]


@dataclass(frozen=True, kw_only=True)
class Auth(Section):
    """Says where a secret is, so that tsdb.yaml itself can be shared."""

    username: str | None = None
    password_env: _Variable | None = None
    password_file: Path | None = None
    token_env: _Variable | None = None
    token_file: Path | None = None

    def __post_init__(self) -> None:
        places = self.password_env, self.password_file, self.token_env, self.token_file
        if sum(place is not None for place in places) != 1:
            raise ValueError(
                "must give one of `passwordEnv`, `passwordFile`, `tokenEnv`, `tokenFile`"
            )
        if (self.username is not None) != bool(self.password_env or self.password_file):
            raise FieldError("username", "goes with a password, and not with a token")


@dataclass(frozen=True, kw_only=True)
class Tls(Section):
    """A private certificate authority, and a client certificate."""

    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None


@dataclass(frozen=True, kw_only=True)
class BackendSettings(Section):
    """Which TSDB holds the series, and how to reach it if it is a server."""

    backend: Literal["embedded", "victoriametrics", "influxdb"] = "embedded"
    url: _Url | None = None
    read_url: _Url | None = None
    tenant: _Tenant | None = None
    run_url: _Url | None = None
    database: _Database | None = None
    auth: OrNull[Auth] = None
    run_auth: OrNull[Auth] = None
    tls: Tls = Tls()
    timeout_seconds: Annotated[float, Interval(gt=0, le=3600)] = 12
    outbox_points: Annotated[WholeNumber, Interval(gt=0, le=10**9)] = 1_000_000

    def __post_init__(self) -> None:
        foreign: dict[str, object] = {}  # a server's keys may stay while `embedded` is chosen
        if self.backend == "victoriametrics":
            foreign = {"database": self.database}
        elif self.backend == "influxdb":
            foreign = {"readUrl": self.read_url, "runUrl": self.run_url, "tenant": self.tenant}
        for key, value in foreign.items():
            if value is not None:
                raise FieldError(key, f"is not a setting of {self.backend}")
        if self.backend != "embedded" and self.url is None:
            raise FieldError("backend", f"{self.backend} needs a `url`")
