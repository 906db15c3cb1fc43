"""Kimi's kinds of usage record, for `test_conformance.py`."""

import hashlib
import json

from support.logs import kimi_path, kimi_step, ms


def usage_records(machine, records):
    machine.write(".kimi-code/sessions/wd_site_0123456789ab/session_1/state.json", '{"cwd": "/s"}')
    steps = [kimi_step(f"step {n}", n, counts) for n, counts in enumerate(records, 1)]
    machine.write(kimi_path(), [line for step in steps for line in step])


def status_updates(machine, records):
    names, log = ("input_other", "input_cache_read", "input_cache_creation", "output"), []
    for n, counts in enumerate(records, 1):
        payload = {"token_usage": dict(zip(names, counts, strict=True)), "message_id": f"m{n}"}
        message = {"type": "StatusUpdate", "payload": payload}
        log.append({"timestamp": ms(n) / 1000, "message": message})
    machine.write(".kimi/kimi.json", json.dumps({"work_dirs": [{"path": "/s"}]}))
    machine.write(f".kimi/sessions/{hashlib.md5(b'/s').hexdigest()}/s/wire.jsonl", log)


SAMPLES = {"`usage.record`": usage_records, "`StatusUpdate`": status_updates}
