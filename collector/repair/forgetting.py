"""Stops following a folder of logs, and takes its usage back."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from agentteam.collector.counting.recorder import CallRecorder
from agentteam.collector.sources.cursors import Sources
from agentteam.collector.sources.roots import usual_roots
from agentteam.collector.state.provenance import NO_REVISION, SessionRevision
from agentteam.core.errors import InputError
from agentteam.core.model.observation import FORGOTTEN


class Forgotten(NamedTuple):
    """What forgetting a folder took back."""

    folders: list[str]
    sessions: int
    input: int
    output: int


def forget_folder(
    recorder: CallRecorder, sources: Sources, folder: str, environment: Mapping[str, str]
) -> tuple[list[str], int]:
    """Forget the followed folders at or below `folder`. Returns them, and a count of sessions.

    A session that other logs hold too is only marked here: the next pass reads those logs again,
    and takes back what they lack.
    """
    state, folder = recorder.state, os.path.normpath(folder)

    def is_below(root: str) -> bool:
        return f"{os.path.realpath(root)}/".startswith(f"{os.path.realpath(folder).rstrip('/')}/")

    if any(is_below(root) for _, root in sources.followed.configured()):
        raise InputError(f"{folder} is under `sources` in tsdb.yaml; remove it there first")
    if any(is_below(root) and os.path.exists(root) for _, root in usual_roots(environment)):
        raise InputError(f"{folder} holds a runtime's usual logs, which are always followed")
    roots = sources.followed.unlearn(is_below)
    held: dict[int, set[int]] = {}
    for root in {folder, *roots}:
        for session, logs in state.session_sources.remove_root(recorder.ctx.hash(root)).items():
            held.setdefault(session, set()).update(logs)
    if not roots and not held:
        raise InputError(f"{folder} is not followed; `agentteam token doctor` lists what is")
    for session, logs in held.items():
        is_shared = bool(state.session_sources.of_session(session))
        for call in recorder.observations.of_session(session):
            if not is_shared:
                recorder.withdraw(call)
            elif call.source in logs:
                recorder.observations.replace(replace(call, source=FORGOTTEN, revision=NO_REVISION))
        if is_shared:
            state.session_sources.set_revision(session, SessionRevision(NO_REVISION))
        else:
            state.snapshots.remove(session)
            state.lineages.remove(session)
    # Any other log may have a copy of a call that was just taken back.
    for source, (cursor, _) in list(state.cursors.by_source.items()) if held else ():
        state.cursors.set(source, cursor, NO_REVISION)
    return [root for root in roots if os.path.exists(root)] or [folder], len(held)
