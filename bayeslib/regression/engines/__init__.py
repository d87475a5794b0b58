"""Model → Draws. An engine is a module with ``serves(model)`` and ``sample(model, request)``."""

from .choice import sample
from .draws import Draws, Request, Restriction
from .progress import progress_bar
from .threads import single_threaded_blas

__all__ = ["Draws", "Request", "Restriction", "progress_bar", "sample", "single_threaded_blas"]
