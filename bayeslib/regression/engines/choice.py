"""Choose the engine for a model."""

from ..model import Model
from . import normal, nuts, rowwise
from .draws import Draws, Request

ENGINES = [("numpy", normal), ("numpy", rowwise), ("pymc", nuts)]
MAX_CHAINS = 100
MAX_NUMBERS = 20_000_000  # chains × draws × parameters


def sample(model: Model, request: Request, sampler: str = "auto") -> tuple[str, Draws]:
    """Try the engines that serve the model, until one trusts its draws. Name it, and give them."""
    if sampler not in ("auto", "numpy", "pymc"):
        raise ValueError(f"sampler must be 'auto', 'numpy' or 'pymc', not {sampler!r}")
    most = MAX_NUMBERS // max(len(model.priors), 5)
    if request.chains > MAX_CHAINS or request.chains * request.draws > most:
        raise ValueError(
            f"The limit is {MAX_CHAINS} chains and, for this model, {most:,} draws in all. "
            "A few thousand draws serve most purposes; for more, pool fits with different seeds."
        )
    able = [(name, e) for name, e in ENGINES if sampler in ("auto", name) and e.serves(model)]
    if not able and sampler == "numpy" and nuts.serves(model):
        raise ValueError("The NumPy sampler does not serve this model. Use sampler='auto'.")
    if not able:
        raise ValueError(
            f"This model is too large. The limit is {nuts.MAX_ROWS:,} rows and "
            f"{nuts.MAX_GROUP_EFFECTS:,} group effects for one that needs PyMC, and "
            f"{rowwise.MAX_ROWS:,} rows for any family but the Normal. Fit a random sample of "
            "the rows or groups, or simplify the grouping terms."
        )
    for name, engine in able:
        result = name, engine.sample(model, request)
        if request.is_rough or not result[1].doubts:
            break
    return result
