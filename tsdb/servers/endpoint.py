"""One server's HTTP endpoint: requests, TLS and credentials. No message holds a secret."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlencode, urlsplit

import msgspec
import urllib3

from agentteam.config.backend import Auth, BackendSettings
from agentteam.core.activity import waiting_for
from agentteam.core.errors import UnreachableError
from agentteam.core.home.paths import config_file
from agentteam.core.version import VERSION
from agentteam.tsdb.port import DeniedError

_CONNECT_SECONDS = 3
_BUSY = (408, 429)
_QUOTED_HEAD, _QUOTED_TAIL = 120, 280  # a server puts the cause at the end of a long error


class Endpoint:
    """Makes requests to one base URL. Every failure is raised as an UnreachableError."""

    def __init__(
        self, url: str, auth: Auth | None, token_scheme: str, settings: BackendSettings, folder: str
    ) -> None:
        parts = self._parts = urlsplit(url)
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self.base_url = self.name + parts.path.rstrip("/")
        self.identity = hashlib.sha256(self.base_url.encode()).hexdigest()[:16]
        self.read_seconds = settings.timeout_seconds
        self.connect_seconds = min(_CONNECT_SECONDS, self.read_seconds)
        self.has_username = (auth.username if auth else parts.username) is not None
        self._auth, self._token_scheme, self._tls = auth, token_scheme, settings.tls
        self._beside = Path(config_file(folder)).parent

    def get(self, path: str, query: Mapping[str, str] | None = None) -> bytes:
        with self._request("GET", path, query) as response:
            return response.read()

    def header_of(self, path: str, name: str) -> str:
        """Return one header of the answer to a GET, or "" if the answer lacks it."""
        with self._request("GET", path) as response:
            return response.headers.get(name, "")

    def post_text(self, path: str, query: Mapping[str, str], text: str) -> None:
        with self._request("POST", path, query, text.encode()) as response:
            response.read()

    def post_json(self, path: str, query: Mapping[str, str], body: object) -> bytes:
        encoded = msgspec.json.encode(body)
        with self._request("POST", path, query, encoded, "application/json") as response:
            return response.read()

    def post_form(self, path: str, form: Mapping[str, str]) -> Iterator[bytes]:
        """Yield the lines of the answer as they arrive."""
        kind = "application/x-www-form-urlencoded; charset=utf-8"
        with self._request("POST", path, None, urlencode(form).encode(), kind) as response:
            yield from response

    def headers(self) -> dict[str, str]:
        """Return the headers that every request carries, with the current credential."""
        headers = {"User-Agent": f"agentteam-token/{VERSION}"}
        if credential := self._credential():
            scheme, value, _ = credential
            headers["Authorization"] = f"{scheme} {value}"
        return headers

    def tls_files(self) -> tuple[str | None, str | None, str | None]:
        """Return the paths of the authority, the client certificate and its key."""
        tls = self._tls
        return (
            self._tls_file(tls.ca_file),
            self._tls_file(tls.cert_file),
            self._tls_file(tls.key_file),
        )

    def denial(self, said: str) -> DeniedError:
        return DeniedError(f"the TSDB at {self.name} refuses: {self._quoted(said)}")

    def failure(self, reason: str) -> UnreachableError:
        return UnreachableError(f"the TSDB at {self.name} cannot be reached: {reason}")

    def garbled(self, expected: str, answer: bytes) -> UnreachableError:
        """Return the error for an answer that has a good status and the wrong content."""
        quoted = self._quoted(answer.decode(errors="replace"))
        return self.failure(f"its answer is not {expected}" + (f": {quoted}" if quoted else ""))

    def error_for(self, status: int, body: str) -> UnreachableError:
        """Return the error for a bad status: a denial, unless a retry could succeed."""
        said = f"HTTP {status} {body}"
        if status >= 500 or status in _BUSY:
            return self.failure(self._quoted(said))
        return self.denial(said)

    @contextmanager
    def requesting(self) -> Iterator[None]:
        """Wrap one request: note the wait, and turn a network error into an UnreachableError."""
        try:
            with waiting_for(f"the TSDB at {self.name}", self.read_seconds):
                yield
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise self.failure(self._quoted(_root_cause(error))) from None

    def close(self) -> None:
        if "_pool" in vars(self):
            self._pool.clear()

    @cached_property
    def _pool(self) -> urllib3.PoolManager:
        authority, certificate, key = self.tls_files()
        return urllib3.PoolManager(
            ca_certs=authority,
            cert_file=certificate,
            key_file=key,
            maxsize=4,
            retries=False,
            timeout=urllib3.Timeout(connect=self.connect_seconds, read=self.read_seconds),
        )

    @contextmanager
    def _request(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        body: bytes | None = None,
        kind: str = "text/plain; charset=utf-8",
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        url = self.base_url + path + (f"?{urlencode(query)}" if query else "")
        headers = {**self.headers(), "Content-Type": kind, "Accept-Encoding": "gzip"}
        with self.requesting():
            response = self._pool.request(
                method, url, body=body, headers=headers, preload_content=False
            )
            try:
                if response.status >= 300:
                    raise self.error_for(response.status, response.read().decode(errors="replace"))
                yield response
            finally:
                response.close()  # does nothing once the body has been read whole
                response.release_conn()

    def _path(self, given: str) -> str:
        return str(self._beside / os.path.expanduser(given))

    def _tls_file(self, given: str | None) -> str | None:
        if given is not None and not os.path.isfile(self._path(given)):
            raise self.failure(f"`tls` names {self._path(given)}, which is not there")
        return given and self._path(given)

    def _credential(self) -> tuple[str, str, str] | None:
        """Return the header's scheme and value, and the secret.

        The secret is read for every request, so that it can be rotated.
        """
        auth, parts = self._auth, self._parts
        if auth is not None:
            user, secret = auth.username, self._secret(auth)
        elif parts.username is not None:
            user, secret = unquote(parts.username), unquote(parts.password or "")
        else:
            return None
        if user is not None:
            return "Basic", base64.b64encode(os.fsencode(f"{user}:{secret}")).decode(), secret
        if not (secret.isascii() and secret.isprintable()):
            raise self.failure("its token is not one line of ASCII")
        return self._token_scheme, secret, secret

    def _secret(self, auth: Auth) -> str:
        # Neither name is quoted, as the secret itself may have been typed in its place.
        if variable := auth.password_env or auth.token_env:
            if not (secret := os.environ.get(variable, "").strip()):
                raise self.failure(
                    "the variable that `auth` names is not set. A running daemon has the "
                    "variables that it started with; `agentteam token daemon stop` ends it"
                )
            return secret
        try:
            path = Path(self._path(auth.password_file or auth.token_file or ""))
            return path.read_text("utf-8-sig", "replace").strip()
        except OSError as error:
            raise self.failure(f"the file that `auth` names: {error.strerror}") from None

    def _quoted(self, said: str) -> str:
        """Make a server's words safe to show: the server, or a proxy, may repeat the request."""
        _, header_value, secret = self._credential() or ("", "", "")
        for hidden in (header_value, secret, self._parts.path.rstrip("/")):
            if hidden:
                said = said.replace(hidden, "***")
        said = "".join(filter(str.isprintable, re.sub(r"\s+", " ", said))).strip()
        if len(said) > _QUOTED_HEAD + _QUOTED_TAIL:
            return f"{said[:_QUOTED_HEAD]} ... {said[-_QUOTED_TAIL:]}"
        return said


def _root_cause(error: BaseException) -> str:
    while (cause := error.__cause__ or error.__context__) is not None:
        error = cause
    return getattr(error, "strerror", None) or str(error)
