"""Design + family + priors → Model."""

from .building import build_model, with_default_priors
from .model import CENTERED, GroupPrior, Model

__all__ = ["CENTERED", "GroupPrior", "Model", "build_model", "with_default_priors"]
