"""One server's HTTP endpoint, through influxdb-client. No message made here holds a secret."""

import base64
import hashlib
import os
import re
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from agentteam.config.backend import Auth, BackendSettings
from agentteam.core.errors import UnreachableError
from agentteam.core.home.paths import config_file
from agentteam.core.version import VERSION
from agentteam.tsdb.port import DeniedError

_CONNECT_SECONDS = 3
_BUSY = (408, 429)


class Endpoint:
    def __init__(
        self, url: str, auth: Auth | None, token_scheme: str, settings: BackendSettings, folder: str
    ) -> None:
        parts = self._parts = urlsplit(url)
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self._base = self.name + parts.path.rstrip("/")
        self.identity = hashlib.sha256(self._base.encode()).hexdigest()[:16]
        self._auth, self._token_scheme, self._settings = auth, token_scheme, settings
        self._beside = Path(config_file(folder)).parent
        self._client: Any = None
        self._opening = threading.Lock()

    def get(self, path: str) -> bytes:
        return b"\n".join(self._lines("GET", path, {}, None, "text/plain"))

    def send(self, path: str, query: Mapping[str, str], text: str) -> None:
        list(self._lines("POST", path, query, text, "text/plain; charset=utf-8"))

    def ask(self, path: str, form: Mapping[str, str]) -> Iterator[bytes]:
        """The lines of the answer to a form, as they come."""
        kind = "application/x-www-form-urlencoded; charset=utf-8"
        return self._lines("POST", path, {}, urlencode(form), kind)

    def denial(self, said: str) -> DeniedError:
        return DeniedError(f"the TSDB at {self.name} refuses: {self._quoted(said)}")

    def failure(self, reason: str) -> UnreachableError:
        return UnreachableError(f"the TSDB at {self.name} cannot be reached: {reason}")

    def close(self) -> None:
        if self._client is not None:
            self._client.api_client.rest_client.pool_manager.clear()

    def _lines(
        self, method: str, path: str, query: Mapping[str, str], body: str | None, kind: str
    ) -> Iterator[bytes]:
        from influxdb_client.rest import ApiException
        from urllib3.exceptions import HTTPError

        headers = {"Content-Type": kind, "Accept-Encoding": "gzip"}
        if credential := self._credential():
            headers["Authorization"] = " ".join(credential[:2])
        seconds = self._settings.timeout_seconds
        try:
            response = self._api().call_api(
                path,
                method,
                query_params=list(query.items()),
                header_params=headers,
                body=body and body.encode(),
                _preload_content=False,
                _return_http_data_only=True,
                _request_timeout=(min(_CONNECT_SECONDS, seconds) * 1000, seconds * 1000),
            )
            try:
                yield from response
            finally:
                response.close()  # a no-op once it is read whole
                response.release_conn()
        except ApiException as error:
            if not error.status:
                raise self.failure(self._quoted(error.reason)) from None
            said = f"HTTP {error.status} {(error.body or b'').decode(errors='replace')}"
            if error.status >= 500 or error.status in _BUSY:
                raise self.failure(self._quoted(said)) from None
            raise self.denial(said) from None
        except (HTTPError, OSError) as error:
            raise self.failure(self._quoted(_root_cause(error))) from None

    def _api(self) -> Any:
        from influxdb_client.client.influxdb_client import InfluxDBClient

        with self._opening:
            if self._client is None:
                tls = self._settings.tls
                self._client = InfluxDBClient(
                    self._base,
                    ssl_ca_cert=self._tls_file(tls.ca_file),
                    cert_file=self._tls_file(tls.cert_file),
                    cert_key_file=self._tls_file(tls.key_file),
                )
                self._client.api_client.user_agent = f"agentteam-token/{VERSION}"
            return self._client.api_client

    def _path(self, given: str) -> str:
        return str(self._beside / os.path.expanduser(given))

    def _tls_file(self, given: str | None) -> str | None:
        if given is not None and not os.path.isfile(self._path(given)):
            raise self.failure(f"`tls` names {self._path(given)}, which is not there")
        return given and self._path(given)

    def _credential(self) -> tuple[str, str, str] | None:
        """The header's scheme and value, and the secret. Read each time, so it can be rotated."""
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
        """A server, or a proxy before it, may repeat the request."""
        for hidden in (*(self._credential() or ("",))[1:], self._parts.path.rstrip("/")):
            if hidden:
                said = said.replace(hidden, "***")
        return "".join(filter(str.isprintable, re.sub(r"\s+", " ", said)))[:300].strip()


def _root_cause(error: BaseException) -> str:
    while (cause := error.__cause__ or error.__context__) is not None:
        error = cause
    return getattr(error, "strerror", None) or str(error)
