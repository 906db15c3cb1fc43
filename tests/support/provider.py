"""A scripted model provider whose ledger is the truth that live tests compare reports with.

A job is one prompt and the replies to it. The prompt holds the job's number, so the provider
knows whose call it serves from the request alone, even when launches overlap.
"""

import json
import random
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.provider_protocols import PROTOCOLS, as_stream

SUBAGENT_MARK = "CANARY-SUBAGENT"


@dataclass
class Tool:
    name: str
    input: dict | str
    namespace: str | None = None


@dataclass
class Reply:
    tools: tuple[Tool, ...] = ()
    text: str = "CANARY-ANSWER on my way"
    extra_input: int = 0  # enough of it makes the runtime compact
    cached: bool = True
    held: threading.Event | None = None  # the reply waits for this


@dataclass
class Call:
    id: str
    origin: str
    input: int
    cache_read: int
    output: int
    request: dict


@dataclass
class Job:
    number: int
    script: dict[str, list[Reply]]
    calls: list[Call] = field(default_factory=list)  # those that were answered
    waiting: threading.Event = field(default_factory=threading.Event)  # a reply is being held

    @property
    def prompt(self):
        return f"CANARY-JOB-{self.number} do the work"

    @property
    def answer(self):
        return f"CANARY-FINISHED-{self.number}"

    def served(self, origin="root"):
        return [call for call in self.calls if call.origin == origin]


def origin_of(request, headers):
    """Tell whose call a request is from its messages and tools."""
    said = [json.dumps(message) for message in request["messages"] if message["role"] == "user"]
    opening = json.dumps(request.get("system") or request["messages"][0])[:250]
    if "summariz" in opening or re.search("detailed summary of|run out of context", said[-1]):
        return "compaction"
    if not request.get("tools") or "SUGGESTION MODE" in said[-1]:
        return "background"
    return "subagent" if any(SUBAGENT_MARK in text for text in said) else "root"


class Provider(ThreadingHTTPServer):
    """Serves on a listening socket that was made inside the runtimes' network namespace."""

    def __init__(self, listener):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.protocols = dict(PROTOCOLS)
        self.origin_of = origin_of
        self.jobs = []
        self.fetched = []  # the paths of GET requests, which all fail
        self._random = random.Random(3)
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def job(self, *root, subagent=()):
        """After its scripted replies, a job is answered with `Job.answer`."""
        self.jobs.append(Job(len(self.jobs), {"root": list(root), "subagent": list(subagent)}))
        return self.jobs[-1]

    def answer(self, protocol, body, headers):
        request = json.loads(body)
        origin = self.origin_of(request, headers)
        # A resumed session also holds the prompts of earlier jobs.
        job = self.jobs[max(map(int, re.findall(rb"CANARY-JOB-(\d+)", body)), default=-1)]
        with self._lock:
            last_words = {"root": job.answer, "compaction": f"<summary>{job.prompt}</summary>"}
            script = job.script.get(origin)
            reply = script.pop(0) if script else Reply(text=last_words.get(origin, "CANARY-ASIDE"))
            cache_read = self._random.randint(5000, 9000) * reply.cached
            call = Call(
                id=f"msg_{self._random.getrandbits(80):020x}",
                origin=origin,
                input=cache_read + self._random.randint(20_000, 24_000) + reply.extra_input,
                cache_read=cache_read,
                output=self._random.randint(50, 900),
                request=request,
            )
        if reply.held:
            job.waiting.set()
            reply.held.wait()
        job.calls.append(call)
        events = protocol(call, reply, request.get("model"))
        return call.id, events if isinstance(events, bytes) else as_stream(events)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetched.append(self.path)
        self.send_error(503)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        protocol = next((p for end, p in self.server.protocols.items() if path.endswith(end)), None)
        if protocol is None:
            self.send_error(404)
            return
        call_id, stream = self.server.answer(protocol, body, self.headers)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(stream)))
        self.send_header("request-id", f"req_{call_id}")
        self.end_headers()
        self.wfile.write(stream)

    def handle(self):
        with suppress(ConnectionError):  # tests interrupt and kill runtimes
            super().handle()

    def log_message(self, *_):
        pass
