"""The top-level keys of tsdb.yaml that choose the TSDB and say how to reach it."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

_Path = Annotated[str, Meta(pattern=r"^[^\x00]+\Z")]
_Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*\Z")]


class _Keys(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    pass


class Auth(_Keys, frozen=True, kw_only=True):
    """Says where a secret is, so that tsdb.yaml itself can be shared."""

    username: str | None = None
    password_env: _Variable | None = None
    password_file: _Path | None = None
    token_env: _Variable | None = None
    token_file: _Path | None = None

    def __post_init__(self) -> None:
        places = self.password_env, self.password_file, self.token_env, self.token_file
        if sum(place is not None for place in places) != 1:
            raise ValueError("give one of `passwordEnv`, `passwordFile`, `tokenEnv`, `tokenFile`")
        if (self.username is not None) != bool(self.password_env or self.password_file):
            raise ValueError("`username` goes with a password, and not with a token")


class Tls(_Keys, frozen=True, kw_only=True):
    ca_file: _Path | None = None
    cert_file: _Path | None = None
    key_file: _Path | None = None


class BackendSettings(_Keys, frozen=True, kw_only=True):
    backend: Literal["embedded", "victoriametrics", "influxdb"] = "embedded"
    url: str | None = None
    read_url: str | None = None
    tenant: Annotated[str, Meta(pattern=r"^[0-9]{1,10}(:[0-9]{1,10})?\Z")] | None = None
    run_url: str | None = None
    database: Annotated[str, Meta(pattern=r"^[\w.-]+\Z", max_length=200)] | None = None
    auth: Auth | None = None
    run_auth: Auth | None = None
    tls: Tls = Tls()
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 20
    outbox_points: Annotated[int, Meta(gt=0, le=10**9)] = 1_000_000

    def __post_init__(self) -> None:
        urls = {"url": self.url, "readUrl": self.read_url, "runUrl": self.run_url}
        foreign: dict[str, object] = {}  # a server's keys may stay while `embedded` is chosen
        if self.backend == "victoriametrics":
            foreign = {"database": self.database}
        elif self.backend == "influxdb":
            foreign = {"readUrl": self.read_url, "runUrl": self.run_url, "tenant": self.tenant}
        for key, value in foreign.items():
            if value is not None:
                raise ValueError(f"`{key}` is not a setting of {self.backend}")
        if self.backend != "embedded" and self.url is None:
            raise ValueError(f"`backend` {self.backend} needs a `url`")
        for key, url in urls.items():
            if url is not None and not _is_plain_url(url):
                # The value is not quoted: it may hold a password.
                raise ValueError(f"`{key}` must look like http://host:8428, with no ? or # part")


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        addressed = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    # An @ in the path is the rest of a password that holds a slash.
    return addressed and url.isprintable() and not (set(url) & set("?# ") or "@" in parts.path)
