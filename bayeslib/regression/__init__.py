"""Bayesian regression in one line: design → model → engines → results."""

from .api import regress
from .results import Fit, compare

__all__ = ["Fit", "compare", "regress"]
