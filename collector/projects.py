"""Giving each project the name under which its usage is reported.

A project is named after its folder. The first project with a name keeps it, and a later one gets
a short keyed suffix, as in `api-3fa2`. A name that was given never changes, except through the
`projects` setting. The state holds only keyed hashes of folders.
"""

import os
import zlib
from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from agentteam.core.model.observation import Observation
from agentteam.runtimes.logs.decode_context import DecodeContext
from agentteam.runtimes.logs.jobs import Cursor, Decoded, Job
from agentteam.runtimes.logs.project import Project, normalized, project_of

_SUFFIX_CHARACTERS = 4


class NamedProject(Struct, array_like=True):
    """What is known about the project that holds a name."""

    folder_name: str
    located: bool  # False while only worktrees of it have been seen
    remote: int  # a keyed hash of its repository's URL, or 0
    had_name: bool = False  # a release that kept no projects counted it under this name
    log: int = 0  # a keyed hash of the path of its latest log, which says what its folder is
    log_changed: int = 0


class ProjectTable(Struct):
    """The names that have been given. The state stores this."""

    projects: dict[str, NamedProject] = {}  # by given name, oldest first
    names: dict[int, str] = {}  # the given name, by the key of each folder that was seen
    # The renames that stored calls have. None if those calls need naming again in any case.
    applied: dict[str, str] | None = {}


class Projects:
    """Names projects as logs and launches show them, and applies the `projects` setting.

    Whoever holds this saves `table` when `changed` is set, and passes every stored call through
    `apply` when `history_is_stale`.
    """

    def __init__(self, table: ProjectTable, setting: Mapping[str, str], ctx: DecodeContext) -> None:
        self.table, self.changed = table, False
        self._ctx = ctx
        self._new_names = {key: name for key, name in setting.items() if not _is_folder(key)}
        self._new_names_by_folder: dict[int, str] = {}
        for key, name in setting.items():
            if _is_folder(key):
                folder = normalized(os.path.expanduser(key))
                for spelling in (folder, project_of(folder).folder):
                    self._new_names_by_folder[ctx.project(spelling)] = name
        self._folders: dict[str, str] = {}  # by given name; "" if no log says it any more
        self._resolve_renames()

    @property
    def history_is_stale(self) -> bool:
        return self.table.applied != self._renames

    def note_history_renamed(self) -> None:
        self.table.applied, self.changed = dict(self._renames), True

    def name_of(self, call: Observation) -> str:
        """Return the name under which a call's project is reported."""
        given = self.table.names.get(call.project, call.agent)
        return self._renames.get(given, given)

    def apply(self, call: Observation, before: Observation | None) -> None:
        """Put a call under its project's name. `before` is the call as it is stored, if it is."""
        given = self.table.names.get(call.project, call.agent)
        name = self._renames.get(given, given)
        # A launch that was named after this project follows the project's name.
        if call.named and call.named in (given, before and before.agent):
            call.named = name
        if name != given and not call.project:  # keep its name, so that the rename can be undone
            call.project = _key_of_name(given)
            self.table.names[call.project], self.changed = given, True
        call.agent = name

    def name_of_launch(self, cwd: str) -> str:
        """Return the name for a launch that was started in a folder and given no Agent."""
        given = self._admit(project_of(cwd), had_name=False)
        self._resolve_renames()
        return self._renames.get(given, given)

    def name_of_folder(self, cwd: str) -> str:
        """Return the name that a folder's usage has, or would get. Nothing is stored."""
        project = project_of(cwd)
        given = self._known_name(project) or self._same_repository(project)
        if not given and (given := project.name) in self.table.projects:
            given = self._with_suffix(given, project.folder)
        return self._renames.get(given, given)

    def learn(
        self, batch: Iterable[tuple[Job, Decoded]], stored: Callable[[int], Observation | None]
    ) -> None:
        """Name the projects in logs that were just read. `stored` looks up a call by its key."""
        found = [
            (self._rank(project, decoded.observations, stored), project, job)
            for job, decoded in batch
            for project in decoded.projects
            if project.folder
        ]
        for (is_new, _, _), project, job in sorted(found, key=lambda entry: entry[0]):
            name = self._admit(project, had_name=not is_new)
            named, changed = self.table.projects[name], job.signature[2]
            if project.located == named.located and changed > named.log_changed:
                named.log, named.log_changed, self.changed = self._ctx.hash(job.path), changed, True
                self._folders[name] = project.folder
        if found:
            self._resolve_renames()

    def folders(
        self, logs: Iterable[tuple[str, str]], read: Callable[[Job], Decoded]
    ) -> dict[str, str]:
        """Return the folder of each reported name, for local reports. Merged folders are listed.

        `logs` has the runtime and path of every log. The state holds no folder, so this reads the
        start of each project's latest log, once. A project whose logs are gone is left out.
        """
        projects = self.table.projects
        if missing := projects.keys() - self._folders.keys():
            wanted = {projects[name].log for name in missing}
            for runtime, path in logs:
                if self._ctx.hash(path) in wanted:
                    job = Job(runtime, path, (0, 0, 0), Cursor(), False, projects_only=True)
                    for project in read(job).projects:
                        if (name := self._known_name(project)) in missing:
                            self._folders[name] = project.folder
            self._folders = dict.fromkeys(missing, "") | self._folders
        listed: dict[str, list[str]] = {}
        for given, folder in self._folders.items():
            if folder:
                listed.setdefault(self._renames.get(given, given), []).append(folder)
        return {name: ", ".join(sorted(folders)) for name, folders in listed.items()}

    def _rank(
        self,
        project: Project,
        calls: list[Observation],
        stored: Callable[[int], Observation | None],
    ) -> tuple[bool, bool, int]:
        """Order projects for naming: one that had the name before, main folders, the oldest."""
        key = self._ctx.project(project.folder)
        first = next((call for call in calls if call.project == key and call.kind != "none"), None)
        before = first and stored(first.key)
        had_name = (
            before is not None
            and before.project <= 0
            and self.table.names.get(before.project, before.agent) == project.name
        )
        return not had_name, not project.located, first.at if first else self._ctx.now

    def _known_name(self, project: Project) -> str:
        """Return the name that a project was given, or "".

        The session's own folder is asked first: it still tells once its worktree is removed.
        """
        names, key = self.table.names, self._ctx.project
        return names.get(key(project.cwd)) or names.get(key(project.folder), "")

    def _admit(self, project: Project, *, had_name: bool) -> str:
        """Return a project's given name. A new project gets one."""
        table = self.table
        remote = self._remote_key(project)
        name = self._known_name(project) or self._same_repository(project)
        if not name:
            holder = table.projects.get(name := project.name)
            if holder is not None and had_name and not holder.had_name:
                self._move_aside(name)
            elif holder is not None:
                name = self._with_suffix(name, project.folder)
            table.projects[name] = NamedProject(project.name, project.located, remote)
        named = table.projects[name]
        keys = {self._ctx.project(project.folder), self._ctx.project(project.cwd)} - {0}
        is_news = (remote and not named.remote) or (had_name and not named.had_name)
        if new_keys := keys - table.names.keys():
            table.names |= dict.fromkeys(new_keys, name)
            if project.located and not named.located:
                named.located, named.log_changed = True, 0
        if new_keys or is_news:
            named.remote, named.had_name = named.remote or remote, named.had_name or had_name
            self.changed = True
        return name

    def _same_repository(self, project: Project) -> str:
        """Return the name of the project that a new folder is a worktree or clone of, if any."""
        possible, remote = "", self._remote_key(project)
        for name, known in self.table.projects.items():
            is_namesake = known.folder_name == project.name
            is_worktree = not (known.located and project.located)
            if remote and known.remote:
                if remote == known.remote and (is_namesake or is_worktree):
                    return name
            elif is_namesake and is_worktree:
                possible = possible or name
        return possible

    def _remote_key(self, project: Project) -> int:
        return self._ctx.hash(f"remote {project.remote.casefold()}") if project.remote else 0

    def _with_suffix(self, name: str, identity: str) -> str:
        digest = self._ctx.key.digest(f"project {identity}")
        suffixed = (f"{name}-{digest[:size]}" for size in range(_SUFFIX_CHARACTERS, len(digest)))
        return next(name for name in suffixed if name not in self.table.projects)

    def _move_aside(self, name: str) -> None:
        """Free a name for the project that had it before an upgrade, and whose logs came later."""
        table = self.table
        keys = [key for key, given in table.names.items() if given == name and key > 0]
        moved = self._with_suffix(name, str(keys))
        table.projects[moved] = table.projects.pop(name)
        table.names |= dict.fromkeys(keys, moved)
        table.applied = None
        self._folders.pop(name, None)

    def _resolve_renames(self) -> None:
        names = self.table.names
        by_folder = {names[k]: new for k, new in self._new_names_by_folder.items() if k in names}
        self._renames = self._new_names | by_folder


def _is_folder(key: str) -> bool:
    """Tell a folder from a name, in a key of the setting. No project's name has a slash."""
    return key == "~" or "/" in key or "\\" in key


def _key_of_name(name: str) -> int:
    """Return a key for calls whose folder is unknown. It is negative, as no folder's key is."""
    return -1 - zlib.crc32(name.encode("utf-8", "replace"))
