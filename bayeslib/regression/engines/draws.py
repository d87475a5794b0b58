"""What an engine is asked, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...probabilities import Estimate
from ..model import CENTERED, Model
from ..model.covariance import sds_and_correlations

# Takes a grouping term's number, codes of fitted groups and a stride, and gives effects × groups ×
# every stride-th draw of b. A group's draws don't depend on which others are asked for.
type Deviations = Callable[[int, np.ndarray, int], np.ndarray]


@dataclass(frozen=True, eq=False)
class Restriction:
    """The part of the parameter space where ``lower ≤ weights @ β ≤ upper``.

    It is one row with an interval, or any number of rows with equal bounds.
    """

    weights: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True, eq=False)
class Request:
    """How to sample. `progress` is told of steps that are planned, and of steps that are done."""

    chains: int
    draws: int
    rng: np.random.Generator
    progress: Callable[..., object] = lambda planned=0, done=0: None
    restriction: Restriction | None = None
    is_rough: bool = False  # whether the first run will do, however poor


@dataclass(frozen=True, eq=False)
class Draws:
    """Values of a model's parameters: one row for each draw, chain after chain."""

    beta: np.ndarray
    own: dict[str, np.ndarray]  # the family's own parameters, known ones too
    roots: tuple[np.ndarray, ...]  # for each grouping term, root @ root.T is its Σ
    deviations: Deviations | None = None  # None for draws from the prior, which saw no group
    evidence: Estimate | None = None  # the marginal likelihood
    diverging: np.ndarray | None = None
    doubts: tuple[str, ...] = ()  # the engine's reasons to distrust these draws

    def reported(self, model: Model) -> dict[str, np.ndarray]:
        """Return the draws of each row of the summary."""
        named = dict(zip(model.design.names, self.beta.T, strict=True))
        named |= {name: self.own[name] for name in model.own_priors}
        for group, root in zip(model.groups, self.roots, strict=True):
            sds, correlations = sds_and_correlations(root)
            named |= zip(group.sds, sds.T, strict=True)
            named |= zip(group.correlation_names, correlations.T, strict=False)
        return named

    def by_name(self, model: Model) -> dict[str, np.ndarray]:
        """Return those, and the centred intercept if there is one."""
        weights = model.weights(CENTERED)
        return self.reported(model) | ({} if weights is None else {CENTERED: self.beta @ weights})
