"""Reading a log that its runtime rewrites whole, such as one JSON document per session."""

from collections.abc import Callable, Iterable

from agentteam.core import limits
from agentteam.core.model import quality

from .decode_context import DecodeContext
from .decoder import DecoderFactory
from .fields import ODD_RECORD
from .jobs import Decoded, Job


def read_document(
    kind: DecoderFactory,
    split: Callable[[bytes], Iterable[bytes]],
    job: Job,
    ctx: DecodeContext,
) -> Decoded:
    """Decode the whole file, with a new decoder each time.

    `split` cuts the file into the JSON of its records, so that one bad record costs only itself.
    Calls that were read before have the same keys, and so the collector counts them once.
    """
    log = kind(job, ctx, None)
    with open(job.path, "rb") as file:
        document = file.read(limits.LOG_LINE_BYTES + 1)
    if len(document) > limits.LOG_LINE_BYTES:
        log.skip(job.path, quality.TOO_LARGE)
    elif document.strip():
        try:
            records = list(split(document))
        except ODD_RECORD:  # perhaps caught in the middle of a write; the next pass tries again
            return Decoded(job.cursor, problem="it is cut short, or not in a known format")
        for record in records:
            log.take_one(record)
    log.decoded.cursor.version, log.decoded.cursor.skipped = log.state.version, log.skipped
    return log.decoded
