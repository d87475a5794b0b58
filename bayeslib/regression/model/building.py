"""From a design to a model: check that the data can bear it, and give every parameter a prior."""

from collections.abc import Mapping

import numpy as np
from scipy.special import logsumexp

from ...priors import KINDS, Prior, exponential, lkj, normal
from ..design import Design, Grouping, listing
from .families import IDENTITY, LOG, Family
from .least_squares import ROUNDING, check_rank, least_squares, noise_within, split_by_group
from .likeliest import likeliest
from .model import CENTERED, DataScales, GroupPrior, Model
from .response import choose_family

# A default prior's sd, in spreads of the response for each spread of the column.
WIDTH = 2.5


def build_model(
    design: Design,
    typed: Mapping[str, Prior],
    family: str | None = None,
    sigma: float | None = None,
    autoscale: bool = False,
) -> Model:
    """Check the data and the typed priors, and give every other parameter its default."""
    chosen = choose_family(family, design, known_sigma=sigma is not None)
    known = {} if sigma is None else {"sigma": sigma}
    model = _with_priors(design, chosen, _look_at_data(design, chosen, sigma), known, {})
    if not typed:
        return model
    _check_typed(typed, model)
    factors = _autoscale_factors(model) if autoscale else {}
    typed = {key: prior.widened(factors.get(key, 1)) for key, prior in typed.items()}
    model = _with_priors(design, chosen, model.scales, known, typed)
    model.sources.update({key: "typed, autoscaled" for key in typed if key in factors})
    return model


def with_default_priors(model: Model) -> Model:
    """Return the same model without its typed priors."""
    return _with_priors(model.design, model.family, model.scales, model.known, {})


def _look_at_data(design: Design, family: Family, sigma: float | None) -> DataScales:
    names, rows, y = design.names, design.rows, design.y
    estimates_noise = family.link is IDENTITY and sigma is None
    for name in set(names) & set(family.typical(1)):
        raise ValueError(f"The term {name!r} clashes with a parameter of that name. Rename it.")
    if len(y) < len(names) + estimates_noise:
        raise ValueError(
            f"Too few rows: {len(y)} cannot estimate {'the noise and ' * estimates_noise}"
            f"{len(names)} coefficients ({listing(names)}). "
            f"At least {len(names) + estimates_noise} are needed."
        )
    if design.has_offset and family.link is IDENTITY:
        y = y - rows.offset
    fit = least_squares(rows.X, y, design.has_intercept)
    check_rank([*names, *[design.response] * estimates_noise], fit, design.has_intercept)
    # Counts, or several trials, can show more spread than chance gives. One yes or no cannot.
    noise_is_known = sigma is not None or family.link is LOG or rows.trials.max() > 1
    for grouping, Z, codes in zip(design.groupings, rows.Z, rows.codes, strict=True):
        _check_grouping(grouping, Z, noise_is_known)
        if estimates_noise:
            _check_noise_within(grouping, Z, codes, rows.X, y)

    if family.link is not IDENTITY:
        estimate, separated = likeliest(design, family, fit)
        return DataScales(fit, 1, 1, fit.uncentering @ estimate, separated)
    # A known σ counts as a scale of the data. Without an intercept, residuals can outgrow sd(y).
    spread = max(np.std(y) * len(y) ** 0.5, fit.R[-1, -1]) / max(len(y) - 1, 1) ** 0.5
    spread, noise = max(spread, sigma or 0), max(fit.residual_sd, sigma or 0)
    return DataScales(fit, spread, noise, fit.uncentering @ fit.centred_estimate, [])


def _check_grouping(grouping: Grouping, Z: np.ndarray, noise_is_known: bool) -> None:
    has_intercept = grouping.names[0] == "Intercept"
    if len(grouping.names) > has_intercept:
        fit = least_squares(Z, np.zeros(len(Z)), has_intercept)
        check_rank(grouping.names, fit, has_intercept)
    if len(grouping.labels) == len(Z) and not noise_is_known:
        raise ValueError(
            f"{grouping.name!r} has one row in every group, so differences between groups cannot "
            "be told from noise. Drop the grouping term."
        )


def _check_noise_within(
    grouping: Grouping, Z: np.ndarray, codes: np.ndarray, X: np.ndarray, y: np.ndarray
) -> None:
    # Noise in some of the rows settles it cheaply; only without any are all rows needed.
    some = np.argsort(codes, kind="stable")[: 20 * X.shape[1] + 100]
    for rows in (some, slice(None)):
        split = split_by_group(Z[rows], codes[rows], X[rows], y[rows])
        noise = noise_within(split.within, np.linalg.norm(X[rows], axis=0), split.spare)
        if noise is not None and noise > ROUNDING * np.sqrt(np.mean(y[rows] ** 2)):
            return
    if noise is not None:
        raise ValueError(
            f"The fit is exact within each group of {grouping.name!r}, which leaves no noise to "
            "estimate. If the response was measured once a group, keep one row for each and drop "
            "the grouping term."
        )


def _with_priors(
    design: Design,
    family: Family,
    scales: DataScales,
    known: dict[str, float],
    typed: Mapping[str, Prior],
) -> Model:
    coefficients, root = _coefficient_priors(design, family, scales, typed)
    defaults = family.default_priors(scales.noise)
    own = {key: typed.get(key, prior) for key, prior in defaults.items() if key not in known}
    terms = zip(design.groupings, design.rows.Z, strict=True)
    groups = tuple(_group_prior(grouping, Z, scales.noise, typed) for grouping, Z in terms)
    sources = dict.fromkeys(coefficients | own, "default")
    for group in groups:
        source = "default, on orthogonalised columns" if group.is_orthogonalised else "default"
        sources |= dict.fromkeys(group.sds | group.lkj, source)
    sources |= dict.fromkeys(typed, "typed")
    return Model(design, family, scales, coefficients, root, own, known, groups, sources)


def _coefficient_priors(
    design: Design, family: Family, scales: DataScales, typed: Mapping[str, Prior]
) -> tuple[dict[str, Prior], np.ndarray]:
    """Return each one's prior, and the root of the Normal ones' covariance.

    By default β ~ N(centres, WIDTH² spread² n (XᵀX)⁻¹) on centred columns, which says the same
    about predictions however the columns are coded.
    """
    fit, keys, level = scales.fit, list(design.names), _overall_level(design, family)
    root = WIDTH * scales.spread * np.sqrt(fit.rows) * fit.inverse
    if design.has_intercept:
        centres = np.r_[level, np.zeros(len(keys) - 1)]
        keys[0] = "Intercept" if "Intercept" in typed else CENTERED
    else:
        # The least-squares fit to a predictor that is at the overall level in every row.
        centres = fit.inverse @ (fit.inverse.T @ fit.means[:-1]) * fit.rows * level
    defaults = zip(keys, centres, np.linalg.norm(root, axis=1), strict=True)
    priors = {key: typed.get(key) or normal(centre, sd) for key, centre, sd in defaults}

    normals = {key: prior for key, prior in priors.items() if prior.family == "normal"}
    normal_root = np.diag([prior.parameters["sd"] for prior in normals.values()])
    tied = [key not in typed for key in normals]
    untyped_rows = root[[key not in typed for key in keys]]
    normal_root[np.ix_(tied, tied)] = np.linalg.qr(untyped_rows.T, mode="r").T
    return priors, normal_root


def _overall_level(design: Design, family: Family) -> float:
    """Return the link of the overall mean or rate, less the offset."""
    rows = design.rows
    typical_offset = rows.offset.mean()
    if family.link is LOG:
        typical_offset = logsumexp(rows.offset) - np.log(len(design.y))
    return float(family.link.apply(design.y.sum() / rows.trials.sum()) - typical_offset)


def _group_prior(
    grouping: Grouping, Z: np.ndarray, noise: float, typed: Mapping[str, Prior]
) -> GroupPrior:
    sd_keys = [f"sd({name}|{grouping.name})" for name in grouping.names]
    lkj_keys = [f"cor({grouping.name})"] if grouping.correlated and len(sd_keys) > 1 else []
    whitener = np.linalg.qr(Z, mode="r") / np.sqrt(len(Z))
    whitener *= np.sign(whitener.diagonal())[:, None]
    # Priors on orthogonalised columns don't depend on where a column's zero lies. A typed
    # prior is on the effects as reported, and the other sds must then widen to stay weak.
    rotation = np.eye(len(sd_keys))
    if lkj_keys and not any(key in typed for key in sd_keys + lkj_keys):
        rotation = whitener / whitener.diagonal()[:, None]
    widths = noise * np.linalg.norm(rotation @ np.linalg.inv(whitener), axis=1)
    sds = {key: typed.get(key, exponential(1 / w)) for key, w in zip(sd_keys, widths, strict=True)}
    correlations = {key: typed.get(key, lkj(1)) for key in lkj_keys}
    return GroupPrior(grouping, sds, correlations, whitener, rotation)


def _autoscale_factors(model: Model) -> dict[str, float]:
    """rstanarm's rescaling, which has no rule for a raw intercept or a group-level sd."""
    design, sd_y = model.design, model.scales.spread
    if model.family.link is IDENTITY and np.ptp(design.y):
        sd_y = float(np.std(design.y, ddof=1))
    factors = {CENTERED: sd_y, "sigma": sd_y}
    columns = list(zip(design.names, design.rows.X.T, strict=True))
    for name, column in columns[design.has_intercept :]:
        factors[name] = sd_y / float(np.std(column, ddof=1) if np.ptp(column) else abs(column[0]))
    return factors


def _check_typed(typed: Mapping[str, Prior], defaults: Model) -> None:
    keys = list(defaults.priors)
    if defaults.design.has_intercept:
        keys.insert(1, "Intercept")
    hints = {name: f" Since {name}= fixes it, it takes no prior." for name in defaults.known}
    for group in defaults.groups:
        for key in group.lkj:
            hint = f" Correlations take bl.lkj(eta), under the key {key!r}."
            hints |= dict.fromkeys(group.correlation_names, hint)
    for key, prior in typed.items():
        if key not in keys:
            raise ValueError(
                f"No parameter takes a prior named {key!r}. Valid keys: {keys}.{hints.get(key, '')}"
            )
        if not isinstance(prior, Prior):
            raise TypeError(
                f"The prior for {key!r} must be one such as bl.normal(0, 1), "
                f"not a {type(prior).__name__}."
            )
        allowed = ["lkj"] if any(key in group.lkj for group in defaults.groups) else list(KINDS)
        if prior.family not in allowed:
            raise ValueError(
                f"{key!r} cannot take {prior}: its prior must be {', '.join(allowed)}."
            )
    if CENTERED in typed and "Intercept" in typed:
        raise ValueError(f"Give a prior for 'Intercept' or for {CENTERED!r}, not for both.")
