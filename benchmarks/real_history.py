"""Write a large home folder by copying real sessions under fresh ids and recent dates.

    python benchmarks/real_history.py CASES OUT [--megabytes 450] [--days 60]

CASES holds folders, each with a `home.tar.xz` of Claude Code or Codex logs and a `truth.json` of
its totals. OUT/home gets the copies, and OUT/truth.json their input and output.
"""

import argparse
import json
import os
import random
import re
import tarfile
import zlib
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import Path

_UUID = re.compile(rb"(?<=[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)[0-9a-f]{12}")
_CALL_ID = re.compile(rb'"((?:msg|req|resp)_)(\w{8,})"')
_STAMP = re.compile(rb'(?<="timestamp":")\d{4}-\d\d-\d\d(?=T)')


def read_case(case):
    with tarfile.open(case / "home.tar.xz") as archive:
        return {
            member.name: archive.extractfile(member).read() for member in archive if member.isfile()
        }


def write_copy(files, out, number, last_day):
    """Write one case's files with ids of their own, shifted so that they end on `last_day`."""
    latest = max(stamp for content in files.values() for stamp in _STAMP.findall(content))
    shift = last_day - date.fromisoformat(latest.decode())

    @cache
    def fresh(old):
        return b"%04x%08x" % (number, zlib.crc32(old))

    @cache
    def shifted(day):
        return (date.fromisoformat(day.decode()) + shift).isoformat().encode()

    for name, content in files.items():
        name = _UUID.sub(lambda found: fresh(found[0]), name.encode()).decode()
        name = re.sub(r"(?<=/agent-)(?=[^/]*$)(a\w*?-)?", rf"\g<0>{number}", name)
        content = _UUID.sub(lambda found: fresh(found[0]), content)
        content = _CALL_ID.sub(rb'"\g<1>%d\2"' % number, content)
        content = _STAMP.sub(lambda found: shifted(found[0]), content)
        path = out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        day = max(_STAMP.findall(content), default=last_day.isoformat().encode()).decode()
        modified = datetime.fromisoformat(f"{day}T23:59Z").timestamp()
        os.utime(path, (modified, modified))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--megabytes", type=int, default=450)
    parser.add_argument("--days", type=int, default=60)
    args = parser.parse_args()
    cases = [
        (read_case(archive.parent), json.loads(archive.with_name("truth.json").read_text()))
        for archive in sorted(args.cases.glob("*/home.tar.xz"))
    ]
    rng, today = random.Random(1), datetime.now(UTC).date()
    truth, size, number = {"input": 0, "output": 0}, 0, 0
    while size < args.megabytes * 1e6:
        files, case_truth = cases[number % len(cases)]
        number += 1
        write_copy(files, args.out, number, today - timedelta(rng.randint(1, args.days)))
        size += sum(map(len, files.values()))
        for figure in truth:
            truth[figure] += case_truth["expected"][figure]
    (args.out / "truth.json").write_text(json.dumps(truth))
    print(f"{size / 1e6:.0f} MB in {number} copies: {truth}")


if __name__ == "__main__":
    main()
