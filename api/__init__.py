"""The Python API: launches for orchestrators, and reports as pandas frames for notebooks."""

from agentteam.core.errors import InputError, ProductError

from .frames import (
    AnalysisFrames,
    ExplanationFrames,
    analysis_frames,
    explanation_frames,
    sessions_frame,
    usage_frame,
)
from .launches import Launch, NotRecordedWarning

__all__ = [
    "AnalysisFrames",
    "ExplanationFrames",
    "InputError",
    "Launch",
    "NotRecordedWarning",
    "ProductError",
    "analysis_frames",
    "explanation_frames",
    "sessions_frame",
    "usage_frame",
]
