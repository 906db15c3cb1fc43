"""Writing to InfluxDB, through influxdb-client's `write_api`.

The library takes a quarter of a second to import, so this module is loaded at the first write.
"""

from typing import Any

from influxdb_client._sync.api_client import ApiClient
from influxdb_client.client.influxdb_client import InfluxDBClient
from influxdb_client.client.write_api import SYNCHRONOUS
from influxdb_client.rest import ApiException

from .endpoint import Endpoint


class _Version1Client(ApiClient):
    """Sends the library's writes to `/write`, since `/api/v2/write` came only with 1.8."""

    def request(self, method: str, url: str, query_params: Any = None, **options: Any) -> Any:  # type: ignore[override]
        query = dict(query_params)
        database, policy = query["bucket"].split("/")
        version_1 = [("db", database), ("rp", policy), ("precision", query["precision"])]
        url = url.removesuffix("/api/v2/write") + "/write"
        return super().request(method, url, version_1, **options)  # type: ignore[no-untyped-call]


class LineWriter:
    """Writes line protocol to a bucket, which on 1.x is `<database>/<retention policy>`."""

    def __init__(self, endpoint: Endpoint, *, version_2: bool) -> None:
        authority, certificate, key = endpoint.tls_files()
        milliseconds: Any = endpoint.connect_seconds * 1000, endpoint.read_seconds * 1000
        self._endpoint = endpoint
        self._client = InfluxDBClient(
            endpoint.base_url,
            timeout=milliseconds,
            ssl_ca_cert=authority,
            cert_file=certificate,
            cert_key_file=key,
        )
        if not version_2:
            self._client.api_client = _Version1Client(self._client.conf)  # type: ignore[no-untyped-call]
        # The default mode batches in the background, and hides a failed write.
        self._write_api = self._client.write_api(SYNCHRONOUS)

    def write(self, bucket: str, organization: str, lines: str) -> None:
        endpoint = self._endpoint
        self._client.api_client.default_headers.update(endpoint.headers())
        with endpoint.requesting():
            try:
                self._write_api.write(bucket, organization, lines, write_precision="ms")  # type: ignore[arg-type]
            except ApiException as error:
                if not error.status:  # how the library reports a TLS failure
                    raise OSError(error.reason) from None
                raise endpoint.error_for(error.status, error.body or "") from None

    def close(self) -> None:
        self._client.api_client.rest_client.pool_manager.clear()
