"""Model + Draws → Fit, and what one asks of it."""

from .comparison import compare
from .fit import Fit
from .priors import prior_problems

__all__ = ["Fit", "compare", "prior_problems"]
