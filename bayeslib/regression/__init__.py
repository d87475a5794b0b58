"""Bayesian regression in one line: design → model → engines → results."""

from .api import regress
from .results import Fit

__all__ = ["Fit", "regress"]
