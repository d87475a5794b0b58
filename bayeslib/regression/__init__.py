"""Bayesian linear regression in one line: formula → design → model → sampler → fit."""

from .api import regress
from .fit import Fit

__all__ = ["Fit", "regress"]
