"""Model + Draws → Fit, and what one asks of it."""

from .fit import Fit
from .priors import prior_problems

__all__ = ["Fit", "prior_problems"]
