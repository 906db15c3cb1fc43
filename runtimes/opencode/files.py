"""OpenCode's older store: a JSON file for each session, message and part, under `storage/`."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from agentteam.core import limits
from agentteam.core.decoding import decode_json
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Decoded, Job
from agentteam.runtimes.logs.walk import Signature, Walker

from .decoder import SessionDecoder
from .records import Entry, Session, Times

_DEEPEST_AGENT = 32


class _SessionFile(msgspec.Struct):
    directory: str | None = None
    version: str = ""
    title: str | None = None
    project: str = msgspec.field(default="global", name="projectID")
    parent: str | None = msgspec.field(default=None, name="parentID")
    time: Times = msgspec.field(default_factory=Times)


class _ProjectFile(msgspec.Struct):
    worktree: str = ""


_session_file = msgspec.json.Decoder(_SessionFile)
_project_file = msgspec.json.Decoder(_ProjectFile)


def sessions(root: str, walker: Walker) -> Iterator[tuple[str, Signature]]:
    """Yield each session's folder of messages. A message is rewritten after each of its calls."""
    for folder in walker.entries(f"{root}/storage/message"):
        if found := [signature for _, signature in walker.files(folder.path, ".json")]:
            yield folder.path, (len(found), sum(s[1] for s in found), max(s[2] for s in found))


def read(job: Job, ctx: DecodeContext) -> Decoded:
    """Decode one session, from its folder of messages."""
    decoder = SessionDecoder(job, ctx)
    if job.projects_only:
        decoder.decode(_session_in(Path(job.path), ctx), (), detailed=False)
    else:
        decode_folder(job.path, decoder, ctx, detailed=job.detailed)
    return decoder.finish()


def decode_folder(
    path: str, decoder: SessionDecoder, ctx: DecodeContext, *, detailed: bool
) -> None:
    folder = Path(path)
    parts = folder.parents[1] / "part"
    entries = (
        Entry(file.stem, _content(file), [_content(part) for part in _listed(parts / file.stem)])
        for file in _listed(folder)
    )
    decoder.decode(_session_in(folder, ctx), entries, detailed=detailed)


def root_of(path: str) -> str:
    """Return the id of the session that the one in this folder works for, or its own."""
    storage, root = Path(path).parents[1], Path(path).name
    for _ in range(_DEEPEST_AGENT):
        if not (parent := _about(storage, root).parent):
            break
        root = parent
    return root


def session_file(path: str) -> str | None:
    """Return the file that describes the session whose messages are in a folder."""
    return next(map(str, _session_files(Path(path).parents[1], Path(path).name)), None)


def title_in(file: str) -> dict[str, str]:
    """Return the title in a session's file, under the session's id."""
    return {Path(file).stem: decode_json(_session_file, _content(Path(file)) or b"").title or ""}


def _session_in(folder: Path, ctx: DecodeContext) -> Session:
    about = _about(folder.parents[1], folder.name)
    return Session(
        id=folder.name,
        root=root_of(str(folder)) if about.parent else folder.name,
        folder=about.directory,
        version=about.version,
        created=ctx.time(about.time.created),
        repository=_repository(folder.parents[1], about.project),
    )


def _session_files(storage: Path, session_id: str) -> Iterator[Path]:
    return storage.glob(f"session/*/{glob.escape(session_id)}.json")


def _about(storage: Path, session_id: str) -> _SessionFile:
    for path in _session_files(storage, session_id):
        try:
            return decode_json(_session_file, _content(path) or b"")
        except ValueError:
            continue
    return _SessionFile()


def _repository(storage: Path, project: str) -> str:
    """Return a project's main folder. The project `global` holds sessions outside a repository."""
    if project == "global" or not project.isalnum():
        return ""
    try:
        content = _content(storage / "project" / f"{project}.json")
        return decode_json(_project_file, content or b"").worktree
    except (OSError, ValueError):
        return ""


def _listed(folder: Path) -> list[Path]:
    """List a folder's JSON files, oldest first: their ids sort by the time they were made."""
    names = sorted(os.listdir(folder)) if folder.is_dir() else []  # `glob` would hide an error
    return [folder / name for name in names if name.endswith(".json") and (folder / name).is_file()]


def _content(path: Path) -> bytes | None:
    return None if path.stat().st_size > limits.LOG_LINE_BYTES else path.read_bytes()
