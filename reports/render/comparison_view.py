"""The comparison's view, under the name that `compare` still uses."""

from .views.comparison import ROWS
from .views.comparison import comparison_document as comparison_parts

__all__ = ["ROWS", "comparison_parts"]
