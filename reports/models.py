"""Being removed: import from reports.usage.model or reports.analysis.model."""

from agentteam.reports.analysis.model import *  # noqa: F403
from agentteam.reports.usage.model import *  # noqa: F403
