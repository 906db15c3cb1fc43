"""Naming an Agent after its project's folder."""

from .project import project_of


def agent_of(cwd: str) -> str:
    return project_of(cwd).name
