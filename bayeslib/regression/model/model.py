"""The model that every engine shares: a design, a family, and a prior for every parameter."""

from dataclasses import dataclass

import numpy as np

from ...priors import Prior
from ..design import Design, Grouping
from .covariance import pairs
from .families import Family
from .least_squares import LeastSquares

CENTERED = "Intercept_centered"


@dataclass(frozen=True, eq=False)
class GroupPrior:
    """The prior on one grouping term's covariance Σ, where each group's b ~ N(0, Σ)."""

    grouping: Grouping
    sds: dict[str, Prior]
    lkj: dict[str, Prior]  # one prior for all correlations, or none
    whitener: np.ndarray  # Z = (orthogonal columns with a mean square of 1) @ whitener
    rotation: np.ndarray  # the priors are on the covariance of rotation @ b

    @property
    def is_orthogonalised(self) -> bool:
        """Whether the priors are on other effects than the reported ones."""
        return not np.allclose(self.rotation, np.eye(len(self.sds)), rtol=0, atol=1e-12)

    @property
    def eta(self) -> float:
        """The LKJ prior's parameter."""
        return next((prior.parameters["eta"] for prior in self.lkj.values()), 1.0)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The pairs of effects that are correlated."""
        return pairs(len(self.sds)) if self.lkj else []

    @property
    def shapes(self) -> np.ndarray:
        """Under LKJ the partial correlations are independent Beta(a, a) on (-1, 1): each a."""
        return np.array([self.eta + (len(self.sds) - 2 - first) / 2 for first, _ in self.pairs])

    @property
    def correlation_names(self) -> list[str]:
        """The correlations' rows in the summary."""
        names = self.grouping.names
        return [f"cor({names[a]},{names[b]}|{self.grouping.name})" for a, b in self.pairs]


@dataclass(frozen=True, eq=False)
class DataScales:
    """What a first look at the data found, on the scale of the linear predictor."""

    fit: LeastSquares
    spread: float  # of the response
    noise: float  # what least squares leaves of it
    estimate: np.ndarray  # of β
    separated: list[str]  # the coefficients that the data alone leave unbounded


@dataclass(frozen=True, eq=False)
class Model:
    """y ~ family(η), where η = offset + Xβ + each grouping term's Zb."""

    design: Design
    family: Family
    scales: DataScales
    coefficient_priors: dict[str, Prior]  # of each entry of contrasts @ β
    # Those of them that are Normal have the covariance normal_root @ normal_root.T. It ties the
    # defaults to each other, and leaves each typed prior independent.
    normal_root: np.ndarray
    own_priors: dict[str, Prior]  # of the family's own parameters
    known: dict[str, float]  # those of them that are fixed instead
    groups: tuple[GroupPrior, ...]
    sources: dict[str, str]

    @property
    def scale_priors(self) -> dict[str, Prior]:
        """The priors that are cut off at zero: the family's own, and then the sds."""
        return self.own_priors | {key: p for group in self.groups for key, p in group.sds.items()}

    @property
    def priors(self) -> dict[str, Prior]:
        """Every prior, by its key."""
        lkj = {key: prior for group in self.groups for key, prior in group.lkj.items()}
        return self.coefficient_priors | self.scale_priors | lkj

    @property
    def contrasts(self) -> np.ndarray:
        """The matrix that takes β to the quantities that have priors."""
        if CENTERED in self.coefficient_priors:
            return self.scales.fit.centering
        return np.eye(len(self.design.names))

    @property
    def to_beta(self) -> np.ndarray:
        """The inverse of `contrasts`."""
        return 2 * np.eye(len(self.design.names)) - self.contrasts

    @property
    def is_normal(self) -> np.ndarray:
        """Which coefficients have Normal priors."""
        return np.array([prior.family == "normal" for prior in self.coefficient_priors.values()])

    @property
    def normal_means(self) -> np.ndarray:
        """The means of those priors."""
        priors = self.coefficient_priors.values()
        return np.array([prior.parameters["mean"] for prior in priors if prior.family == "normal"])

    def is_typed(self, key: str) -> bool:
        """Tell whether the caller chose the prior of this key."""
        return self.sources.get(key, "").startswith("typed")

    def weights(self, name: str) -> np.ndarray | None:
        """Write a coefficient, or the centred intercept, as a row that multiplies β."""
        if name in self.design.names:
            return np.eye(len(self.design.names))[self.design.names.index(name)]
        if name == CENTERED and self.design.has_intercept:
            return self.scales.fit.centering[0]
        return None
