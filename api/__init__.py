"""The Python API: launches for orchestrators, and reports as pandas frames for notebooks."""

from agentteam.core.errors import InputError, ProductError

from .frames import AnalysisFrames, analysis_frames, usage_frame
from .launches import Launch, NotRecordedWarning

__all__ = [
    "AnalysisFrames",
    "InputError",
    "Launch",
    "NotRecordedWarning",
    "ProductError",
    "analysis_frames",
    "usage_frame",
]
