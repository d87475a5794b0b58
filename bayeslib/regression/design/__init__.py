"""Formula + table → Design: the arrays of a regression, and the way to encode new rows."""

from .build import Design, Rows, build_design
from .groups import Grouping
from .messages import listing, warn
from .response import Transform

__all__ = ["Design", "Grouping", "Rows", "Transform", "build_design", "listing", "warn"]
