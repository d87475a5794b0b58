"""The engine for the other families, which sums a log density over the rows at every point."""

from ..model import Model
from ..model.families import NORMAL
from . import target
from .draws import Draws, Request
from .quadrature import QuadratureLikelihood
from .row_sums import RowLikelihood
from .threads import single_threaded_blas

MAX_ROWS = 2_000_000


def serves(model: Model) -> bool:
    """Any family without groups, and a discrete one with a random intercept."""
    terms = [grouping.names for grouping in model.design.groupings]
    # A Student-t integrand can have several peaks, where the quadrature expects one.
    fits = not terms or (terms == [("Intercept",)] and model.family.is_discrete)
    return fits and model.family is not NORMAL and len(model.design.y) <= MAX_ROWS


def sample(model: Model, request: Request) -> Draws:
    """Sample the coefficients and the scales together."""
    kind = QuadratureLikelihood if model.groups else RowLikelihood
    with single_threaded_blas():
        return target.sample(model, kind(model, request.restriction), request)
