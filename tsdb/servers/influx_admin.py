"""What differs between InfluxDB 1 and 2: creating a family's store, and deleting from it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Protocol, TypeVar

import msgspec

from agentteam.core.clock import DAY, DETAIL_RETENTION, HOUR, MINUTE, iso
from agentteam.tsdb.port import DeniedError
from agentteam.tsdb.schema import FAMILIES, Family

from . import influxql
from .endpoint import Endpoint
from .influxql import policy_of

T = TypeVar("T")

_RETENTION: dict[Family, int | None] = {"totals": None, "detail": DETAIL_RETENTION}
# A shard is dropped only once all of it has expired, so those of detail are short.
_SHARD: dict[Family, int] = {"totals": 28 * DAY, "detail": HOUR}
_UNITS = {"h": HOUR, "m": MINUTE, "s": 1000}


class Admin(Protocol):
    """Manages the two stores: retention policies on InfluxDB 1, and buckets on InfluxDB 2."""

    def prepare(self, family: Family) -> int | None:
        """Create the family's store if it is missing, and return its retention (None: forever)."""

    def organization_of(self, family: Family) -> str:
        """Return the organization that a write must name."""

    def delete(self, family: Family, filters: Mapping[str, str], before: int) -> None: ...


class RetentionPolicies:
    """InfluxDB 1, through InfluxQL."""

    def __init__(self, endpoint: Endpoint, database: str) -> None:
        self._endpoint, self._database = endpoint, database

    def prepare(self, family: Family) -> int | None:
        policy, database = policy_of(family), f'"{self._database}"'
        with suppress(DeniedError):
            for series in self._run(f"SHOW RETENTION POLICIES ON {database}"):
                for name, duration, *_ in series.values:
                    if name == policy:
                        parts = re.findall(r"([0-9]+)([hms])", duration)
                        return sum(int(number) * _UNITS[unit] for number, unit in parts) or None
        retention = _RETENTION[family]
        create = (
            f'CREATE RETENTION POLICY "{policy}" ON {database}'
            f" DURATION {f'{retention // DAY}d' if retention else 'INF'}"
            f" REPLICATION 1 SHARD DURATION {_SHARD[family] // HOUR}h"
        )
        try:
            self._run(f"CREATE DATABASE {database}; {create}")
        except DeniedError as error:
            raise DeniedError(
                f"{error}. Check `auth`, or have an administrator run: {create}"
            ) from None
        return retention

    def organization_of(self, family: Family) -> str:
        return "-"

    def delete(self, family: Family, filters: Mapping[str, str], before: int) -> None:
        where = f"WHERE {influxql.where(filters)} AND time < {before}ms"
        self._run("; ".join(f'DELETE FROM "{m.name}" {where}' for m in FAMILIES[family]))

    def _run(self, statement: str) -> list[influxql.Series]:
        return list(influxql.query(self._endpoint, self._database, statement))


class _Rule(msgspec.Struct, rename="camel"):
    every_seconds: int = 0


class _Bucket(msgspec.Struct):
    id: str
    organization: str = msgspec.field(name="orgID")
    rules: list[_Rule] = msgspec.field(name="retentionRules", default=[])


class _Organization(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    buckets: list[_Bucket] = []
    orgs: list[_Organization] = []


class Buckets:
    """InfluxDB 2, through its bucket and delete APIs.

    Its InfluxQL cannot do this job: `SHOW RETENTION POLICIES` always says `0s`, there is no
    `CREATE`, and `DELETE` reaches only a database's default policy.
    """

    def __init__(self, endpoint: Endpoint, database: str) -> None:
        self._endpoint, self._database = endpoint, database
        self._buckets: dict[Family, _Bucket] = {}

    def prepare(self, family: Family) -> int | None:
        if self._endpoint.has_username and family == "totals":
            return None  # a 1.x login may write and query, but cannot see the buckets
        self._buckets.pop(family, None)
        return (
            max((rule.every_seconds for rule in self._bucket(family).rules), default=0) * 1000
            or None
        )

    def organization_of(self, family: Family) -> str:
        return "-" if self._endpoint.has_username else self._bucket(family).organization

    def delete(self, family: Family, filters: Mapping[str, str], before: int) -> None:
        bucket = self._bucket(family)
        # `stop` is inclusive. No point lies on it, since a point's revision is at least 1 ms.
        span = {"start": iso(0), "stop": iso(before)}
        for measurement in FAMILIES[family]:  # a predicate has no OR
            # A stored label has neither a quote nor a backslash.
            tags = {"_measurement": measurement.name, **filters}
            predicate = " AND ".join(f'{name}="{value}"' for name, value in tags.items())
            self._endpoint.post_json(
                "/api/v2/delete",
                {"orgID": bucket.organization, "bucketID": bucket.id},
                {**span, "predicate": predicate},
            )

    def _bucket(self, family: Family) -> _Bucket:
        if self._endpoint.has_username:
            raise DeniedError("InfluxDB 2 deletes only for an API token. Give one in `auth`")
        if (bucket := self._buckets.get(family)) is None:
            # InfluxQL finds a bucket of this name as a database and a retention policy.
            name = f"{self._database}/{policy_of(family)}"
            bucket = self._buckets[family] = self._find(name) or self._create(name, family)
        return bucket

    def _find(self, name: str) -> _Bucket | None:
        with suppress(DeniedError):  # the bucket is missing, or `_create` will be refused as well
            answer = self._endpoint.get("/api/v2/buckets", {"name": name})
            return next(iter(self._decode(answer, _Listing).buckets), None)
        return None

    def _create(self, name: str, family: Family) -> _Bucket:
        seconds, shard_seconds = (_RETENTION[family] or 0) // 1000, _SHARD[family] // 1000
        rule = {
            "type": "expire",
            "everySeconds": seconds,
            "shardGroupDurationSeconds": shard_seconds,
        }
        try:
            organizations = self._decode(self._endpoint.get("/api/v2/orgs"), _Listing).orgs
            if len(organizations) != 1:
                raise DeniedError(
                    f"there is no bucket {name}, and no one organization to put it in"
                )
            body = {"orgID": organizations[0].id, "name": name, "retentionRules": [rule]}
            return self._decode(self._endpoint.post_json("/api/v2/buckets", {}, body), _Bucket)
        except DeniedError as error:
            raise DeniedError(
                f"{error}. Check `auth`, or have an administrator run: influx bucket create"
                f" --name {name} --retention {seconds}s --shard-group-duration {shard_seconds}s"
            ) from None

    def _decode(self, answer: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(answer, type=kind)
        except ValueError:
            raise self._endpoint.garbled("InfluxDB's", answer) from None


def admin_for(endpoint: Endpoint, database: str) -> Admin:
    """Ask the server for its version, and return the matching way to manage it."""
    version = ""
    with suppress(DeniedError):  # a proxy may pass only `/write` and `/query`
        version = endpoint.header_of("/ping", "X-Influxdb-Version")
    kind = Buckets if version.removeprefix("v").startswith("2.") else RetentionPolicies
    return kind(endpoint, database)
