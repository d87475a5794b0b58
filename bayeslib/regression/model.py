"""The model that both samplers share: a design, and a prior for every parameter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from ..priors import Prior, exponential, lkj, normal
from .covariance import pairs, sds_and_correlations
from .design import Design

CENTERED = "Intercept_centered"
# A default prior's sd, in spreads of the response for each spread of the column.
WIDTH = 2.5


@dataclass(frozen=True)
class Draws:
    """Values of the population parameters, one row for each draw."""

    beta: np.ndarray
    sigma: np.ndarray
    root: np.ndarray  # root @ root.T is the covariance of the effects of the whitened Z


@dataclass(frozen=True, eq=False)
class Model:
    """y = Xβ + Zb + ε, with each group's b ~ N(0, Σ) and ε ~ N(0, σ²)."""

    design: Design
    coefficient_priors: dict[str, Prior]  # independent priors on the entries of contrasts @ β
    scale_priors: dict[str, Prior]  # σ, unless it is known, and then the sds
    cor_priors: dict[str, Prior]  # one LKJ prior, or none
    sources: dict[str, str]
    sigma: float | None  # its value, when it is known
    whitener: np.ndarray  # Z = (orthogonal columns with a mean square of 1) @ whitener
    frame: np.ndarray  # the sd and LKJ priors are on the covariance of frame @ b

    @property
    def priors(self) -> dict[str, Prior]:
        """Every prior, by its key."""
        return self.coefficient_priors | self.scale_priors | self.cor_priors

    @property
    def effect_count(self) -> int:
        """The number of effects that each group has."""
        return len(self.whitener)

    @property
    def is_orthogonalised(self) -> bool:
        """Whether the sd and LKJ priors are on other effects than the reported ones."""
        return not np.allclose(self.frame, np.eye(self.effect_count), rtol=0, atol=1e-12)

    @property
    def eta(self) -> float:
        """The LKJ prior's parameter."""
        return next((prior.parameters["eta"] for prior in self.cor_priors.values()), 1.0)

    @property
    def contrasts(self) -> np.ndarray:
        """The matrix that takes β to the quantities that have priors."""
        if CENTERED in self.coefficient_priors:
            return centering(self.design)
        return np.eye(len(self.design.names))

    @property
    def shared_terms(self) -> np.ndarray:
        """The matrix that takes β to the population's value of each group-level effect."""
        effects = self.design.groups.names if self.design.groups else ()
        return np.array([[e == name for name in self.design.names] for e in effects], dtype=float)

    def reported(self, draws: Draws) -> dict[str, np.ndarray]:
        """Return the draws of each row of the summary."""
        named = dict(zip(self.design.names, draws.beta.T, strict=True))
        if self.sigma is None:
            named["sigma"] = draws.sigma
        spreads = np.hstack(sds_and_correlations(np.linalg.inv(self.whitener) @ draws.root))
        sd_names, cor_names = covariance_names(self.design)
        return named | dict(zip(sd_names + cor_names, spreads.T, strict=True))


def centering(design: Design) -> np.ndarray:
    """Return the matrix that moves β's intercept to average predictors."""
    matrix = np.eye(len(design.names))
    if design.has_intercept:
        matrix[0, 1:] = design.means[1:-1]
    return matrix


def covariance_names(design: Design) -> tuple[list[str], list[str]]:
    """Name the group-level sds, and the correlations."""
    if design.groups is None:
        return [], []
    group, names = design.groups.name, design.groups.names
    return (
        [f"sd({name}|{group})" for name in names],
        [f"cor({names[a]},{names[b]}|{group})" for a, b in pairs(len(names))],
    )


def response_spread(design: Design) -> float:
    """Return sd(y), or the residuals' size where a model with no intercept leaves more."""
    squares = np.sum(design.R[:, -1] ** 2)
    if not design.has_intercept:
        squares = max(np.var(design.y) * len(design.y), design.R[-1, -1] ** 2)
    return float(np.sqrt(squares / max(len(design.y) - 1, 1)))


def build_model(
    design: Design, typed: Mapping[str, Prior], sigma: float | None = None, autoscale: bool = False
) -> Model:
    """Check the typed priors, and give every other parameter its default."""
    spread = response_spread(design)
    coefficients = _default_coefficient_priors(design, spread, "Intercept" not in typed)
    scales = {"sigma": exponential(1 / spread)} if sigma is None else {}
    sd_names, cor_names = covariance_names(design)
    cors = {f"cor({design.groups.name})": lkj(1)} if design.groups and cor_names else {}
    _check_typed(typed, design, [*scales, *sd_names], list(cors))

    whitener = np.empty((0, 0))
    if design.groups:
        whitener = np.linalg.qr(design.groups.Z, mode="r") / np.sqrt(len(design.y))
        whitener *= np.sign(whitener.diagonal())[:, None]
    # Priors on orthogonalised columns don't depend on where a column's zero lies. A typed
    # prior is on the effects as reported, and the other sds must then widen to stay weak.
    orthogonal = len(sd_names) > 1 and not any(key in typed for key in [*sd_names, *cors])
    frame = whitener / whitener.diagonal()[:, None] if orthogonal else np.eye(len(sd_names))
    widths = spread * np.linalg.norm(frame @ np.linalg.inv(whitener), axis=1)
    scales |= {name: exponential(1 / width) for name, width in zip(sd_names, widths, strict=True)}

    sources = dict.fromkeys(coefficients | scales | cors, "default")
    if orthogonal:
        sources |= dict.fromkeys([*sd_names, *cors], "default, on orthogonalised columns")
    factors = _autoscale_factors(design) if autoscale else {}
    for key, prior in typed.items():
        kind = next(kind for kind in (coefficients, scales, cors) if key in kind)
        kind[key] = prior.widened(factors[key]) if key in factors else prior
        sources[key] = "typed, autoscaled" if key in factors else "typed"
    return Model(design, coefficients, scales, cors, sources, sigma, whitener, frame)


def _default_coefficient_priors(design: Design, spread: float, centered: bool) -> dict[str, Prior]:
    rows, keys, means = len(design.y), list(design.names), design.means
    inverse = solve_triangular(design.R[:-1, :-1], np.eye(len(keys)))
    # The length of a row of R⁻¹ is one over what the other columns leave of that column.
    sds = WIDTH * spread * np.sqrt(rows) * np.linalg.norm(inverse, axis=1)
    if design.has_intercept:
        centres = np.r_[means[-1], np.zeros(len(keys) - 1)]
        keys[0] = CENTERED if centered else "Intercept"
    else:
        # The least-squares fit to a response that is ȳ in every row.
        centres = inverse @ (inverse.T @ means[:-1]) * rows * means[-1]
    return dict(zip(keys, map(normal, centres, sds), strict=True))


def _autoscale_factors(design: Design) -> dict[str, float]:
    """rstanarm's rescaling, which has no rule for a raw intercept or a group-level sd."""
    sd_y = float(np.std(design.y, ddof=1))
    factors = {CENTERED: sd_y, "sigma": sd_y}
    for name, column in list(zip(design.names, design.X.T, strict=True))[design.has_intercept :]:
        factors[name] = sd_y / float(np.std(column, ddof=1) or abs(column[0]))
    return factors


def _check_typed(
    typed: Mapping[str, Prior], design: Design, scales: list[str], cors: list[str]
) -> None:
    keys = [*[CENTERED] * design.has_intercept, *design.names, *scales, *cors]
    for key, prior in typed.items():
        if key not in keys:
            hint = ""
            if key == "sigma":
                hint = " Since sigma= fixes σ, it takes no prior."
            elif key in covariance_names(design)[1]:
                hint = f" Correlations take bl.lkj(eta), under the key {cors[0]!r}."
            raise ValueError(f"No parameter takes a prior named {key!r}. Valid keys: {keys}.{hint}")
        if not isinstance(prior, Prior):
            raise TypeError(
                f"The prior for {key!r} must be one such as bl.normal(0, 1), "
                f"not a {type(prior).__name__}."
            )
        if (key in cors) != (prior.family == "lkj"):
            others = "normal, student_t, half_normal, exponential, gamma or inv_gamma"
            raise ValueError(
                f"{key!r} cannot take {prior}: its prior must be "
                f"{'lkj' if key in cors else others}."
            )
    if design.has_intercept and CENTERED in typed and "Intercept" in typed:
        raise ValueError(f"Give a prior for 'Intercept' or for {CENTERED!r}, not for both.")
