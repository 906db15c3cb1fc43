"""A stand-in for InfluxDB 2, written from its API reference, over a real InfluxDB 1.

The real server stores the points and answers SELECT. The stand-in gives it version 2's API, and
version 2's gaps in InfluxQL: no CREATE, retention shown as 0s, and a DELETE that misses.
"""

import http.server
import json
import re
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.servers import InfluxDb, fetch

ORG, TOKEN = "0a1b2c3d4e5f6071", "stand-in-token"
_TERM = r'(\w+)="([^"\\]*)"'


def _error(status, code, message):
    return status, {"code": code, "message": message}


class InfluxDb2(InfluxDb):
    """`may` holds the token's rights beyond reading and writing: "create" and "delete"."""

    def __init__(self, folder):
        super().__init__(folder)
        self.buckets, self.may, self.paths = {}, {"create", "delete"}, set()
        stand_in = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, content = stand_in.handle(self.command, self.path, self.headers, body)
                self.send_response(status)
                self.send_header("X-Influxdb-Version", "v2.7.12")
                self.end_headers()
                self.wfile.write(
                    content if isinstance(content, bytes) else json.dumps(content).encode()
                )

            do_GET = do_POST = answer  # noqa: N815

            def log_message(self, *_):
                pass

        self._front = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._front.server_port}"
        (token := folder / "token").write_text(TOKEN)
        self.settings = f"backend: influxdb\nurl: {self.url}\nauth: {{tokenFile: {token}}}\n"

    def __enter__(self):
        threading.Thread(target=self._front.serve_forever, args=(0.02,), daemon=True).start()
        return self.start()

    def __exit__(self, *_):
        self._front.shutdown()
        self._front.server_close()
        self.kill()

    def create_bucket(self, name, seconds):
        database, policy = name.split("/")
        self.query(f'CREATE DATABASE "{database}"')
        duration = f"DURATION {seconds}s REPLICATION 1"
        self.query(f'CREATE RETENTION POLICY "{policy}" ON "{database}" {duration}')
        rules = [{"type": "expire", "everySeconds": seconds}]
        identity = f"{len(self.buckets):016x}"
        self.buckets[name] = {"id": identity, "orgID": ORG, "name": name, "retentionRules": rules}
        return self.buckets[name]

    def handle(self, method, target, headers, body):
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        self.paths.add(path)
        if path == "/ping":
            return 204, b""
        # A 1.x login works only on the 1.x paths.
        login = headers.get("Authorization", "").startswith("Basic") and "/api/" not in path
        if not (login or headers["Authorization"] == f"Token {TOKEN}"):
            return _error(401, "unauthorized", "unauthorized access")
        match method, path:
            case "GET", "/api/v2/orgs":
                return 200, {"orgs": [{"id": ORG, "name": "team"}] * ("create" in self.may)}
            case "GET", "/api/v2/buckets" if query["name"] in self.buckets:
                return 200, {"buckets": [self.buckets[query["name"]]]}
            case "POST", "/api/v2/buckets" if "create" in self.may:
                asked = json.loads(body)
                [rule] = asked["retentionRules"]
                if asked["orgID"] == ORG:
                    return 201, self.create_bucket(asked["name"], rule["everySeconds"])
            case "POST", "/api/v2/write" if query["org"] == ORG and query["bucket"] in self.buckets:
                database, policy = query["bucket"].split("/")
                to = {"db": database, "rp": policy, "precision": query["precision"]}
                return fetch(self.port, f"/write?{urlencode(to)}", body)
            case "POST", "/write":
                return fetch(self.port, target, body)
            case "POST", "/api/v2/delete":
                return self._delete(query, json.loads(body))
            case "POST", "/query":
                return self._influxql(dict(parse_qsl(body.decode())))
        return _error(404, "not found", "not found")

    def _delete(self, query, asked):
        if "delete" not in self.may:
            return _error(403, "forbidden", "insufficient permissions to delete")
        if not re.fullmatch(f"{_TERM}( AND {_TERM})*", asked["predicate"]):
            return _error(400, "invalid", "the predicate takes only = and AND")
        names = {bucket["id"]: name for name, bucket in self.buckets.items()}
        if query["orgID"] != ORG or query["bucketID"] not in names:
            return _error(404, "not found", "bucket not found")
        tags = dict(re.findall(_TERM, asked["predicate"]))
        measurement = tags.pop("_measurement")
        # InfluxDB 1 deletes from every policy, so the `retention` tag stands for the bucket.
        terms = [*tags.items(), ("retention", names[query["bucketID"]].rpartition("_")[2])]
        where = " AND ".join(f"\"{name}\" = '{value}'" for name, value in terms)
        span = f"time >= '{asked['start']}' AND time <= '{asked['stop']}'"
        self.query(f'DELETE FROM "{measurement}" WHERE {where} AND {span}')
        return 204, b""

    def _influxql(self, form):
        result = {"statement_id": 0}
        if form["q"].startswith("SELECT"):
            return fetch(self.port, "/query", form)
        if form["q"].startswith("SHOW RETENTION POLICIES"):
            result["series"] = [{"values": [[name.split("/")[1], "0s"] for name in self.buckets]}]
        elif not form["q"].startswith("DELETE"):
            result["error"] = "not implemented: CREATE DATABASE"
        return 200, {"results": [result]}
